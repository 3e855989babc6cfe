# SPDX-License-Identifier: MIT
"""Usage: capture.py LIBRARY ARGUMENT...

Runs the library's main(), and prints what capture() got. It needs no other package.
"""

import ctypes
import sys

import gpuprintf

gpuprintf.enable()
words = [word.encode() for word in sys.argv[1:]]
with gpuprintf.capture() as lines:
    ctypes.CDLL(sys.argv[1]).main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words))
print([(line.message, list(line.args)) for line in lines])
