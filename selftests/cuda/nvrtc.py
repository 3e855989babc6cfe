# SPDX-License-Identifier: MIT
"""nvrtc.py LIBRARY FILE OPTION...: prints the PTX that NVRTC makes; its log goes to stderr."""

import ctypes
import sys
from pathlib import Path

nvrtc = ctypes.CDLL(sys.argv[1])
program = ctypes.c_void_p()


def fetch(what):
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, text)
    return text.value.decode()


source = Path(sys.argv[2])
options = [option.encode() for option in sys.argv[3:]]
nvrtc.nvrtcCreateProgram(
    ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None
)
failed = nvrtc.nvrtcCompileProgram(
    program, len(options), (ctypes.c_char_p * len(options))(*options)
)
sys.stderr.write(fetch("ProgramLog"))
if failed:
    sys.exit(1)
sys.stdout.write(fetch("PTX"))
