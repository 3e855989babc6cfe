#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on an NVIDIA GPU.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

setup() {
	need_gpu
	need_built "$GPF_BUILD/selftests/cuda/backend" "needs nvcc"
}

become() {
	exec "$GPF_BUILD/selftests/cuda/backend" "$@"
}

tap_main
