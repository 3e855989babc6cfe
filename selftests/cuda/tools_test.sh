#!/bin/bash
# SPDX-License-Identifier: MIT
# NVIDIA's tools, with captured and with rebuilt programs, on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_capture
}

need_tool() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# both_ways TOOL...: each program prints its lines under it, which leaves its own in "said".
both_ways() {
	need_tool "$1"
	captured "$@" "$CUDA/native" flood 512 >plain 2>errors
	GPUPRINTF_OUTPUT=stdout timeout 120 "$@" "$CUDA/kernels" flood 512 >rebuilt 2>>errors
	cat plain rebuilt errors | grep -v '^thread' | tee said
	assert_flood 512 <(grep ^thread plain | sort -u)
	assert_flood 512 <(grep ^thread rebuilt)
	assert_fails grep gpuprintf: said
}

test_compute_sanitizer() {
	for tool in memcheck racecheck initcheck synccheck; do
		both_ways compute-sanitizer --tool $tool
		assert_eq 2 "$(grep -cE 'SUMMARY: 0 (errors|hazards)' said)"
		assert_eq 512 "$(wc -l <ring.json)"
	done
}

test_compute_sanitizer_around_run() {
	need_tool compute-sanitizer
	timeout 120 compute-sanitizer --error-exitcode 9 gpuprintf run --output json:ring.json -- "$CUDA/native" strings
	assert_eq 2079 "$(wc -l <ring.json)"
}

test_compute_sanitizer_sees_no_failed_call_after_a_burst() {
	need_tool compute-sanitizer
	touch release
	for scenario in idle:6 capture:2; do
		timeout 120 compute-sanitizer --error-exitcode 9 "$CUDA/bursts" "${scenario%:*}" "${scenario#*:}"
	done
}

test_cuda_gdb() {
	both_ways cuda-gdb -batch -ex run --args
	assert_eq 2 "$(grep -c 'exited normally' said)"
	assert_eq 512 "$(wc -l <ring.json)"
}

test_cuda_gdb_stops_at_a_failed_assert() {
	need_tool cuda-gdb
	nvcc -arch=native -G "$GPF_SRC/selftests/cuda/native.cu" -o debug 2>/dev/null
	captured cuda-gdb -batch -ex run -ex backtrace --args ./debug assert >out 2>&1
	cat out
	assert_match "$(<out)" '#[0-9] .*checked<<<.*native.cu:[0-9]+'
	assert_eq assert "$(fields event | sort -u)"
}

test_ncu() {
	# A virtual machine may not set the clocks.
	both_ways ncu --clock-control none --log-file stderr
	assert_fails grep -E 'ERROR|gpuprintf_clock' said
	assert_eq 2 "$(grep -c 'Registers Per Thread' said)"
}

test_nsys() {
	both_ways nsys profile --force-overwrite true
}

tap_main
