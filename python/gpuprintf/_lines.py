# SPDX-License-Identifier: MIT
"""Lines as data: one at a time, or as columns."""

import os
import warnings
from typing import Any, NamedTuple, Optional, Union

from . import _native

# A list for each field of Line.
Columns = dict[str, list[Any]]


class Line(NamedTuple):
    """One line. The fields are the JSON output's keys, and are None where that has no such key."""

    message: str
    # Each is an int, a float or a str, None for a null string, or a tuple for a vector.
    args: Optional[tuple[Any, ...]]
    format: Optional[str]
    kernel: Optional[str]
    block: Optional[tuple[int, int, int]]
    thread: Optional[tuple[int, int, int]]
    file: Optional[str]
    line: Optional[int]
    time: Optional[int]
    priority: Optional[int]
    event: Optional[str]
    unfinished: bool
    launch: Optional[int]
    api: Optional[str]
    gpu: Optional[int]
    device: Optional[str]
    pid: Optional[int]
    command: Optional[str]
    host: Optional[str]
    job: Optional[str]
    rank: Optional[int]
    # Only a driver's lines have these.
    task: Optional[str]
    cpu: Optional[int]
    # Only a Vulkan shader's lines have this.
    stage: Optional[str]


class MissingLinesWarning(RuntimeWarning):
    """Some lines are not among those that were captured or loaded. The message says why."""


def no_columns() -> Columns:
    return {name: [] for name in Line._fields}


def load(path: Union[str, os.PathLike[str]], *more: Union[str, os.PathLike[str]]) -> Columns:
    """Reads the files of json: outputs, one after another, for pandas.DataFrame() and the like.

    Raises ValueError, naming the file and the line, for anything that is not such JSON. A loss
    that a file records, or a line that a kill cut short, gives a MissingLinesWarning.
    """
    columns = no_columns()
    for name in map(os.fsdecode, (path, *more)):
        notices: list[str] = []
        with open(name, "rb", buffering=0) as file:
            _native.read_file(name, file.fileno(), (columns, notices))
        for notice in notices:
            warnings.warn(f"{name}: {notice}", MissingLinesWarning, stacklevel=2)
    return columns
