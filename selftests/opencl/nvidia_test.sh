#!/bin/bash
# SPDX-License-Identifier: MIT
# The other OpenCL tests again, on NVIDIA's driver.
# timeout: 600
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

on_nvidia() {
	need_gpu
	unset OCL_ICD_VENDORS
	CLRUN_PLATFORM=NVIDIA native || skip "needs NVIDIA's OpenCL"
	OPENCL_ON=nvidia GPF_ONLY=. "$GPF_SRC/selftests/opencl/$1_test.sh"
}

test_builds() {
	on_nvidia build
}

test_output() {
	on_nvidia output
}

test_gpuprintf() {
	on_nvidia gpuprintf
}

test_names() {
	on_nvidia names
}

tap_main
