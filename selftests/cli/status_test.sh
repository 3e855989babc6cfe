#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf status, filter and doctor without the module. guest/cli_test has them with it.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=socket
OTHER=(setpriv --reuid 4242 --regid 4242 --clear-groups)

setup() {
	rm -f /run/gpuprintf/socket
}

# start STEP...: a printer that is waiting for "go", and then takes the steps. Sets pid.
start() {
	rm -f ready
	"$PRINTER" flood=3 flush touch=ready await=go "$@" >out &
	pid=$!
	wait_for test -e ready
}

need_other_user() {
	need_root
	"${OTHER[@]}" test -x "$PRINTER" || skip "other users cannot read the build"
	chmod 777 .
}

test_status_lists_a_private_ring() {
	GPUPRINTF_RING_SIZE=2M SLURM_JOB_ID=$'j\e' RANK=5 start
	assert_eq '["printer","private","host",2097152,3,0,0,0,"j\\x1b",5]' \
		"$(ring "$pid" '[.command, .mode, .api, .size, .calls, .rate, .used, .dropped, .job, .rank]')"
	assert_match "$(gpuprintf status | grep "^ *$pid ")" \
		" root +private +idle +2M host +- +0% +3 +0 +0.0s +0 printer$"
}

test_status_lists_the_daemons_ring_once() {
	start_daemon
	start
	wait_for ring_is "$pid" '.journal_lines >= 3'
	assert_eq '"socket"' "$(ring "$pid" .mode)"
}

test_status_shows_a_full_ring_and_its_waits() {
	mkfifo pipe
	exec 7<>pipe
	"$PRINTER" kernel=1000000 wait >pipe 7<&- &
	wait_for ring_is $! '.state == "full" and .used > 0.99 * .size and .waited > 0 and .rate == 0'
}

test_status_shows_rate_and_drops() {
	GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K nice "$PRINTER" flood=100000000000 >/dev/null &
	wait_for ring_is $! '.rate > 0 and .dropped > 0'
}

test_users_see_their_own_rings_and_root_all() {
	local mode theirs

	need_other_user
	start_daemon
	for mode in socket private; do
		GPUPRINTF_MODE=$mode start
		GPUPRINTF_MODE=$mode "${OTHER[@]}" "$PRINTER" line=a touch="$mode" await=go >/dev/null &
		theirs=$!
		wait_for test -e "$mode"
		assert_eq "[4242,\"$mode\"]" "$(ring "$theirs" '[.uid, .mode]')"
		"${OTHER[@]}" "$GPF_BUILD/bin/gpuprintf" status --json | jq .pid >seen
		grep -qx "$theirs" seen
		assert_fails grep -qx "$pid" seen
	done
}

test_filter_changes_a_running_process() {
	GPUPRINTF_FILTER=level=info start sleep=100 levels=a flush touch=half await=again sleep=100 levels=b
	assert_eq "printer[$pid]: level=info" "$(gpuprintf filter "$pid")"
	assert_eq "printer[$pid]: level=error first=9" "$(gpuprintf filter "$pid" level=error first=9)"
	touch go
	wait_for test -e half
	assert_eq "printer[$pid]: no filter" "$(gpuprintf filter --clear --pid "$pid")"
	touch again
	wait "$pid"
	assert_eq "error a debug b info b warn b error b" "$(tail -n +4 out | xargs)"
}

test_filter_reaches_the_processes_below_a_launcher() {
	# shellcheck disable=SC2016
	gpuprintf run sh -c 'for i in 1 2; do "$0" line= touch=$i await=go sleep=100 levels=x & done; wait' \
		"$PRINTER" >out &
	wait_for test -e 1 -a -e 2
	assert_eq 2 "$(gpuprintf filter $! level=error | wc -l)"
	touch go
	wait $!
	assert_eq "error x error x" "$(xargs <out)"
}

test_filter_marks_the_fault_and_changes_nothing() {
	GPUPRINTF_FILTER=first=7 start
	refuses $'column 19: expected a number\n  file=é.cu,thread=x\n                   ^' \
		gpuprintf filter "$pid" file=é.cu,thread=x
	refuses "longer than 1024" gpuprintf filter "$pid" "$(printf 'first=1,%.0s' {1..200})"
	refuses '"level=warn" is not a process id' gpuprintf filter level=warn
	assert_eq "printer[$pid]: first=7" "$(gpuprintf filter "$pid")"
}

test_filter_says_why_it_cannot_act() {
	sleep 60 &
	exits 1 gpuprintf filter $! first=1 2>err
	assert_contains "$(<err)" "has not printed yet; try again"
	exits 1 gpuprintf filter 2147483647 2>err
	assert_contains "$(<err)" "No such process"
}

test_filter_refuses_another_users_process() {
	need_other_user
	start
	exits 1 "${OTHER[@]}" "$GPF_BUILD/bin/gpuprintf" filter "$pid" first=1 2>err
	assert_contains "$(<err)" "another user's"
	assert_eq "printer[$pid]: no filter" "$(gpuprintf filter "$pid")"
}

test_doctor_follows_a_line_into_the_journal() {
	start_daemon
	GPUPRINTF_OUTPUT=stderr GPUPRINTF_FILTER=level=error gpuprintf doctor --no-gpu >report
	reports "ok mode socket, as GPUPRINTF_MODE says so" "ok host a line arrived" \
		"ok journal the line arrived"
	assert_contains "$(journal)" "a test line from gpuprintf doctor"
	assert_match "$(<report)" "GPUPRINTF_OUTPUT keeps .*GPUPRINTF_FILTER hides"
	assert_eq 'All is well; the rows marked "--" are notes, not failures.' "$(tail -n 1 report)"
}

test_doctor_explains_private_mode_and_tries_each_runtime() {
	[[ ! -e /dev/gpuprintf ]] || skip "the module is loaded"
	no_sanitizer "PoCL leaks"
	GPUPRINTF_MODE='' XDG_CACHE_HOME=$PWD gpuprintf doctor >report
	reports "-- daemon nothing listens" "-> to log to the journal: sudo systemctl" \
		"ok mode private, as the module is not loaded and gpuprintfd is not running"
	grep -q '^ok *opencl .*: a line arrived' report
	have_gpu || reports "-- cuda"
}

test_doctor_is_not_misled_by_a_flight_recorder() {
	no_sanitizer "PoCL leaks"
	GPUPRINTF_FULL=overwrite XDG_CACHE_HOME=$PWD gpuprintf doctor >report
	reports "-- settings GPUPRINTF_FULL holds your lines back"
	grep -q '^ok *opencl .*: a line arrived' report
}

test_doctor_lists_hips_gpus() {
	no_sanitizer "PoCL leaks"
	need_hip
	RIG=gfx942,gfx1100 on_hip env XDG_CACHE_HOME="$PWD" gpuprintf doctor >report
	reports "ok hip sim0: the runtime suits" "ok hip sim1: the runtime suits"
}

test_doctor_fails_on_a_bad_setting_or_a_broken_install() {
	GPUPRINTF_FULL=never exits 1 gpuprintf doctor --no-gpu >report 2>&1
	reports '"never"' "FAIL settings"
	assert_lacks "$(<report)" "All is well"
	cp -a "$GPF_BUILD"/{bin,lib} .
	rm lib/gpuprintf/gpuprintf-guard
	exits 1 bin/gpuprintf doctor --no-gpu >report
	reports "ok host a line arrived" "FAIL guardian" "gpuprintf-guard: No such file" \
		"last lines would not survive a kill" "-> install gpuprintf again"
	rm lib/gpuprintf/gpuprintf-probe
	exits 1 bin/gpuprintf doctor --no-gpu >report
	reports "FAIL host no line arrived" "gpuprintf-probe: No such file"
}

test_doctor_notices_a_printf_that_is_not_captured() {
	no_sanitizer "PoCL leaks"
	cp -a "$GPF_BUILD"/{bin,lib} .
	rm lib/gpuprintf/libgpuprintf-opencl.so
	XDG_CACHE_HOME=$PWD exits 1 bin/gpuprintf doctor >report
	reports "FAIL opencl" "its printf was not captured"
}

tap_main
