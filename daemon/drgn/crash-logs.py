# SPDX-License-Identifier: MIT
"""Shows the lines of drivers' gpuprintf logs in a crashed kernel's memory.

It makes a dump of each log, and gives the dumps to "gpuprintf log", along with any other options.
"""

# kmod/history.h has the layout. It is spelled out here, so that no debug information is needed.

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from drgn import FaultError, ProgramFlags
from drgn.helpers.linux.kallsyms import load_vmlinux_kallsyms

HISTORY_VERSION = 1
MAGIC = b"\x89GPFLOG\n"
# struct gpf_history up to its lanes: the list's links, version, header, calls and dropped
HISTORY = struct.Struct("<16xQ208sQQ")
HEADER_AT = 24
# struct gpf_dump: its start, size, id, time, calls, dropped, and then the rest with the names
HEADER = struct.Struct("<16sQQQQQ8s16s64s64s")
LANES = 3
LANE = struct.Struct("<QQQ24x")  # cells, data, slots
CELL = struct.Struct("<QQI4x")  # state, number, size
ENTRY = struct.Struct("<QI4x")  # number, size
BUSY, FIRST, POSITION_SHIFT = 1, 2, 3
SLOT = 128
MAX_SLOTS = 1 << 23
MAX_RECORD = 1 << 20

PAGE = 4096
# A lane is read this many slots at a time.
STRETCH = 1 << 15
# A module's variables lie beside its struct module, and ours take far less than this.
NEARBY = 128 << 10


class Memory:
    def __init__(self, program: Any) -> None:
        self.program = program

    def read(self, address: int, size: int) -> bytes:
        """A page that the dump lacks reads as zeroes, since makedumpfile leaves those out."""
        pieces = []
        end = address + size
        while address < end:
            part = min(end - address, PAGE - address % PAGE)
            try:
                pieces.append(self.program.read(address, part))
            except (FaultError, OverflowError):
                pieces.append(bytes(part))
            address += part
        return b"".join(pieces)

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 8), "little")

    def read_circle(self, base: int, unit: int, units: int, first: int, count: int) -> bytes:
        count_before_end = min(count, units - first)
        return self.read(base + first * unit, count_before_end * unit) + self.read(
            base, (count - count_before_end) * unit
        )

    def follow(self, head: int) -> Iterator[int]:
        """The members of a list. A crash may have left it broken."""
        seen = {head, 0}
        member = self.word(head)
        while member not in seen:
            seen.add(member)
            yield member
            member = self.word(member)


def list_of_modules(program: Any) -> int:
    try:
        return int(program.symbol("modules").address)
    except LookupError:
        pass
    try:
        program.register_symbol_finder("gpuprintf", load_vmlinux_kallsyms(program), enable_index=0)
        return int(program.symbol("modules").address)
    except Exception as error:  # drgn has no one class for a table that it cannot read
        sys.exit(
            f"gpuprintf: cannot find the kernel's list of modules ({error}); "
            "give drgn this kernel's debug information, with -s VMLINUX"
        )


def find_histories(memory: Memory) -> list[int]:
    """gpf_histories is the one word of the module's that leads to a history, and back again."""
    for module in memory.follow(list_of_modules(memory.program)):
        # In struct module, the name follows the list's links.
        if memory.read(module + 16, 10) == b"gpuprintf\0":
            break
    else:
        sys.exit("gpuprintf: no driver had a log, as the gpuprintf module was not loaded")
    start = module - NEARBY
    for index, (first,) in enumerate(struct.iter_unpack("<Q", memory.read(start, 2 * NEARBY))):
        head = start + 8 * index
        if (
            first >> 63
            and memory.word(first + 8) == head
            and memory.read(first + HEADER_AT, len(MAGIC)) == MAGIC
        ):
            return list(memory.follow(head))
    sys.exit("gpuprintf: no driver had a log, or the module was that of release 0.1.0")


def whole_records(memory: Memory, lane: bytes) -> Iterator[tuple[int, bytes]]:
    cells_at, data_at, slots = LANE.unpack(lane)
    if not 0 < slots <= MAX_SLOTS or slots & (slots - 1):
        raise ValueError("its memory is damaged")
    for first in range(0, slots, STRETCH):
        # With enough after it for the longest record
        count = min(slots, STRETCH) + min(slots, MAX_RECORD // SLOT)
        cells = list(CELL.iter_unpack(memory.read_circle(cells_at, CELL.size, slots, first, count)))
        data = memory.read_circle(data_at, SLOT, slots, first, count)
        for index, (state, number, size) in enumerate(cells[: min(slots, STRETCH)]):
            if state & (FIRST | BUSY) != FIRST or not 0 < size <= min(MAX_RECORD, slots * SLOT):
                continue
            position = state >> POSITION_SHIFT
            others = range(1, -(-size // SLOT))
            if all(cells[index + i][0] >> POSITION_SHIFT == position + i for i in others):
                yield number, data[index * SLOT : index * SLOT + size]


def write_entries(memory: Memory, history: int, file: BinaryIO) -> None:
    for lane in range(LANES):
        at = history + HISTORY.size + lane * LANE.size
        for number, record in whole_records(memory, memory.read(at, LANE.size)):
            file.write(ENTRY.pack(number, len(record)) + record + bytes(-len(record) % 8))


def save_dump(memory: Memory, history: int, folder: Path) -> tuple[Path, bool]:
    """Returns the file, and whether it has all of the log."""
    version, header, calls, dropped = HISTORY.unpack(memory.read(history, HISTORY.size))
    start, _, ring, _, _, _, reserved, name, kernel_names, device = HEADER.unpack(header)
    if not start.startswith(MAGIC):
        raise ValueError("the list of logs is damaged")
    if version != HISTORY_VERSION:
        raise ValueError(
            f"a log has layout {version}, and this script reads only {HISTORY_VERSION}; "
            "use the script that came with that module"
        )
    words = (name.split(b"\0")[0], device.split(b"\0")[0], b"%d" % ring)
    stem = re.sub(rb"[^\w:.-]|^\W", b"_", b"-".join(filter(None, words))).decode()
    path = folder / f"{stem}.dump"
    whole = True
    with path.open("xb") as file:
        file.seek(HEADER.size)
        try:
            write_entries(memory, history, file)
        except ValueError as error:
            print(f"gpuprintf: {stem}: {error}", file=sys.stderr)
            whole = False
        size = file.tell()
        file.seek(0)
        file.write(
            HEADER.pack(start, size, ring, 0, calls, dropped, reserved, name, kernel_names, device)
        )
    return path, whole


def save_dumps(memory: Memory, folder: Path) -> tuple[list[Path], bool]:
    paths, all_whole = [], True
    for history in find_histories(memory):
        try:
            path, whole = save_dump(memory, history, folder)
            paths.append(path)
        except ValueError as error:
            print(f"gpuprintf: {error}", file=sys.stderr)
            whole = False
        all_whole &= whole
    return paths, all_whole


def main(program: Any) -> int:
    parser = argparse.ArgumentParser(
        usage="drgn -q -c VMCORE %(prog)s [--save FOLDER | OPTION...]",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--save", type=Path, metavar="FOLDER", help="keep the dumps there, and list them"
    )
    arguments, options = parser.parse_known_args()
    if arguments.save and options:
        parser.error(f"--save shows no lines, so it cannot be given with {options[0]}")
    if not program.flags & ProgramFlags.IS_LINUX_KERNEL:
        sys.exit("gpuprintf: this is not a dump of Linux, or it lacks the VMCOREINFO note")
    # A kernel's lines are for root.
    os.umask(0o077)
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
        paths, whole = save_dumps(Memory(program), arguments.save)
        for path in paths:
            print(path)
        return not whole
    with tempfile.TemporaryDirectory() as folder:
        paths, whole = save_dumps(Memory(program), Path(folder))
        command = Path(__file__).resolve().parents[2] / "bin/gpuprintf"
        return not paths or subprocess.call([command, "log", *options, "--", *paths]) or not whole


if __name__ == "__main__":
    try:
        # drgn gives a script the dump as "prog".
        sys.exit(int(main(globals()["prog"])))
    except OSError as failure:
        sys.exit(f"gpuprintf: {failure}")
