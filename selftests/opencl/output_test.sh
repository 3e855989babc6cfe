#!/bin/bash
# SPDX-License-Identifier: MIT
# Captured printf behaves as the driver's does, but loses nothing. The tests that take
# each_memory run once for each way that a device can reach the ring.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

order() {
	local steps=() wait expected=() n=0

	for wait in finish wait poll read map; do
		steps+=("say=before" run=hello "$wait" "write=after $wait")
		expected+=(before "hello $((++n))" "after $wait")
	done
	captured build="$KERNELS" "${steps[@]}" | diff <(printf '%s\n' "${expected[@]}") -
}

test_lines_are_out_when_a_wait_returns() {
	each_memory order
}

callback() {
	assert_eq $'hello 1\ndone' "$(captured build="$KERNELS" run=hello callback=done)"
}

test_lines_are_out_before_a_callback() {
	each_memory callback "" mapped
}

# There a callback cannot wait for the lines, since fetching them is a command.
test_a_callback_does_not_hold_up_device_memory() {
	need_pocl
	assert_eq $'done\nhello 1' \
		"$(DISGUISE=copied POCL_MAX_PTHREAD_COUNT=1 captured build="$KERNELS" run=hello callback=done finish | sort)"
}

# One kernel's lines are due while another's are still pouring in.
two_queues() {
	captured build="$KERNELS" run=count:200000 queue run=hello finish write=after queue=back finish >out
	assert_eq "hello 1 after" "$(grep -v ^item out | xargs)"
	grep ^item out | check_lines 200000
}

test_a_wait_on_one_queue_while_another_prints() {
	each_memory two_queues
}

test_dup2_between_launches_is_followed() {
	captured build="$KERNELS" run=hello finish stdout=second run=hello finish >first
	assert_eq "hello 1" "$(<first)"
	assert_eq "hello 2" "$(<second)"
}

unwaited() {
	assert_eq "hello 1" "$(captured build="$KERNELS" run=silent finish run=hello \
		shell="until [ -s seen ]; do sleep 0.05; done" | tee seen)"
	rm seen
}

test_lines_need_no_wait() {
	each_memory unwaited
}

test_two_million_lines_survive_a_stalled_pipe() {
	gpuprintf run -- "$CLRUN" build="$KERNELS" run=count:2000000 finish | {
		# The stall starts with the first line, however long the build takes.
		IFS= read -r first
		sleep 10
		echo "$first"
		cat
	} | check_lines 2000000
}

small_ring() {
	GPUPRINTF_RING_SIZE=64K captured build="$KERNELS" run=diverge:20000 finish | awk '
		{
			if ($1 % 2)
				text = $1 % 4 == 1 ? "short" : "a rather longer string"
			else for (text = $1 " 1,2," $2; split(text, parts, ",") < 18;)
				text = $1 "," text
			if ($0 != $1 " " (0 + steps[$1]++) " " text)
				exit 1
		}
		END { exit NR != 39999 }'
}

test_divergent_calls_keep_their_order_through_a_small_ring() {
	each_memory small_ring "" mapped
}

hung() {
	become_captured build="$KERNELS" run=hang finish write=ended >hung.txt &
	wait_for -t 60 grep -q "about to hang" hung.txt
	kill -KILL $!
	assert_fails wait $! 2>/dev/null
	assert_eq "about to hang" "$(<hung.txt)"
	rm hung.txt
}

test_a_hung_kernels_line_shows_while_it_hangs() {
	each_memory hung "" mapped
}

test_a_crashed_kernels_line_arrives() {
	ASAN_OPTIONS+=:handle_segv=0
	ulimit -c 0
	assert_fails with_warnings build="$KERNELS" run=crash finish >out 2>stderr
	wait_for grep -qx "about to crash" out
}

# Each call printed or returned -1, and the report has the number.
check_tally() {
	local printed dropped

	printed=$(grep -c '^call ' out)
	dropped=$(($1 - printed))
	((printed && dropped))
	assert_eq "$printed" "$(grep '^call ' out | sort -u | wc -l)"
	assert_eq "[0] = -$printed [1] = -$dropped" "$(grep '^\[' out | xargs)"
	assert_eq "$dropped" "$(grep -h 'gpuprintf.*dropped' out stderr | grep -oE '[0-9]+ call' |
		awk '{ sum += $1 } END { print sum }')"
}

test_device_memory_counts_what_does_not_fit() {
	need_pocl
	DISGUISE=copied GPUPRINTF_RING_SIZE=64K with_warnings build="$KERNELS" run=tally:5000 read=2 >out 2>stderr
	check_tally 5000
	assert_eq 512 "$(grep -c '^call ' out)"
}

test_device_memory_is_drained_between_queued_kernels() {
	local runs=(run=count:400 run=count:400 run=count:400 run=count:400) part

	need_pocl
	DISGUISE=copied GPUPRINTF_RING_SIZE=64K captured build="$KERNELS" "${runs[@]}" finish >out
	assert_eq 1600 "$(wc -l <out)"
	split -l 400 out part.
	for part in part.*; do
		check_lines 400 <"$part"
	done
}

contexts() {
	# A ring is unmapped a moment after it is closed. A CPU device keeps one for all contexts.
	export KEPT=1
	[[ ! ${DISGUISE:-}${OPENCL_ON:-} ]] || KEPT=0
	# shellcheck disable=SC2016
	local look='shell=for _ in $(seq 1000); do
		rings=$(grep -cE "memfd:gpuprintf-ring|/dev/gpuprintf" /proc/$PPID/maps)
		[ "$rings" -gt "$KEPT" ] || break
		sleep 0.02
	done; echo "$rings"' once
	once=(build="$KERNELS" run=hello finish close "$look" open)

	captured "${once[@]}" "${once[@]}" "${once[@]}" >out
	assert_eq 3 "$(grep -cx "hello 1" out)"
	assert_eq 1 "$(grep -v hello out | sort -u | wc -l)" "rings pile up"
}

test_contexts_come_and_go() {
	each_memory contexts
}

test_a_device_that_lacks_something_keeps_its_printf() {
	need_pocl
	assert_eq "hello 1" "$(DISGUISE=bare with_warnings build="$KERNELS" build run=hello finish 2>stderr)"
	assert_eq 1 "$(grep -c "not captured: .* lacks shared virtual memory" stderr)"
}

test_a_refused_launch_runs_the_original() {
	need_pocl
	assert_eq $'hello 1\nhello 2' \
		"$(DISGUISE=picky with_warnings build="$KERNELS" run=hello finish run=hello finish 2>stderr)"
	assert_contains "$(<stderr)" "does not launch with capture"
}

test_a_command_buffer_keeps_its_printf() {
	need_pocl
	assert_eq "hello 1" "$(with_warnings build="$KERNELS" record=hello finish 2>stderr)"
	assert_contains "$(<stderr)" "in a command buffer"
}

test_a_forked_child_keeps_its_printf() {
	need_pocl
	# The one device of PoCL's that needs no threads, and so works in a child.
	assert_eq $'hello 1\nhello 2' \
		"$(POCL_DEVICES=basic with_warnings build="$KERNELS" run=hello finish fork run=hello finish 2>stderr)"
	assert_contains "$(<stderr)" "was forked"
}

filters() {
	assert_eq "33 34" "$(GPUPRINTF_FILTER="block=2 thread=1-2" captured build="$KERNELS" \
		run=count:64:16 finish | cut -d' ' -f2 | sort -n | xargs)"
	assert_eq 5 "$(GPUPRINTF_FILTER=first=5 captured build="$KERNELS" run=count:64:16 finish | wc -l)"
}

test_filters_apply_to_printf() {
	each_memory filters
}

tap_main
