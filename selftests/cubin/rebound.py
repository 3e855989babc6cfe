# SPDX-License-Identifier: MIT
"""
Usage: rebound.py ARCH CUBIN...
Checks each CUBIN.new, which "tool rebind" made, against CUBIN and the kernels in CUBIN.listed.
"""

import re
import sys
from pathlib import Path

from cubin import INSTRUCTION, Cubin, Relocation, disassemble, expect, run

DOORS = {"vprintf": "printf", "__assertfail": "assert"}
R_CUDA_64 = 2
STAND_IN = "_Z17gpuprintf_kernelsIvE"

CHOOSE_STACK = """
    LDC R0, c[0x0][{top:#x}]
    LDC.64 R14, c[0x3][{stack:#x}]
    MOV R3, 0xfffdc0
    ISETP.GT.U32.AND P0, PT, R0, R14, PT
    @P0 MOV R3, R1
    IADD3 R0, R0, -R1, RZ
    ISETP.GE.U32.AND P0, PT, R0, R15, P0
    @P0 LDC.64 R14, c[0x4][{native:#x}]"""
SAVE_CALLER = """
    @P0 CALL.ABS.NOINC R14
    STL [R3+-0x4], R1
    STL.64 [R3+-0x10], R20"""
CALL_WRITER = """
    LDC.U16 R8, c[0x2][{number:#x}]
    LDC.64 R10, c[0x3][{names:#x}]
    LDC.64 R12, c[0x3][{state:#x}]
    LDC.64 R20, c[0x4][{resume:#x}]
    MOV R9, {flags:#x}
    CALL.ABS.NOINC R14"""
PROGRAMS = {
    "gpuprintf_printf": f"""{CHOOSE_STACK}
    @P0 LOP3.LUT R5, R5, 0xffffff, RZ, 0xc0, !PT{SAVE_CALLER}
    IADD3 R1, R3, -0x10, RZ
    LDC.64 R14, c[0x3][{{first:#x}}]{CALL_WRITER}""",
    "gpuprintf_after_printf": f"""
    LDL.64 R20, [R1]
    LDL R3, [R1+0xc]
    ISETP.GE.U32.AND P0, PT, RZ, R8, PT
    @P0 MOV R1, R3
    @P0 RET.ABS.NODEC R20 0x0
    IADD3 R0, R8, {{first:#x}}, RZ
    LDC.64 R14, c[0x3][R0]{CALL_WRITER}""",
    "gpuprintf_assert": f"""{CHOOSE_STACK}{SAVE_CALLER}
    IADD3 R1, R3, -0x30, RZ
    STL.64 [R1], R4
    STL.64 [R1+0x8], R6
    STL.64 [R1+0x10], R8
    STL.64 [R1+0x18], R10
    MOV R6, R1
    MOV R7, 0x0
    LDC.64 R14, c[0x3][{{last:#x}}]{CALL_WRITER}""",
    "gpuprintf_after_assert": """
    LDL.64 R4, [R1]
    LDL.64 R6, [R1+0x8]
    LDL.64 R8, [R1+0x10]
    LDL.64 R10, [R1+0x18]
    LDL.64 R20, [R1+0x20]
    LDL R1, [R1+0x2c]
    MOV R12, 0x1
    MOV R13, 0x0
    LDC.64 R14, c[0x4][{native:#x}]
    CALL.ABS.NOINC R14""",
}


def plain(instruction):
    """Without the ways in which one GPU's spelling differs from another's."""
    instruction = re.sub(r"\]\[U?RZ\]", "][0x0]", instruction)
    instruction = re.sub(r"\]\[(-\w+)", lambda at: f"][{int(at[1], 16) & 0xFFFF:#x}", instruction)
    return re.sub(r"^(IADD3 \w+), PT, PT", r"\1", instruction)


def resources(path):
    """Each function's registers and memory, but for the bank that gains its number."""
    text = run("cuobjdump", "-res-usage", path)
    return re.sub(r" CONSTANT\[2\]:\d+", "", text[text.index(" Function") :])


def check_numbers(old, new):
    """Returns where the numbers are, which must be the same in every kernel's bank."""
    listed = [line.split()[0] for line in Path(old.path + ".listed").read_text().splitlines()]
    places = set()
    for kernel in (symbol for symbol in old.symbols if symbol.is_kernel):
        before, after = (cubin.section.get(".nv.constant2." + kernel.name) for cubin in (old, new))
        if kernel.name not in listed:
            expect(before, after, f"the bank of {kernel.name}")
            continue
        number = int.from_bytes(after.data[-4:], "little")
        expect(listed.index(kernel.name) + 1, number, f"the number of {kernel.name}")
        expect(kernel.section, after.info, f"the owner of {after.name}")
        assert not before or after.data[:-4].startswith(before.data), after.name
        places.add(len(after.data) - 4)
    (place,) = places
    return place


def check_variables(old, new):
    expect(old.symbols, new.symbols[: len(old.symbols)], "symbols")
    for name in ".nv.global.init", ".nv.constant3", ".nv.constant4":
        assert name not in old.section or new.section[name].data.startswith(old.section[name].data)
    for symbol in new.symbols[len(old.symbols) :]:
        home = new.sections[symbol.section]
        start = len(old.section[home.name].data) if home.name in old.section else 0
        assert start <= symbol.value <= len(home.data) - symbol.size, symbol


def check_relocations(old, new):
    """Returns the places in bank 4 of the addresses that the doors need."""
    wanted = {
        r._replace(symbol="gpuprintf_" + DOORS[r.symbol]) if r.symbol in DOORS else r
        for r in old.relocations()
    }
    found = set(new.relocations())
    expect(set(), wanted - found, "missing relocations")
    slots = {r.symbol: r.offset for r in found - wanted}
    added = {
        Relocation(".nv.constant4", slots.get(name), R_CUDA_64, name, 0)
        for native, door in DOORS.items()
        if native in old.symbol
        for name in (native, "gpuprintf_after_" + door)
    }
    expect(added, found - wanted, "new relocations")
    assert len(set(slots.values())) == len(slots), slots
    return slots


class Pair:
    def __init__(self, path):
        self.old, self.new = Cubin(path), Cubin(path + ".new")
        expect(resources(path), resources(path + ".new"), "resources")
        run("cuobjdump", "-elf", path + ".new")
        check_variables(self.old, self.new)
        self.number = check_numbers(self.old, self.new)
        self.slots = check_relocations(self.old, self.new)

    def pieces(self):
        """The code that nvdisasm must read, by name."""
        found = {("old", name): code for name, code in self.old.code().items()}
        if STAND_IN in self.old.symbol:
            found |= {("new", name): code for name, code in self.new.code().items()}
        for name in PROGRAMS.keys() & self.new.symbol.keys():
            symbol = self.new.symbol[name]
            code = self.new.sections[symbol.section].data[symbol.value :][: symbol.size]
            found[name] = code[: -(-len(code.rstrip(b"\0")) // INSTRUCTION) * INSTRUCTION]
        return found

    def stack_top(self, read):
        tops = {
            int(match[1], 16)
            for kernel in self.old.symbols
            if kernel.is_kernel
            for instruction in read["old", ".text." + kernel.name]
            if (match := re.match(r"\S+ R1, (?:RZ, RZ, )?c\[0x0\]\[(\w+)\]", instruction))
        }
        (top,) = tops
        return top

    def check_doors(self, read):
        expect(self.old.code(), self.new.code(), "code")
        doors = self.new.symbol["gpuprintf_doors"]
        expect(".nv.constant3", self.new.sections[doors.section].name, "the doors' variable")
        for is_assert, (native, door) in enumerate(DOORS.items()):
            if native not in self.old.symbol:
                assert "gpuprintf_" + door not in self.new.symbol, door
                continue
            entry = self.new.symbol["gpuprintf_" + door]
            assert entry.value % 128 == 0 and self.new.sections[entry.section].align >= 128
            for name in "gpuprintf_" + door, "gpuprintf_after_" + door:
                program = PROGRAMS[name].format(
                    top=self.stack_top(read),
                    first=doors.value,
                    last=doors.value + 40,
                    state=doors.value + 48,
                    names=doors.value + 56,
                    stack=doors.value + 64 + 8 * is_assert,
                    native=self.slots[native],
                    resume=self.slots["gpuprintf_after_" + door],
                    number=self.number,
                    flags=0x10 * is_assert,
                )
                expect(program.split("\n    ")[1:], list(map(plain, read[name])), name)

    def check_redirected(self, read):
        """rebuilt.ptx has only one 16-bit load that is not of the stand-in."""
        neighbour = f"c[0x3][{self.old.symbol['neighbours'].value + 2:#x}]"
        changed, left = 0, []
        for name, before in self.old.code().items():
            after = self.new.code()[name]
            expect(len(before), len(after), f"the size of {name}")
            for i, was in enumerate(read["old", name]):
                now = read["new", name][i]
                at = slice(i * INSTRUCTION, (i + 1) * INSTRUCTION)
                load = re.match(r"(U?LDCU?\.U16 \w+), (c\[0x3\].*)", was)
                if before[at] != after[at]:
                    assert load, f"{was} has become {now}"
                    expect(f"{load[1]}, c[0x2][{self.number:#x}]", plain(now), was)
                    changed += 1
                elif load:
                    left.append(load[2])
        assert changed >= 2 and len(left) == 1, (self.old.path, changed, left)
        assert left[0] == neighbour or "[R" in left[0], left


def main(arch, *paths):
    pairs = [Pair(path) for path in paths]
    pieces = [pair.pieces() for pair in pairs]
    listings = iter(disassemble(arch, [code for own in pieces for code in own.values()]))
    for pair, own in zip(pairs, pieces, strict=True):
        read = {name: next(listings) for name in own}
        print(pair.old.path, end=" ", flush=True)
        if STAND_IN in pair.old.symbol:
            pair.check_redirected(read)
        else:
            pair.check_doors(read)


main(*sys.argv[1:])
