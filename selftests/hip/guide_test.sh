#!/bin/bash
# SPDX-License-Identifier: MIT
# The commands of docs/hip.md, with Debian's own hipcc, HIP and ROCr, and an installed gpuprintf.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

need_hip
no_sanitizer "hipcc's programs are not instrumented"

test_the_guides_commands_print_what_it_says() {
	export -f assert_contains fail
	# shellcheck disable=SC2016
	RIG=gfx90a on_hip env -u LD_LIBRARY_PATH TAP_DIR="$TAP_DIR" HCC_AMDGPU_TARGET=gfx90a \
		bash -eo pipefail -c '. "$GPF_SRC/selftests/lib/guide.sh"; check_guide hip.md'
}

tap_main
