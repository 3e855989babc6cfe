# SPDX-License-Identifier: MIT
"""Unchanged Python kernels: frameworks.py NAME COUNT prints a line for each of COUNT threads."""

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
