#!/bin/bash
# SPDX-License-Identifier: MIT
# When a launch is followed by an event, and when its stream is asked instead.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

PRINT=run=_Z5printi
QUIET=run=_Z5quietPi
# Only a program that links the library has all its calls seen.
CLIENT=client-linked

# So that the writer is compiled once.
CUDA_CACHE_PATH=$(mktemp -d)
export CUDA_CACHE_PATH
trap 'rm -r "$CUDA_CACHE_PATH"' EXIT

setup() {
	cubin prints
}

# in_short <TRACE: k for a kernel, and eSTREAM for an event; with every failure, and what was said.
in_short() {
	sed -nE 's/^run on.*/k/p; s/^event on stream /e/p; /^failed|gives|^-/p' | xargs
}

# shows WANTED STEP...: while every stream is busy.
shows() {
	assert_eq "$1" "$(trace image=prints load hold "${@:2}" | in_short)" "${*:2}"
}

# calls STEP...: the driver's calls that the main thread makes in the steps after "calls".
calls() {
	trace image=prints load hold "$@" | sed -n 's/^call //p' | xargs
}

test_a_run_of_launches_costs_one_more_call_each() {
	local each="cuCtxGetCurrent cuLaunchKernel" stream

	for stream in 0 7 107; do
		assert_eq "$each $each" "$(calls stream=$stream $PRINT calls launch launch)"
	done
	assert_eq "$each $each" \
		"$(calls stream=7 $PRINT stream=8 launch calls stream=7 launch stream=8 launch)"
}

test_a_wait_for_the_one_stream_in_use_asks_nothing() {
	assert_eq "cuStreamSynchronize cuCtxGetCurrent" "$(calls stream=7 $PRINT launch calls wait)"
}

test_a_wait_asks_each_of_two_streams_once() {
	assert_eq 2 "$(calls stream=7 $PRINT stream=8 launch calls wait | grep -o Query | wc -l)"
}

test_polls_record_nothing_and_stop_once_the_stream_is_idle() {
	shows "k k" $PRINT launch polled idle unpolled
}

test_a_kernel_that_cannot_print_comes_after_one_event() {
	shows "k k e1 k k" $PRINT launch $QUIET launch
	shows "k e7 k k e7 k" stream=7 $PRINT $QUIET $PRINT run=_Z5checki
}

test_so_does_other_work_that_may_take_long() {
	local call

	for call in cuStreamWaitEvent cuStreamWaitValue32_v2 cuLaunchHostFunc cuMemcpyAsync; do
		shows "k e7 -" stream=7 $PRINT "on_stream=$call" say=- "on_stream=$call"
	done
}

test_work_on_an_unrelated_stream_needs_no_event() {
	shows "k k k k" stream=7 $PRINT stream=8 $QUIET stream=107 launch $PRINT
	shows "k k k" $PRINT stream=107 $QUIET $PRINT
	shows "k k" stream=107 $PRINT stream=0 $QUIET
	DRIVER_GPUS="90 90" shows "k k k" $PRINT device=1 load $QUIET stream=7 launch
}

test_the_legacy_streams_event_never_comes_between_two_blocking_streams() {
	shows "k e1 k k" $PRINT stream=7 $QUIET stream=8 launch
	shows "k e1 k k" $PRINT stream=7 launch stream=8 launch
	shows "k e1 - k" $PRINT stream=7 on_stream=cuStreamWaitEvent say=- stream=8 $QUIET
	shows "k e1 k e2" $PRINT launch=cuLaunchKernel_ptsz
}

test_a_blocking_stream_does_not_wait_for_the_legacy_streams_later_kernel() {
	shows "k e7 k" stream=7 $PRINT stream=0 $QUIET
	shows "k e7 k k e1 k" stream=7 $PRINT stream=0 launch launch $QUIET
}

test_a_destroyed_stream_is_never_asked() {
	shows "k k e7" stream=7 $PRINT launch on_stream=cuStreamDestroy_v2 unpolled
}

test_a_capture_is_never_disturbed_and_later_launches_get_events() {
	local call

	for call in cuStreamBeginCapture{_v2,ToGraph}; do
		shows "k e7 - k k e7 k e7" stream=7 $PRINT "on_stream=$call" say=- launch unpolled \
			on_stream=cuStreamEndCapture launch launch
	done
	shows "k e1 - k" $PRINT stream=7 on_stream=cuStreamBeginCapture_v2 say=- launch unpolled
}

test_an_idle_stream_needs_no_event_before_a_capture() {
	shows k $PRINT idle stream=7 on_stream=cuStreamBeginCapture_v2
}

test_a_green_context_brings_events_back() {
	shows "k e1 k e1" $PRINT on_stream=cuGreenCtxCreate launch
}

test_a_reset_leaves_nothing_owed() {
	shows "k e1 k k" $PRINT reset load $QUIET $PRINT
}

test_streams_beyond_the_first_32_get_events() {
	local steps=() stream

	for stream in {11..44}; do
		steps+=("stream=$stream" "$PRINT")
	done
	assert_eq "e43 e44" "$(trace image=prints load hold "${steps[@]}" | in_short | sed 's/k //g')"
}

test_hooks_that_came_late_may_have_missed_a_call_so_each_launch_gets_an_event() {
	local steps=(image=rebuilt load hold run=first launch)

	cubin rebuilt
	assert_eq "k k" "$(stand_in "$BUILT/client-linked" "${steps[@]}" | in_short)"
	assert_eq "k e1 k e1" "$(HOOK_LATE=1 stand_in "$BUILT/client-linked" "${steps[@]}" | in_short)"
}

test_a_stream_destroyed_or_captured_through_the_driver_s_path_is_never_asked() {
	local call

	for call in cuStreamDestroy_v2 cuStreamBeginCapture_v2; do
		CLIENT=client shows "k e7 k e7" stream=7 $PRINT launch by_path=$call unpolled
		shows "k k e7" stream=7 $PRINT launch by_path=$call unpolled
	done
}

tap_main
