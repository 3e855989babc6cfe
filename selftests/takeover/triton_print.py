# SPDX-License-Identifier: MIT
"""Triton's device_print, through Triton's own compiler and launcher."""

import ctypes

import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils


class Driver(HIPDriver):
    """Answers what Triton would ask PyTorch."""

    def __init__(self):
        self.utils = HIPUtils()
        self.launcher_cls = HIPLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


@triton.jit
def kernel(start):
    tl.device_print("x", start + tl.program_id(0) * 64 + tl.arange(0, 64))


triton.runtime.driver.set_active(Driver())
kernel[(2,)](100, num_warps=1)
raise SystemExit(ctypes.CDLL("libamdhip64.so").hipDeviceSynchronize())
