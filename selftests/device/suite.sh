# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the device layer promises, whichever back end is above it. A test file sources this after
# tap.sh, and defines "become STEP...", which execs steps.c on its back end. It may set LACKS to:
#
#	running		a kernel cannot be seen while it runs
#	queues		one queue cannot go on while another's kernel runs
#	live		a kernel's lines come only once it has ended
#	direct		they are relayed, so a kill loses those that have not been
#	waiting		a kernel cannot wait for room
#	forks		the driver itself fails in a child that calls exit()

export GPUPRINTF_OUTPUT=stdout
# Drivers, and threads that play them, never free what they set up.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0

FORKS=("fork="{fork,_Fork,clone})
# ThreadSanitizer knows only the first, and would think that the child still had every thread.
[[ ${GPF_SANITIZER:-} != tsan ]] || FORKS=(fork=fork)

need() {
	[[ " ${LACKS:-} " != *" $1 "* ]] || skip "this back end lacks \"$1\""
}

# summary <OUTPUT: on one line, with each run of consecutive items as FIRST-LAST.
summary() {
	awk 'function end_run() { if (n) printf "%s ", first == last ? first : first "-" last; n = 0 }
		$1 != "item" { end_run(); printf "%s ", $0; next }
		n && $2 != last + 1 { end_run() }
		{ if (!n++) first = $2; last = $2 }
		END { end_run() }' | sed 's/ $//'
}

# shows SUMMARY STEP...: and says nothing on stderr.
shows() {
	(become "${@:2}") >out 2>errors || fail "status $?: $(<errors)"
	assert_eq "$1" "$(summary <out)"
	assert_eq "" "$(<errors)"
}

# survives SUMMARY STEP...: the same, with a SIGKILL. The pipe ends once all has been delivered.
survives() {
	local status=0

	# The write that the kill cuts off may be repeated.
	{ (become "${@:2}" kill) | awk '!seen[$0]++' | summary >out; } 2>errors || status=$?
	assert_eq "137 $1" "$status $(<out)" "$(<errors)"
}

test_lines_follow_printf_and_are_out_when_a_wait_returns() {
	shows "a 0-2 b c 3-8 d" printf=a run=3 wait write=b printf=c run=3 run=3 wait write=d
}

test_a_wait_with_nothing_printed_adds_nothing() {
	shows "a 0 b" wait run=0 wait write=a run=1 wait wait write=b
}

test_a_wait_on_one_queue_delivers_while_another_runs() {
	need running
	need queues
	shows "0-1 4-6 a 2-3 b" hold=2 queue=1 run=3 wait write=a release queue=0 wait write=b
}

test_a_running_kernels_lines_need_no_wait() {
	need live
	shows "0-1 a 2-3" hold=2 shell="until grep -q 'item 1' out; do sleep 0.05; done" write=a \
		release wait
}

test_a_flush_delivers_a_running_kernels_lines() {
	need live
	shows "0-99 a 100-199" hold=100 flush write=a release wait
}

test_a_full_ring_holds_the_kernel_up_and_loses_nothing() {
	need waiting
	GPUPRINTF_RING_SIZE=64K shows "0-4999 a" run=2500 run=2500 wait write=a
}

# shellcheck disable=SC2016
FILTER='shell=gpuprintf filter $PPID >/dev/null'

test_a_changed_filter_reaches_the_device() {
	[[ ${GPF_SANITIZER:-} != tsan ]] || skip "a filter is copied with no lock against the kernels"
	shows "0 2" run=1 wait "$FILTER level=error" run=1 wait "$FILTER level=info" run=1 wait
}

test_a_format_can_be_muted_and_let_through_again() {
	[[ ${GPF_SANITIZER:-} != tsan ]] || skip "a filter is copied with no lock against the kernels"
	GPUPRINTF_FILTER='!format=item' shows "2-3 6-7 10-11" run=2 wait \
		"$FILTER !format=other" run=2 wait "$FILTER format=other" run=2 wait \
		"$FILTER 'format=\"it*m %\"'" run=2 wait "$FILTER !format=%d" run=2 wait \
		"$FILTER --clear" run=2 wait
}

test_a_rank_mutes_its_kernels() {
	RANK=2 GPUPRINTF_FILTER=rank=0-1 shows "" run=2 wait
	RANK=2 GPUPRINTF_FILTER='!rank=0-1' shows "0-1" run=2 wait
}

test_exit_waits_for_a_running_kernel() {
	need running
	shows "0-199" hold=100 release_in_exit
}

test_exit_gives_up_on_a_hung_kernel() {
	need live
	shows "0-99" hold=100
}

test_a_child_of_any_fork_exits_and_prints_nothing() {
	need forks
	shows "0-2 a 3-5" run=3 wait "${FORKS[@]}" write=a run=3 wait
}

test_a_child_leaves_a_running_kernel_to_its_parent() {
	need running
	need forks
	shows "0-5 a" hold=3 "${FORKS[@]}" release wait write=a
}

test_a_reset_delivers_and_printing_goes_on() {
	shows "0-2 closed 3-5 closed 6-8" run=3 reset run=3 reset run=3 wait
}

test_a_kill_after_a_wait_loses_nothing() {
	survives "0-999" run=1000 wait
}

test_a_kill_loses_none_of_a_running_kernels_lines() {
	need direct
	survives "0-999" hold=1000
}

# A back end has a flight recorder if its kernels write the ring themselves.
records() {
	need direct
	[[ ${GPF_SANITIZER:-} != tsan ]] || skip "a recorder's writers and readers race by design"
	export GPUPRINTF_FULL=overwrite
}

# shellcheck disable=SC2016
DUMP='shell=gpuprintf dump $PPID >/dev/null'

test_a_recorder_delivers_on_a_flush_a_reset_and_exit_but_not_on_a_wait() {
	records
	shows "a 0-2 b c 3-4" run=3 wait write=a flush write=b run=2 wait write=c
	assert_eq 0-2 "$( (become run=2 reset run=1 wait) | grep -v closed | summary)"
}

# newest TOTAL <SUMMARY: it is a count, and then the rest of that many items.
newest() {
	assert_match "$(cat)" "^gpuprintf: ([0-9]+) calls overwritten by newer ones \\1-$(($1 - 1))${2:+ $2}\$"
}

test_a_recorder_keeps_the_newest_calls_and_counts_the_rest() {
	records
	(GPUPRINTF_RING_SIZE=64K become run=1000 run=1000 wait) | summary | newest 2000
}

test_a_dump_shows_a_hung_kernels_last_calls() {
	records
	{ (GPUPRINTF_RING_SIZE=64K become hold=1000 "$DUMP" write=a kill) || true; } 2>errors | summary | newest 1000 a
	shows "a 0-1 b c 2-3" hold=2 write=a "$DUMP" write=b release wait write=c
}

test_a_kill_delivers_a_recorder() {
	records
	survives "a 0-999" hold=1000 write=a
}

test_a_recorder_is_refused_where_kernels_do_not_write_the_ring() {
	[[ " ${LACKS:-} " == *" direct "* ]] || skip "this back end has one"
	(GPUPRINTF_FULL=overwrite become run=3 wait write=a reset run=1 wait) >out 2>errors
	assert_eq "0-2 a closed 3" "$(summary <out)"
	assert_match "$(<errors)" '^gpuprintf: GPUPRINTF_FULL=overwrite does not work for [^;]*, as [^;]*; [^;]*$'
}
