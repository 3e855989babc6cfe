# SPDX-License-Identifier: MIT
"""The temporary file that takes a notebook cell's lines."""

import contextlib
import os
import tempfile
import weakref

_PREFIX, _SUFFIX = "gpuprintf-cell-", ".txt"


class Spool:
    """It has no name until keep(), because Jupyter often ends a kernel by killing it."""

    def __init__(self) -> None:
        self._folder, self._path, self._kept = tempfile.gettempdir(), "", False
        try:
            self.fd = os.open(self._folder, os.O_RDWR | os.O_TMPFILE, 0o600)
        except OSError:
            # NFS has no such files.
            self.fd, self._path = tempfile.mkstemp(_SUFFIX, _PREFIX)
        # Another thread's print() may still be looking at the file after discard().
        weakref.finalize(self, os.close, self.fd).atexit = False

    def keep(self) -> str:
        """Makes the file last, and returns its path. Raises OSError if it cannot."""
        if not self._path:
            path = os.path.join(self._folder, _PREFIX + os.urandom(4).hex() + _SUFFIX)
            # An absolute path ignores src_dir_fd, but Python follows the link only if it has one.
            os.link(f"/proc/self/fd/{self.fd}", path, src_dir_fd=self.fd)
            self._path = path
        self._kept = True
        return self._path

    def discard(self) -> None:
        """Does nothing after keep()."""
        if self._path and not self._kept:
            # The user may have emptied the folder.
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path)
