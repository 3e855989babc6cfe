# SPDX-License-Identifier: MIT
"""
Usage: linked.py ARCH CUBIN CODE ADDRESS ENTRY STACK
Checks the CODE that "tool link" made of the writer's CUBIN, and the two numbers that it printed.
"""

import re
import sys
from pathlib import Path

from cubin import INSTRUCTION, Cubin, disassemble, expect, run

REGISTERS = 24
# What the driver keeps for vprintf(), less the frame of a door.
STACK = 224
OVERRUN = 1024


def lay_out(cubin, address):
    starts = {}
    for name, code in cubin.code().items():
        starts[name.removeprefix(".text.")] = address
        address += -(-len(code) // 128) * 128
    return starts


def check_calls(instructions, start, functions):
    """Returns the names of the functions that these instructions call."""
    called, returns = [], {}
    for i, instruction in enumerate(instructions):
        if match := re.search(r"MOV(?:\.U32)? (R2[01]), (?:RZ, RZ, )?(-?0x\w+)$", instruction):
            returns[match[1]] = int(match[2], 16) & 0xFFFFFFFF
        elif match := re.search(r"MOV.64 R20, (0x\w+)$", instruction):
            returns["R21"], returns["R20"] = divmod(int(match[1], 16), 1 << 32)
        # A relative call is how sm_80 leaves a loop.
        elif "CALL" in instruction and "CALL.REL" not in instruction:
            target = int(re.search(r"CALL\.ABS\.NOINC (0x\w+)$", instruction)[1], 16)
            assert target in functions, instruction
            after = start + (i + 1) * INSTRUCTION
            expect({"R20": after & 0xFFFFFFFF, "R21": after >> 32}, returns, instruction)
            called.append(functions[target])
            returns = {}
    return called


def main(arch, path, linked, *numbers):
    address, entry, stack = (int(number, 0) for number in numbers)
    cubin, code = Cubin(path), Path(linked).read_bytes()
    starts = lay_out(cubin, address)
    expect(starts["gpf_write"], entry, "the entry")
    expect(bytes(OVERRUN), code[-OVERRUN:], "what follows the code")

    pieces = [code[at - address :][: len(cubin.code()[".text." + f])] for f, at in starts.items()]
    listings = dict(zip(starts, disassemble(arch, pieces), strict=True))
    text = "\n".join(line for listing in listings.values() for line in listing)
    expect({"0x0"}, set(re.findall(r"\bcx?\[(\w+)\]", text)), "constant banks")
    assert max(map(int, re.findall(r"\bR(\d+)", text))) < REGISTERS

    functions = {at: name for name, at in starts.items()}
    calls = {name: check_calls(listings[name], at, functions) for name, at in starts.items()}
    named = {r.symbol for r in cubin.relocations() if r.section == ".text.gpf_write"}
    expect(named - {"gpf_write", ""}, set(calls["gpf_write"]), "what the entry calls")
    assert calls["gpf_write"]

    dump = run("cuobjdump", "-elf", path)
    frames = dict(re.findall(r"function: (\w+)\(\w+\)\s+frame size: (\w+)", dump))

    def depth(name):
        return int(frames[name], 16) + max(map(depth, calls[name]), default=0)

    expect(max(map(depth, starts)), stack, "the stack")
    assert stack <= STACK, stack


main(*sys.argv[1:])
