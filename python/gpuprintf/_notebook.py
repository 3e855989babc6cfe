# SPDX-License-Identifier: MIT
"""Shows kernels' lines in the Jupyter cell that ran them.

The library writes each cell's lines to a file, and so never waits for Python or for the page.
A thread passes on as many as a page can take.
"""

import atexit
import codecs
import os
import sys
import tempfile
import threading
import time
from typing import Any, Callable, Optional

from . import _tap

# A cell shows this much in full.
_FIRST_LINES, _FIRST_BYTES = 1000, 128 << 10
# After that it shows only the newest lines, once in a while.
_LAST_LINES, _LAST_BYTES, _LAST_SECONDS = 20, 4 << 10, 1
_POLL_SECONDS = 0.05
_PIECE = 1 << 20


class _Cell:
    """One cell's lines, from its start until the next cell's."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self.fd, self._path = tempfile.mkstemp(prefix="gpuprintf-cell-", suffix=".txt")
        self._write = write
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._offset = 0
        self._lines_left = _FIRST_LINES
        self._next_summary = 0.0
        self._has_hidden_lines = False
        self._lock = threading.RLock()
        self._busy = False
        self._ended = threading.Event()
        # ipykernel gives a thread's output to the cell that started the thread.
        self._thread = threading.Thread(target=self._follow, name="gpuprintf", daemon=True)
        self._thread.start()

    def _show_first(self, size: int) -> None:
        data = os.pread(self.fd, min(size, _FIRST_BYTES) - self._offset, self._offset)
        *lines, rest = data.split(b"\n", self._lines_left)
        self._lines_left = 0 if size >= _FIRST_BYTES else self._lines_left - len(lines)
        if not self._lines_left:
            data = data[: len(data) - len(rest)]
            self._next_summary = time.monotonic() + _LAST_SECONDS
        self._offset += len(data)
        self._write(self._decoder.decode(data))

    def _show_last(self, size: int) -> None:
        start = max(self._offset, size - _LAST_BYTES)
        lines = os.pread(self.fd, size - start, start).split(b"\n")
        # The first may have begun earlier. After the last newline there is usually nothing.
        data = b"\n".join(lines[start > self._offset :][-_LAST_LINES - 1 :])
        end = size - len(data)
        if end > self._offset:
            hidden = sum(
                os.pread(self.fd, min(_PIECE, end - at), at).count(b"\n")
                for at in range(self._offset, end, _PIECE)
            )
            self._write(f"gpuprintf: {hidden:,} lines are not shown here; {self._path} has all\n")
            self._has_hidden_lines = True
        self._offset = size
        self._next_summary = time.monotonic() + _LAST_SECONDS
        self._write(self._decoder.decode(data))

    def show(self, everything: bool = False) -> None:
        """Passes on the lines that have come. Unless `everything`, a summary may have to wait."""
        with self._lock:
            # Writing can flush, which leads back here.
            if self._busy or self.fd < 0:
                return
            self._busy = True
            try:
                size = os.fstat(self.fd).st_size
                if size > self._offset and self._lines_left:
                    self._show_first(size)
                if size > self._offset and (everything or time.monotonic() > self._next_summary):
                    self._show_last(size)
            finally:
                self._busy = False

    def _follow(self) -> None:
        while not self._ended.wait(_POLL_SECONDS):
            self.show()
        self.show(everything=True)

    def close(self) -> None:
        """The file stays if it has lines that the cell does not."""
        self._ended.set()
        self._thread.join()
        with self._lock:
            os.close(self.fd)
            self.fd = -1
        if not self._has_hidden_lines:
            os.unlink(self._path)


class _Notebook:
    def __init__(self, shell: Any, stream: Any) -> None:
        self._cell: Optional[_Cell] = None
        self._stream = stream
        self._watch_writes()
        stream.flush = self._after_lines(stream.flush)
        shell.events.register("pre_run_cell", self.begin_cell)
        shell.events.register("post_run_cell", self._end_cell)
        atexit.register(self._replace_cell, None)
        os.register_at_fork(after_in_child=self._forget_cell)

    def _watch_writes(self) -> None:
        self._write = self._stream.write
        self._stream.write = self._our_write = self._after_lines(self._write)

    def _after_lines(self, method: Callable[..., object]) -> Callable[..., object]:
        """Puts a kernel's lines ahead of what Python prints after waiting for that kernel."""

        def call(*args: object) -> object:
            if cell := self._cell:
                cell.show()
            return method(*args)

        return call

    def _replace_cell(self, cell: Optional[_Cell]) -> None:
        with _tap.lock:
            _tap.set_text_fd(cell.fd if cell else -1)
            old, self._cell = self._cell, cell
        if old:
            old.close()

    def _forget_cell(self) -> None:
        self._cell = None

    def begin_cell(self, _info: object = None) -> None:
        # IPython 9 gives the stream a write() of its own for each cell.
        if self._stream.write is not self._our_write:
            self._watch_writes()
        self._replace_cell(_Cell(self._write))

    def _end_cell(self, _result: object = None) -> None:
        if not self._cell:
            return
        with _tap.lock:
            _tap.await_kernels()
            # Setting the tap delivers what the rings hold.
            _tap.set_text_fd(self._cell.fd)
        self._cell.show(everything=True)
        self._stream.flush()


def attach() -> None:
    """Does nothing outside a Jupyter kernel."""
    ipython: Any = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if hasattr(shell, "kernel"):
        _Notebook(shell, sys.stdout).begin_cell()
