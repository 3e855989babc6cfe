# SPDX-License-Identifier: MIT
"""columns.py WAY: times one way to columns of a million lines. "write" makes the files for them."""

import json
import os
import re
import sys
import time

import gpuprintf

COUNT = 1000000
BODY = r'printf("thread %d step %d value %f\n", i, i / 7, sin((float)i));'


def run(count):
    if os.environ["ON"] == "PoCL":
        import device

        return device.run(BODY, count, 100)
    import cupy

    source = (
        'extern "C" __global__ void k() { int i = blockIdx.x * 100 + threadIdx.x; ' + BODY + "}"
    )
    cupy.RawKernel(source, "k")((count // 100,), (100,), ())
    cupy.cuda.runtime.deviceSynchronize()


def write():
    gpuprintf.enable()
    run(COUNT)


def capture():
    """From the launch on, so this has the kernel's time too."""
    with gpuprintf.capture():
        run(100)
    start = time.perf_counter()
    with gpuprintf.capture() as lines:
        run(COUNT)
        waited = time.perf_counter()
    table = lines.columns()
    end = time.perf_counter()
    assert len(table["args"]) == COUNT
    print(f"{end - waited:.2f} s after the kernel, and {end - start:.2f} s with it")


def load():
    return gpuprintf.load("lines.json")["args"]


def text():
    pattern = re.compile(r"thread (\d+) step (\d+) value (\S+)")
    with open("lines.txt") as file:
        return [(int(a), int(b), float(c)) for a, b, c in pattern.findall(file.read())]


def json_module():
    with open("lines.json") as file:
        rows = list(map(json.loads, file))
    return {key: [row.get(key) for row in rows] for key in gpuprintf.Line._fields}["args"]


def pandas_json():
    return sys.modules["pandas"].read_json("lines.json", lines=True)["args"]


way = globals()[sys.argv[1]]
if way in (write, capture):
    way()
else:
    if way is pandas_json:
        __import__("pandas")
    start = time.perf_counter()
    column = way()
    print(f"{time.perf_counter() - start:.2f} s")
    assert len(column) == COUNT
