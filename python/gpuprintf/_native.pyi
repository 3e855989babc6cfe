# SPDX-License-Identifier: MIT
# The functions of python/native/module.c.
from typing import Any

VERSION: str
# Columns, and notices of the lines that are missing from them.
_Table = tuple[dict[str, list[Any]], list[str]]

def open_library(path: bytes, /) -> None: ...
def may_capture() -> bool:
    """Call the next four only after this has returned True."""

def enable() -> str | None:
    """Returns the name of an API for which it is too late, if there is one."""

def set_tap(json: bool, quiet: bool, text_fd: int, /) -> bool:
    """See lib/core/tap.h. Returns False if this process reads no lines."""

def await_kernels(seconds: float, /) -> bool: ...
def launches() -> int: ...
def take() -> _Table | None:
    """What the tap has given since the last call, if anything."""

def read_file(name: str, fd: int, /) -> _Table: ...
