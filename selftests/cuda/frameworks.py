# SPDX-License-Identifier: MIT
"""Unchanged Python kernels: frameworks.py NAME COUNT prints a line for each of COUNT threads."""

import ctypes
import sys


def run_triton(count):
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def show(size: tl.constexpr):
        tl.device_print("id", tl.program_id(0) * size + tl.arange(0, size))

    size = min(count, 256)
    show[(count // size,)](size, num_warps=max(size // 32, 1))
    torch.cuda.synchronize()


def run_cupy(count):
    import cupy

    source = r"""extern "C" __global__ void show() {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        printf("%s %f id: %d\n", "cupy", i * 0.5f, i);
    }"""
    size = min(count, 256)
    cupy.RawKernel(source, "show")((count // size,), (size,), ())
    cupy.cuda.runtime.deviceSynchronize()


def run_cupy_typed(count):
    """<gpuprintf.h> under NVRTC, in each kind of kernel. Further arguments are its flags."""
    import cupy

    flags = tuple(sys.argv[3:])
    source = r"""#include <gpuprintf.h>
    template <class T> __global__ void in_module(T x) { gpuprintf_error("module %s\n", x); }
    extern "C" __global__ void raw() { gpuprintf_warn("raw %d\n", threadIdx.x); }"""
    cupy.RawKernel(source, "raw", options=flags)((1,), (count,), ())
    module = cupy.RawModule(code=source, options=flags, name_expressions=["in_module<char *>"])
    text = cupy.array(list(b"text\0"), cupy.uint8)
    module.get_function("in_module<char *>")((1,), (1,), (text,))
    cupy.ElementwiseKernel(
        "T x",
        "T y",
        r'gpuprintf_debug("element %g\n", x); y = x',
        "element",
        preamble="#include <gpuprintf.h>",
        options=flags,
    )(cupy.array([0.5], cupy.float32))
    cupy.cuda.runtime.deviceSynchronize()


def run_numba(count):
    import numpy

    # numba-cuda still looks for this alias, which NumPy 2.5 dropped.
    numpy.row_stack = numpy.vstack
    from numba import cuda

    @cuda.jit(cache=True)
    def show():
        print("numba", cuda.grid(1) * 0.5, "id:", cuda.grid(1))

    size = min(count, 256)
    show[count // size, size]()
    cuda.synchronize()


def run_extension(count):
    """Built for this GPU alone, with no PTX."""
    import os

    import torch
    from torch.utils.cpp_extension import load_inline

    os.environ["TORCH_CUDA_ARCH_LIST"] = "{}.{}".format(*torch.cuda.get_device_capability())
    source = r"""#include <cstdio>
    __global__ void show() { printf("extension id: %d\n", blockIdx.x * blockDim.x + threadIdx.x); }
    extern "C" void launch(int blocks, int size) { show<<<blocks, size>>>(); }"""
    path = load_inline(
        "show", [], source, is_python_module=False, no_implicit_headers=True, build_directory="."
    )
    size = min(count, 256)
    torch.zeros(1, device="cuda")
    ctypes.CDLL(path).launch(count // size, size)
    torch.cuda.synchronize()


def run_pallas(count):
    import jax
    from jax.experimental import pallas
    from jax.experimental.pallas import triton

    def show(numbers, same):
        pallas.debug_print("id", numbers[...])
        same[...] = numbers[...]

    numbers = jax.numpy.arange(count)
    block = pallas.BlockSpec((min(count, 256),), lambda i: i)
    pallas.pallas_call(
        show,
        numbers,
        grid=(max(count // 256, 1),),
        in_specs=[block],
        out_specs=block,
        compiler_params=triton.CompilerParams(num_warps=1),
    )(numbers).block_until_ready()


def run_torch_index(index):
    """PyTorch's own kernels, with an index that may be out of range."""
    import torch

    table = torch.ones(8, 64, device="cuda")
    print(table[torch.tensor([index], device="cuda")].sum().item())


def run_torch_repeat(size):
    """PyTorch prints, and then asserts, unless size is 3."""
    import torch

    repeats = torch.tensor([1, 2], device="cuda")
    print(torch.repeat_interleave(repeats, output_size=size).sum().item())


def run_torch_tools(count):
    """A printing kernel in a CUDA graph, replayed under the profiler."""
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def add_one(data):
        tl.store(data, tl.load(data) + 1)
        tl.device_print("id", tl.arange(0, 32))

    data = torch.zeros(1, device="cuda")
    add_one[(1,)](data, num_warps=1)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add_one[(1,)](data, num_warps=1)
    with torch.profiler.profile() as profile:
        for _ in range(count):
            graph.replay()
        torch.cuda.synchronize()
    seen = sum(event.count for event in profile.key_averages() if event.key == "add_one")
    print("value", int(data.item()), "profiled", seen)


globals()["run_" + sys.argv[1]](int(sys.argv[2]))
