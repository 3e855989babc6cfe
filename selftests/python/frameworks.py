# SPDX-License-Identifier: MIT
"""frameworks.py NAME WHEN: a framework's kernels under capture(), with no wrapper.

WHEN says where enable() comes: "first", after the "import", after asking for a "count" of the GPUs,
or too "late".
"""

import ctypes
import importlib
import math
import os
import sys
import time

import gpuprintf

THREADS = {((block, 0, 0), (thread, 0, 0)) for block in range(4) for thread in range(64)}
SOURCE = r"""#include <gpuprintf.h>
extern "C" __global__ void show()
{
    long long i = blockIdx.x * blockDim.x + threadIdx.x;
    printf("%s %lld %f\n", "id", i - (1ll << 62), i == 3 ? nan("") : i * 0.1);
    if (!i)
        gpuprintf_warn("typed %d %g\n", (signed char)-3, 0.5f);
}
"""


def check_source(lines):
    (typed,) = (line for line in lines if line.priority == 4)
    assert (typed.message, typed.args, typed.line) == ("typed -3 0.5", (-3, 0.5), 7), typed
    plain = [line for line in lines if line.priority == 6]
    assert len(plain) == 256 and {(line.block, line.thread) for line in plain} == THREADS
    for line in plain:
        i = line.block[0] * 64 + line.thread[0]
        assert (line.kernel, line.format, line.api) == ("show", "%s %lld %f\n", "cuda"), line
        assert line.args[:2] == ("id", i - (1 << 62)), line
        assert math.isnan(line.args[2]) if i == 3 else line.args[2] == i * 0.1, line


def run_cupy():
    import cupy

    show = cupy.RawKernel(SOURCE, "show", options=("-I" + gpuprintf.get_include(),))
    # With no wait in the block.
    with gpuprintf.capture() as lines:
        show((4,), (64,), ())
    check_source(lines)
    show((1,), (1,), ())
    cupy.cuda.runtime.deviceSynchronize()
    with gpuprintf.capture() as lines:
        show((4096,), (256,), ())
    assert len(lines) == 4096 * 256 + 1


def run_extension():
    import torch
    from torch.utils.cpp_extension import load_inline

    os.environ["TORCH_CUDA_ARCH_LIST"] = "{}.{}".format(*torch.cuda.get_device_capability())
    path = load_inline(
        "show",
        [],
        SOURCE + 'extern "C" void launch(int blocks, int size) { show<<<blocks, size>>>(); }',
        extra_cuda_cflags=["-include", "cstdio"],
        extra_include_paths=[gpuprintf.get_include()],
        is_python_module=False,
        no_implicit_headers=True,
        build_directory=".",
    )
    torch.zeros(1, device="cuda")
    with gpuprintf.capture() as lines:
        ctypes.CDLL(path).launch(4, 64)
        torch.cuda.synchronize()
    check_source(lines)
    ctypes.CDLL(path).launch(1, 1)
    torch.cuda.synchronize()


def run_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def show(x):
        at = tl.program_id(0) * 64 + tl.arange(0, 64)
        tl.device_print("value", tl.load(x + at))

    x = torch.arange(256, device="cuda") * 0.1
    with gpuprintf.capture() as lines:
        show[(4,)](x, num_warps=2)
        torch.cuda.synchronize()
    print(lines[0], file=sys.stderr)
    assert {(line.block, line.thread) for line in lines} == THREADS
    assert sorted(line.args[-1] for line in lines) == x.tolist()
    assert {line.kernel for line in lines} == {"show"}
    show[(1,)](x, num_warps=2)
    torch.cuda.synchronize()


def run_numba():
    from numba import cuda

    @cuda.jit
    def show():
        print(cuda.grid(1), cuda.grid(1) * 0.1)

    with gpuprintf.capture() as lines:
        show[4, 64]()
        cuda.synchronize()
    assert {(line.block, line.thread) for line in lines} == THREADS
    assert sorted(line.args for line in lines) == [(i, i * 0.1) for i in range(256)]
    assert "show" in lines[0].kernel
    show[1, 1]()
    cuda.synchronize()


def run_assert():
    import torch

    with gpuprintf.capture() as lines:
        try:
            torch.ones(8, device="cuda")[torch.tensor([9], device="cuda")].item()
        except RuntimeError as error:
            print(str(error).splitlines()[0])
    assert lines[0].event == "assert" and lines[0].kernel.startswith("void at::native::"), lines


def main(name, when):
    package = {"cupy": "cupy", "numba": "numba.cuda"}.get(name, "torch")
    if when == "first":
        gpuprintf.enable()
    if name == "numba":
        # numba-cuda still looks for this alias, which NumPy 2.5 dropped.
        numpy = importlib.import_module("numpy")
        numpy.row_stack = numpy.vstack
    module = importlib.import_module(package)
    if when == "count":
        assert (module if name == "numba" else module.cuda).is_available()
    if when == "late":
        {
            "cupy": lambda: module.zeros(1),
            "numba.cuda": lambda: module.device_array(1),
            "torch": lambda: module.zeros(1, device="cuda"),
        }[package]()
    start = time.monotonic()
    gpuprintf.enable()
    print(f"enable() took {time.monotonic() - start:.3f} s", file=sys.stderr)
    globals()["run_" + name]()


main(*sys.argv[1:])
