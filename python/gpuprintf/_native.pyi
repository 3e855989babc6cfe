# SPDX-License-Identifier: MIT
# The functions of python/native/module.c. Those that read lines return notices of what is missing.
from typing import Any

VERSION: str

def open_library(path: bytes, /) -> bool:
    """Returns whether capture is allowed. Call it before the next four."""

def enable() -> str | None:
    """Returns the name of an API for which it is too late, if there is one."""

def set_tap(json: bool, quiet: bool, text_fd: int, /) -> bool:
    """See lib/core/tap.h. Returns False if this process reads no lines."""

def await_kernels(seconds: float, /) -> bool: ...
def launches() -> int: ...
def new_columns() -> dict[str, list[Any]]: ...
def take(columns: dict[str, list[Any]], name: str, /) -> list[str] | None:
    """Appends what the tap has given since the last call. Returns None if that is nothing."""

def read_file(columns: dict[str, list[Any]], name: str, fd: int, /) -> list[str]: ...
