# SPDX-License-Identifier: MIT
"""Collects what kernels print within a block of code."""

import contextlib
import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Union, overload

from . import _enable, _native, _tap
from ._lines import Columns, Line, MissingLinesWarning, extend, no_columns

_SHOWN_BY_REPR = 10


class Lines(Sequence[Line]):
    """The lines of a capture() block. Inside the block, it has those that have arrived so far."""

    def __init__(self, echo: bool = False) -> None:
        self._echo = echo
        self._columns = no_columns()
        self._notices: list[str] = []

    def columns(self) -> Columns:
        """A list for each field of Line, as load() gives."""
        if any(self is lines for lines in _open):
            with _tap.lock:
                _collect()
        return dict(self._columns)

    def __len__(self) -> int:
        return len(self.columns()["message"])

    @overload
    def __getitem__(self, index: int) -> Line: ...

    @overload
    def __getitem__(self, index: slice) -> list[Line]: ...

    def __getitem__(self, index: Union[int, slice]) -> Union[Line, list[Line]]:
        fields = [column[index] for column in self.columns().values()]
        if isinstance(index, slice):
            return list(map(Line._make, zip(*fields)))
        return Line._make(fields)

    def __iter__(self) -> Iterator[Line]:
        return map(Line._make, zip(*self.columns().values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Lines, list)) and list(self) == list(other)

    def __repr__(self) -> str:
        messages = self.columns()["message"]
        shown = [repr(message) for message in messages[:_SHOWN_BY_REPR]]
        if len(messages) > len(shown):
            shown.append(f"and {len(messages) - len(shown):,} more")
        return f"<gpuprintf.Lines [{', '.join(shown)}]>"


# Blocks may nest, or overlap in several threads. Each gets every line.
_open: list[Lines] = []
os.register_at_fork(after_in_child=_open.clear)


def _copy(columns: Columns) -> Columns:
    return {name: list(column) for name, column in columns.items()}


def _collect() -> None:
    """Gives the lines that have arrived to the blocks that are open."""
    if table := _native.take():
        columns, notices = table
        for lines in _open:
            extend(lines._columns, columns if lines is _open[-1] else _copy(columns))
            lines._notices += notices


def _change_to(blocks: list[Lines]) -> None:
    """The lines up to now go to the blocks that were open, and later ones to `blocks`."""
    _tap.set_capture(bool(blocks), not all(lines._echo for lines in blocks))
    try:
        if _open:
            _collect()
    finally:
        _open[:] = blocks


@contextlib.contextmanager
def capture(*, echo: bool = False) -> Iterator[Lines]:
    """Collects the lines of every kernel of this process that runs within the block.

    They stay off stdout, or a notebook's cell, unless `echo` is true. Files and the journal still
    get them. The block's start and end each wait up to 2 seconds for kernels that can print.
    It calls enable() if the program has not.
    """
    if not _enable.start():
        raise RuntimeError("gpuprintf.capture() cannot work, as GPUPRINTF_CAPTURE turns it off")
    lines = Lines(echo)
    with _tap.lock:
        _tap.await_kernels()
        _change_to([*_open, lines])
    try:
        yield lines
    finally:
        with _tap.lock:
            try:
                if not _tap.await_kernels():
                    lines._notices.append(
                        f"a kernel was still running {_tap.WAIT_SECONDS} seconds after the end of "
                        "the capture() block; wait for it inside the block"
                    )
            finally:
                _change_to([other for other in _open if other is not lines])
    for notice in lines._notices:
        warnings.warn(notice, MissingLinesWarning, stacklevel=3)
