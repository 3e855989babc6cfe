# SPDX-License-Identifier: MIT
"""The measurements of python_bench.sh. Lines go to stdout, and a time in ms to stderr."""

import sys

LINES = 1048576


def cupy_ms(launch):
    """The time on the GPU of a launch, after one that prints nothing."""
    import cupy

    # So that native printf loses nothing.
    cupy.cuda.runtime.deviceSetLimit(cupy.cuda.runtime.cudaLimitPrintfFifoSize, 2 << 30)
    launch(0)
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    launch(1)
    end.record()
    cupy.cuda.runtime.deviceSynchronize()
    return cupy.cuda.get_elapsed_time(start, end)


def run_cupy():
    import cupy

    source = r"""extern "C" __global__ void show(long long on) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (on)
            printf("thread %d step %d value %f\n", i, 0, i * 0.5f);
    }"""
    kernel = cupy.RawKernel(source, "show")
    return cupy_ms(lambda on: kernel((LINES // 256,), (256,), (on,)))


def run_triton():
    import triton
    import triton.language as tl

    @triton.jit(do_not_specialize=["on"])
    def show(on):
        if on:
            tl.device_print("id", tl.program_id(0) * 256 + tl.arange(0, 256))

    return cupy_ms(lambda on: show[(LINES // 256,)](on, num_warps=8))


print(f"{globals()['run_' + sys.argv[1]]():.3f}", file=sys.stderr)
