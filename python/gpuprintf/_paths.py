# SPDX-License-Identifier: MIT
"""Where the package's other parts are."""

from pathlib import Path


def prefix() -> Path:
    """The folder that holds bin/, lib/ and include/."""
    return Path(__file__).absolute().parent
