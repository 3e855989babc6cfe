# SPDX-License-Identifier: MIT
"""Waits for the kernels of a capture() block or of a notebook's cell."""

import time

from . import _native

# As long as the library waits at exit. It has a limit, as a kernel may be waiting for the program.
SECONDS = 2
# Ctrl-C is noticed this often.
_SLICE_SECONDS = 0.05

_waited_for = 0


def for_kernels() -> bool:
    """Waits for kernels that can print, if any has been launched since the last wait.

    Returns False if one is still running after SECONDS.
    """
    global _waited_for
    launches, deadline = _native.launches(), time.monotonic() + SECONDS
    ended = launches == _waited_for
    while not ended and time.monotonic() < deadline:
        ended = _native.await_kernels(_SLICE_SECONDS)
    _waited_for = launches
    return ended
