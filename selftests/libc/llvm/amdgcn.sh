#!/bin/bash
# SPDX-License-Identifier: MIT
# LLVM's libc for gfx942, on the simulated GPU.
. "$(dirname "$0")/../common.sh"

loader=on_amdgcn suffix=hsaco blocks=40 divergent=70
. "$(dirname "$0")/suite.sh"

tap_main
