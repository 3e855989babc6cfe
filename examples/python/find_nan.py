# SPDX-License-Identifier: MIT
"""Finds the values in softmax.py that are not finite. See docs/guides/nan.md."""

import math

import gpuprintf
import softmax

gpuprintf.enable()
with gpuprintf.capture() as lines:
    softmax.run()
for line in lines:
    if any(isinstance(value, float) and not math.isfinite(value) for value in line.args):
        print(line.kernel, line.block, line.thread, line.args)
