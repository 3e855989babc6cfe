#!/bin/bash
# SPDX-License-Identifier: MIT
# LLVM's libc for sm_90, on an NVIDIA GPU. It runs in a bundle made after "make llvm-tests" too.
. "$(dirname "$0")/../common.sh"

need_gpu
# Where a warp's lanes diverge, this client fails against LLVM's own server too.
loader=on_nvptx suffix=ptx blocks=800 divergent=1
. "$(dirname "$0")/suite.sh"

tap_main
