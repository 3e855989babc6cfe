#!/bin/bash
# SPDX-License-Identifier: MIT
# timeout: 600
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

test_gpu_lines_reach_the_journal_through_the_module() {
	need_gpu
	need_built "$GPF_BUILD/selftests/bridge/writer" "needs nvcc"
	command -v qemu-system-x86_64 >/dev/null || skip "needs QEMU: see selftests/bridge/pack"
	"$GPF_SRC/selftests/bridge/pack" .
	./run.sh gpu
}

tap_main
