# SPDX-License-Identifier: MIT
"""Turns capture on from inside the program."""

import os
import subprocess
import threading
from typing import Optional

from . import _native, _notebook, _paths


class TooLateError(RuntimeError):
    """The program used a GPU before gpuprintf.enable(), so some kernels cannot be captured."""


_lock = threading.RLock()
_allowed: Optional[bool] = None
_too_late_for: Optional[str] = None

# Loading it starts nothing. It finds its other parts from the name that it is loaded by.
_native.open_library(os.fsencode((_paths.prefix() / "lib").resolve() / "libgpuprintf.so.0"))


def _in_child() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_in_child)


def _export_variables() -> None:
    """Sets those of "gpuprintf run", which GPU runtimes and child processes read as they start."""
    run = [str(_paths.prefix() / "bin" / "gpuprintf"), "run", "--exec", "--", "/usr/bin/env", "-0"]
    # Given the settings, it would open the outputs, and a FIFO's reader would see them end.
    given = {name: text for name, text in os.environb.items() if not name.startswith(b"GPUPRINTF_")}
    output = subprocess.check_output(run, stdin=subprocess.DEVNULL, env=given)
    for variable in output.split(b"\0")[:-1]:
        name, _, text = variable.partition(b"=")
        if given.get(name) != text:
            os.environb[name] = text


def start() -> bool:
    """enable(), which returns whether capture is allowed."""
    global _allowed, _too_late_for
    with _lock:
        if _allowed is None:
            allowed = _native.may_capture()
            if allowed:
                _export_variables()
                _too_late_for = _native.enable()
                _notebook.attach()
            _allowed = allowed
    if _too_late_for:
        raise TooLateError(
            f"gpuprintf.enable() came too late: this process has already used {_too_late_for}. "
            "Call it before the first GPU call (in a notebook, restart the kernel first), "
            'or start the program with "gpuprintf run".'
        )
    return _allowed


def enable() -> None:
    """Captures what kernels print from now on, in this process and in those that it starts.

    Call it before or after importing a GPU library, but before using one. Raises TooLateError
    otherwise. It does nothing when called again, or when GPUPRINTF_CAPTURE is 0.
    """
    start()
