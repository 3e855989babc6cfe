# SPDX-License-Identifier: MIT
"""The gpuprintf command, for when pip's folder of commands is not on PATH."""

import os
import signal
import sys

from . import _paths

# Python ignores these two, and a program under "gpuprintf run" would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(_paths.prefix() / "bin" / "gpuprintf", ["gpuprintf", *sys.argv[1:]])
