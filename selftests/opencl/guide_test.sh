#!/bin/bash
# SPDX-License-Identifier: MIT
# The commands in docs/opencl.md print what it says that they do.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

test_the_guide_is_right() {
	no_sanitizer "builds and runs programs that have none"
	# Debian's Python is the one that has PyOpenCL.
	PATH=/usr/bin:$PATH
	check_guide opencl.md
}

tap_main
