#!/bin/bash
# SPDX-License-Identifier: MIT
# LLVM's libc for sm_90, on an NVIDIA GPU. It runs in a bundle made after "make llvm-tests" too.
. "$(dirname "$0")/../common.sh"

need_gpu
loader=on_nvptx suffix=ptx many=(100 100)
. "$(dirname "$0")/suite.sh"

tap_main
