# SPDX-License-Identifier: MIT
"""Collects what kernels print within a block of code."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Union, overload

from . import _enable, _native, _wait
from ._lines import Columns, Line, MissingLinesWarning, no_columns

_SHOWN_BY_REPR = 10


class Lines(Sequence[Line]):
    """The lines of a capture() block. Inside the block, it has those that have arrived so far."""

    def __init__(self) -> None:
        self._found: tuple[Columns, list[str]] = (no_columns(), [])

    def columns(self) -> Columns:
        """A list for each field of Line, as load() gives."""
        _native.update_block(self._found)
        return dict(self._found[0])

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


@contextlib.contextmanager
def capture(*, echo: bool = False) -> Iterator[Lines]:
    """Collects the lines of every kernel of this process that runs within the block.

    They stay off stdout, or a notebook's cell, unless `echo` is true. Files and the journal still
    get them. The block's start and end each wait up to 2 seconds for kernels that can print.
    It calls enable() if the program has not.
    """
    if not _enable.start():
        raise RuntimeError("gpuprintf.capture() cannot work, as GPUPRINTF_CAPTURE turns it off")
    lines = Lines()
    notices = lines._found[1]
    _wait.for_kernels()
    try:
        _native.open_block(lines._found, echo)
        yield lines
    finally:
        try:
            if not _wait.for_kernels():
                notices.append(
                    f"a kernel was still running {_wait.SECONDS} seconds after the end of the "
                    "capture() block; wait for it inside the block"
                )
        finally:
            if not _native.close_block(lines._found):
                notices.append("an output is stalled, so the capture() block lacks its last lines")
    for notice in notices:
        warnings.warn(notice, MissingLinesWarning, stacklevel=3)
