# SPDX-License-Identifier: MIT
"""Shows kernels' lines in the Jupyter cell that ran them.

The library writes each cell's lines to a file, and so never waits for Python or for the page.
A thread passes on as many as a page can take.
"""

import atexit
import codecs
import contextlib
import contextvars
import os
import queue
import sys
import threading
import time
from typing import Any, Callable, Optional

from . import _native, _wait
from ._spool import Spool

# A cell shows this much in full.
_FIRST_LINES, _FIRST_BYTES = 1000, 128 << 10
# After that it shows only the newest lines, once in a while.
_LAST_LINES, _LAST_BYTES, _LAST_SECONDS = 20, 4 << 10, 1
# So many times, it shows them sooner to keep them in order with Python's own text.
_EARLY_SUMMARIES = 50
_POLL_SECONDS = 0.05
# The longest that print() waits for the thread. A finalizer may print while it holds the stream's
# lock, which the thread needs.
_PATIENCE_SECONDS = 5
_PIECE = 1 << 20


class _Cell:
    """One cell's lines, from its start until the next cell's.

    Only its thread shows them, since Ctrl-C could stop the main thread between reading and writing.
    """

    def __init__(self, stream: Any) -> None:
        self._spool = Spool()
        self.fd = self._spool.fd
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._offset = 0
        self._lines_left = _FIRST_LINES
        self._next_summary = 0.0
        self._early_left = _EARLY_SUMMARIES
        self._ended = False
        # Whether to show everything, and where to answer. A finalizer may use this kind of queue.
        self._requests: queue.SimpleQueue[tuple[bool, queue.SimpleQueue[None]]]
        self._requests = queue.SimpleQueue()
        # ipykernel tells the cell from the context, or before version 7 from the thread's creator.
        run = contextvars.copy_context().run
        self._thread = threading.Thread(None, run, "gpuprintf", [self._follow], daemon=True)
        self._thread.start()

    def _show(self, data: bytes, end: int) -> None:
        self._stream.write(self._decoder.decode(data))
        self._offset = end

    def _show_first(self, size: int) -> None:
        data = os.pread(self.fd, min(size, _FIRST_BYTES) - self._offset, self._offset)
        *lines, rest = data.split(b"\n", self._lines_left)
        self._lines_left = 0 if size >= _FIRST_BYTES else self._lines_left - len(lines)
        if not self._lines_left:
            data = data[: len(data) - len(rest)]
            self._next_summary = time.monotonic() + _LAST_SECONDS
        self._show(data, self._offset + len(data))

    def _hide(self, end: int) -> None:
        starts = range(self._offset, end, _PIECE)
        pieces = (os.pread(self.fd, min(_PIECE, end - at), at) for at in starts)
        try:
            path = self._spool.keep()
        except OSError:
            # The page then has the only copy.
            self._show(b"".join(pieces), end)
            return
        count = sum(piece.count(b"\n") for piece in pieces)
        self._stream.write(f"gpuprintf: {count:,} lines are not shown here; {path} has all\n")

    def _show_last(self, size: int) -> None:
        start = max(self._offset, size - _LAST_BYTES)
        lines = os.pread(self.fd, size - start, start).split(b"\n")
        # The first may have begun earlier. After the last newline there is usually nothing.
        data = b"\n".join(lines[start > self._offset :][-_LAST_LINES - 1 :])
        if size - len(data) > self._offset:
            self._hide(size - len(data))
        self._show(data, size)
        self._early_left -= time.monotonic() < self._next_summary
        self._next_summary = time.monotonic() + _LAST_SECONDS

    def _size_if_due(self, everything: bool) -> int:
        """The file's size, or 0 if there is nothing to show now."""
        if not everything and not self._lines_left and time.monotonic() < self._next_summary:
            return 0
        size = os.fstat(self.fd).st_size
        return size if size > self._offset else 0

    def _show_due(self, everything: bool) -> None:
        if self._lines_left and (size := self._size_if_due(everything)):
            self._show_first(size)
        if not self._lines_left and (size := self._size_if_due(everything)):
            self._show_last(size)

    def _follow(self) -> None:
        while not self._ended:
            try:
                everything, answer = self._requests.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                self._show_due(everything=False)
                continue
            self._show_due(everything)
            answer.put(None)
        self._show_due(everything=True)

    def catch_up(self, everything: bool = False) -> None:
        """Waits until the lines so far are shown. Unless `everything`, a summary may come later."""
        everything = everything or self._early_left > 0
        if threading.get_ident() == self._thread.ident or not self._size_if_due(everything):
            return
        answer: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._requests.put((everything, answer))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._thread.is_alive() and time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return answer.get(timeout=_POLL_SECONDS)

    def close(self) -> None:
        """The file stays if it has lines that the cell does not."""
        self._ended = True
        self._requests.put((True, queue.SimpleQueue()))
        self._thread.join()
        self._spool.discard()


class _Notebook:
    def __init__(self, shell: Any) -> None:
        self._cell: Optional[_Cell] = None
        self._lock = threading.RLock()
        self._stream: Any = None
        self._wrappers: dict[str, object] = {}
        shell.events.register("pre_run_cell", self.begin_cell)
        shell.events.register("post_run_cell", self._end_cell)
        atexit.register(self._replace_cell, None)
        os.register_at_fork(after_in_child=self._forget_cell)

    def _after_lines(self, method: Callable[..., object]) -> Callable[..., object]:
        """Puts a kernel's lines ahead of what Python prints after waiting for that kernel."""

        def call(*args: object, **options: object) -> object:
            if cell := self._cell:
                cell.catch_up()
            return method(*args, **options)

        return call

    def _watch(self, stream: Any) -> None:
        self._stream = stream
        # IPython 9 gives the stream a write() of its own for each cell.
        for name in "write", "flush":
            if getattr(stream, name) is not self._wrappers.get(name):
                self._wrappers[name] = self._after_lines(getattr(stream, name))
                setattr(stream, name, self._wrappers[name])

    def _replace_cell(self, cell: Optional[_Cell]) -> None:
        with self._lock:
            old, self._cell = self._cell, cell
            try:
                _native.set_text_fd(cell.fd if cell else -1)
            finally:
                if old:
                    old.close()

    def _forget_cell(self) -> None:
        self._cell, self._lock = None, threading.RLock()

    def begin_cell(self, _info: object = None) -> None:
        """Without ipykernel's stream or a file, lines go to stdout, which ipykernel also shows."""
        cell = None
        # Only ipykernel's stream has this, and not one from %%capture or redirect_stdout().
        # A forked worker has no cells, and may end without removing a file.
        if getattr(sys.stdout, "_master_pid", None) == os.getpid():
            self._watch(sys.stdout)
        if self._stream:
            with contextlib.suppress(OSError):
                cell = _Cell(self._stream)
        self._replace_cell(cell)

    def _end_cell(self, _result: object = None) -> None:
        _wait.for_kernels()
        with self._lock:
            cell = self._cell
            # This delivers what the rings hold.
            _native.set_text_fd(cell.fd if cell else -1)
        if cell:
            cell.catch_up(everything=True)
            self._stream.flush()


def attach() -> None:
    """Does nothing outside a Jupyter kernel."""
    ipython: Any = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if hasattr(shell, "kernel"):
        _Notebook(shell).begin_cell()
