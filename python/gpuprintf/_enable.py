# SPDX-License-Identifier: MIT
"""Turns capture on from inside the program."""

import os
import subprocess
from typing import Optional

from . import _native, _notebook, _paths, _tap


class TooLateError(RuntimeError):
    """The program used a GPU before gpuprintf.enable(), so some kernels cannot be captured."""


_allowed: Optional[bool] = None
_too_late_for: Optional[str] = None

# Loading it starts nothing. It finds its other parts from the name that it is loaded by.
_native.open_library(os.fsencode((_paths.prefix() / "lib").resolve() / "libgpuprintf.so.0"))


def _export_variables() -> None:
    """OpenCL and ROCm read these when they start, and so does every child process."""
    command = [str(_paths.prefix() / "bin" / "gpuprintf"), "env"]
    output = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
    for line in output.stdout.splitlines():
        name, _, value = line.partition(b"=")
        os.environb[name] = value


def start() -> bool:
    """enable(), which returns whether capture is allowed."""
    global _allowed, _too_late_for
    with _tap.lock:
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
