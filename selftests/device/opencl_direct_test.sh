#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on PoCL, whose kernels write the ring itself.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

CLRUN=$GPF_BUILD/selftests/opencl/backend

setup() {
	need_pocl
}

become() {
	become_captured "$@"
}

tap_main
