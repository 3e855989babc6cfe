# SPDX-License-Identifier: MIT
"""The library has one tap, which capture() and a notebook share. Hold `lock` to use any of this."""

import dataclasses
import os
import threading
import time

from . import _native

# As long as the library waits at exit. It has a limit, as a kernel may be waiting for the program.
WAIT_SECONDS = 2
# Ctrl-C is noticed this often.
_SLICE_SECONDS = 0.05


@dataclasses.dataclass(frozen=True)
class _Tap:
    json: bool = False
    quiet: bool = False
    text_fd: int = -1


lock = threading.RLock()
_tap = _Tap()
_waited_for = 0


def _set(tap: _Tap) -> None:
    global _tap
    if not _native.set_tap(tap.json, tap.quiet, tap.text_fd):
        raise RuntimeError(
            "GPUPRINTF_OUTPUT names only the journal, so this process never sees its lines; "
            "add stdout or a file to it"
        )
    _tap = tap


def set_capture(json: bool, quiet: bool) -> None:
    """Sends lines to _native.take() or not, and keeps them off stdout or not."""
    _set(dataclasses.replace(_tap, json=json, quiet=quiet))


def set_text_fd(fd: int) -> None:
    """Sends the text that stdout would get to `fd`, unless that is -1."""
    _set(dataclasses.replace(_tap, text_fd=fd))


def await_kernels() -> bool:
    """Waits for kernels that can print, if any has been launched since the last wait.

    Returns False if one is still running after WAIT_SECONDS.
    """
    global _waited_for
    before, _waited_for = _waited_for, _native.launches()
    deadline = time.monotonic() + WAIT_SECONDS
    while before != _waited_for and not _native.await_kernels(_SLICE_SECONDS):
        if time.monotonic() > deadline:
            return False
    return True


def _in_child() -> None:
    """The library gives a forked child no tap."""
    global lock, _tap
    lock, _tap = threading.RLock(), _Tap()


os.register_at_fork(after_in_child=_in_child)
