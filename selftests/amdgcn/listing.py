# SPDX-License-Identifier: MIT
"""The amdgcn instructions in a code object, or in the first one that a HIP program holds."""

import re
import subprocess
import tempfile
from pathlib import Path

# 64-bit, little-endian, for AMD's HSA
MAGIC = b"\x7fELF\x02\x01\x01\x40"


class Listing:
    def __init__(self, path):
        data = Path(path).read_bytes()
        with tempfile.NamedTemporaryFile() as code:
            code.write(data[data.index(MAGIC) :])
            code.flush()
            text = subprocess.check_output(["llvm-objdump-22", "-d", code.name], text=True)
        found = re.findall(r"^\t(.*?)\s*// ([0-9A-F]+):", text, re.M)
        self.texts = [text for text, _ in found]
        self.addresses = [int(address, 16) for _, address in found]
        self.index = {address: i for i, address in enumerate(self.addresses)}
        starts = re.findall(r"^([0-9a-f]+) <.*>:$", text, re.M)
        self.functions = {self.index[int(address, 16)] for address in starts}

    def target(self, i):
        """Where branch i goes, if it is taken."""
        words = int(self.texts[i].split()[1])
        return self.index[self.addresses[i] + 4 + 4 * (words - (words >> 15 << 16))]

    def successors(self, i):
        if re.match(r"s_c?branch", self.texts[i]):
            yield self.target(i)
        if not re.match(r"s_branch|s_endpgm|s_setpc", self.texts[i]):
            yield i + 1
