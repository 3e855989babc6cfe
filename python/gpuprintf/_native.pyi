# SPDX-License-Identifier: MIT
# The functions of python/native/.
from typing import Any

VERSION: str
# Columns, and notices of the lines that are missing from them.
_Found = tuple[dict[str, list[Any]], list[str]]

def open_library(path: bytes, /) -> None: ...
def may_capture() -> bool:
    """The rest need this to have returned True, apart from update_block() and read_file()."""

def enable() -> str | None:
    """Returns the name of an API for which it is too late, if there is one."""

def open_block(found: _Found, echo: bool, /) -> None:
    """Lines are for `found` from now on. They stay off stdout, unless every block has `echo`."""

def update_block(found: _Found, /) -> None:
    """Adds the lines that have arrived, if that block is open."""

def close_block(found: _Found, /) -> bool:
    """Adds the last lines, if that block is open. Returns False if it gave up waiting for them."""

def set_text_fd(fd: int, /) -> None:
    """Delivers the lines so far. Then `fd` gets the text that stdout would, unless it is -1."""

def await_kernels(seconds: float, /) -> bool: ...
def launches() -> int: ...
def read_file(name: str, fd: int, found: _Found, /) -> None: ...
