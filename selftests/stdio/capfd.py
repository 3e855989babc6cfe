# SPDX-License-Identifier: MIT
"""Tests for pytest, whose capfd moves descriptor 1 around each test. stdio_test.sh runs them."""

import ctypes
import os

import pyopencl as cl
import pytest

library = ctypes.CDLL(os.environ["GPF_BUILD"] + "/lib/libgpuprintf.so.0")
INFO = 6


def gpuprintf(number):
    assert library.gpuprintf_print(INFO, None, 0, 1, b"host %d\n", number) == 0


@pytest.fixture(scope="module")
def launch():
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    # gpuprintf() would not compile if the kernel were left native.
    source = 'kernel void k(int n) { gpuprintf("kernel %d\\n", n); }'
    kernel = cl.Program(queue.context, source).build().k
    return lambda number: kernel(queue, (1,), None, ctypes.c_int(number)).wait()


@pytest.mark.parametrize("number", range(20))
def test_host_lines(capfd, number):
    gpuprintf(number)
    os.write(1, b"write\n")
    gpuprintf(-number)
    assert capfd.readouterr() == (f"host {number}\nwrite\nhost {-number}\n", "")


@pytest.mark.parametrize("number", range(20))
def test_kernel_lines(capfd, launch, number):
    launch(number)
    assert capfd.readouterr().out == f"kernel {number}\n"
    gpuprintf(number)
    launch(-number)
    assert capfd.readouterr().out == f"host {number}\nkernel {-number}\n"


def test_lines_pass_while_capture_is_disabled(capfd, launch):
    with capfd.disabled():
        gpuprintf(100)
        launch(100)
    gpuprintf(101)
    assert capfd.readouterr().out == "host 101\n"
