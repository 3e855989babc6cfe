#!/bin/bash
# SPDX-License-Identifier: MIT
# The journal is told when a kill may have cost lines that were still in a driver's memory.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"
# shellcheck source=selftests/lib/daemon.sh
. "$GPF_SRC/selftests/lib/daemon.sh"
need_journald

CLRUN=$GPF_BUILD/selftests/opencl/backend
export GPUPRINTF_MODE=socket
unset GPUPRINTF_OUTPUT GPUPRINTF_SOCKET

# notices_after DISGUISE STEP...: how many a kill after those steps adds
notices_after() {
	local since

	journalctl --sync
	since=$(journalctl -qt gpuprintf | wc -l)
	# The pipe ends with the guardian.
	{ (DISGUISE=$1 become_captured "${@:2}" kill) | cat >out; } 2>/dev/null || true
	journalctl --sync
	journalctl -qt gpuprintf | awk -v since="$since" 'NR > since && /last lines may be lost/' | wc -l
}

test_only_a_kill_during_a_relayed_kernel_is_noted() {
	need_pocl
	need_built "$CLRUN" "needs OpenCL's headers"
	start_daemon
	assert_eq 1 "$(notices_after mapped hold=5 flush)"
	assert_eq 0 "$(notices_after mapped run=5 wait)"
	assert_eq 5 "$(wc -l <out)"
	assert_eq 0 "$(notices_after "" hold=5)"
	assert_eq 5 "$(wc -l <out)"
}

tap_main
