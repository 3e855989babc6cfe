#!/bin/bash
# SPDX-License-Identifier: MIT
# From a real GPU through gpuprintfd in socket mode into a real journald, with default settings.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/lib/daemon.sh
. "$GPF_SRC/selftests/lib/daemon.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

need_cuda
need_journald

setup() {
	start_daemon
	defer stop_daemon
}

test_a_million_lines_reach_the_journal_and_stdout() {
	"$CUDA/kernels" flood 1048576 >out &
	wait $!
	wait_drained
	journal "GPUPRINTF_PID=$!" GPUPRINTF_API=cuda >lines
	assert_flood 1048576 out
	assert_flood 1048576 lines
}

test_last_words_reach_the_journal() {
	for how in 0 1 2; do
		"$CUDA/kernels" die $how >/dev/null &
		pid=$!
		wait $pid || assert_eq "2 137" "$how $?"
		wait_drained
		journal "GPUPRINTF_PID=$pid" PRIORITY=6 >lines
		assert_ids 4096 lines
		assert_eq $((how < 2)) "$(journal "GPUPRINTF_PID=$pid" GPUPRINTF_EVENT=fault | wc -l)"
	done
}

test_a_dead_daemon_hangs_no_kernel() {
	GPUPRINTF_RING_SIZE=64K "$CUDA/kernels" checksums 200 | (read -r line && kill -STOP "$GPF_DAEMON_PID" &&
		pkill -KILL -P "$GPF_DAEMON_PID" && kill -KILL "$GPF_DAEMON_PID" && echo "$line" && cat) |
		"$CUDA/checksums" 200
	start_daemon
}

journal_has() {
	(($(journal "GPUPRINTF_PID=$2" | wc -l) >= $1))
}

test_a_spinning_kernels_lines_reach_the_journal() {
	"$CUDA/kernels" die 3 >/dev/null 2>err &
	defer touch release
	wait_for -t 15 journal_has 4096 $!
	assert_eq "" "$(<err)"
}

tap_main
