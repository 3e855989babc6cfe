# SPDX-License-Identifier: MIT
"""Reads cubins without the library's code, and machine code with nvdisasm."""

import re
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

SHT_SYMTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 2, 4, 8, 9
SHF_ALLOC, SHF_EXECINSTR = 2, 4
INSTRUCTION = 16
# Said of all that CUDA 12 makes for Blackwell.
OLD_NOTE = "Deprecated ELF section name .note.nv.cuver"

Section = namedtuple("Section", "name type flags link info align data")
Symbol = namedtuple("Symbol", "name section value size is_kernel")
Relocation = namedtuple("Relocation", "section offset type symbol addend")


def run(*command):
    """What one of NVIDIA's tools prints. They complain of some faults, and still succeed."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    complaints = [line for line in result.stderr.splitlines() if OLD_NOTE not in line]
    assert result.returncode == 0 and not complaints, (command, result.stderr)
    return result.stdout


def expect(wanted, got, what):
    assert wanted == got, f"{what}: expected {wanted}, got {got}"


def string(table, at):
    return table[at : table.index(0, at)].decode()


class Cubin:
    def __init__(self, path):
        image = Path(path).read_bytes()
        start, count, names = struct.unpack_from("<Q12xHH", image, 40)
        headers = [struct.unpack_from("<IIQ8xQQIIQ", image, start + 64 * i) for i in range(count)]
        self.path = path
        self.sections = [
            Section(
                string(image, headers[names][3] + name),
                kind,
                flags,
                link,
                info,
                align,
                b"" if kind == SHT_NOBITS else image[offset : offset + size],
            )
            for name, kind, flags, offset, size, link, info, align in headers
        ]
        self.section = {section.name: section for section in self.sections}
        table = next(section for section in self.sections if section.type == SHT_SYMTAB)
        strings = self.sections[table.link].data
        self.symbols = [
            Symbol(string(strings, name), section, value, size, info & 15 == 2 and other & 0x10)
            for name, info, other, section, value, size in struct.iter_unpack("<IBBHQQ", table.data)
        ]
        self.symbol = {symbol.name: symbol for symbol in self.symbols}

    def code(self):
        return {s.name: s.data for s in self.sections if s.name.startswith(".text.")}

    def relocations(self):
        """Those that the driver applies."""
        for table in self.sections:
            layout = {SHT_REL: "<QII", SHT_RELA: "<QIIq"}.get(table.type)
            if layout and self.sections[table.info].flags & SHF_ALLOC:
                subject = self.sections[table.info].name
                for offset, kind, symbol, *addend in struct.iter_unpack(layout, table.data):
                    yield Relocation(subject, offset, kind, self.symbols[symbol].name, sum(addend))


def disassemble(arch, pieces):
    """The instructions of each piece. In one run, since nvdisasm is slow to start."""
    Path("raw").write_bytes(b"".join(pieces))
    # No nvdisasm on PyPI knows sm_70, whose instructions sm_75 has kept.
    text = run("nvdisasm", "-b", "SM75" if arch == "70" else f"SM{arch}", "raw")
    found = re.findall(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", text, re.MULTILINE)
    expect(sum(map(len, pieces)) // INSTRUCTION, len(found), "instructions")
    rest = iter(found)
    return [[next(rest) for _ in range(len(piece) // INSTRUCTION)] for piece in pieces]
