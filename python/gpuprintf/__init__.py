# SPDX-License-Identifier: MIT
"""What GPU kernels print, with no line lost, and as data.

gpuprintf.enable()                    # before the first GPU call
with gpuprintf.capture() as lines:    # what kernels print in this block
    kernel[grid](x)
lines[0].message, lines[0].args, lines[0].kernel, lines[0].block, lines[0].thread
table = gpuprintf.load("run.json")    # columns that pandas takes as they are
"""

from . import _native, _paths
from ._capture import Lines, capture
from ._enable import TooLateError, enable
from ._lines import Columns, Line, MissingLinesWarning, load

__version__ = _native.VERSION
__all__ = [
    "Columns",
    "Line",
    "Lines",
    "MissingLinesWarning",
    "TooLateError",
    "capture",
    "enable",
    "get_include",
    "load",
]


def get_include() -> str:
    """The folder that holds gpuprintf.h, for a compiler's -I."""
    return str(_paths.prefix() / "include")
