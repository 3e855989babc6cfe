#!/bin/bash
# SPDX-License-Identifier: MIT
# What daemon/stalls and daemon/stopped cannot show without the module or systemd.
. "$(dirname "$0")/../lib/guest.sh"

HOST=$GPF_BUILD/selftests/core/printer
export GPUPRINTF_RING_SIZE=64K

# is_counted PID CALLS: the journal has that many, as lines or in its counts
is_counted() {
	[[ $(journal GPUPRINTF_PID="$1" |
		awk '/^thread/ { n++ } /^gpuprintf: / { n += $2 } END { print n }') == "$2" ]]
}

test_a_ring_waits_at_the_socket_of_a_stopped_service() {
	start_daemon
	GPUPRINTF_MODE=socket "$HOST" flood=1 touch=ready await=go flood=300 >out &
	wait_for is_counted $! 1
	systemctl stop gpuprintfd.service 2>/dev/null
	touch go
	wait $!
	wait_for is_counted $! 301
}

test_a_holder_does_not_delay_its_unit_s_stop_and_leaves_its_notice() {
	local start

	start_daemon
	stop_daemon
	start=$SECONDS
	systemd-run -q --wait -u held -E GPUPRINTF_MODE=socket -p StandardOutput=null "$HOST" flood=300
	# It would hold the ring for 60 s.
	((SECONDS - start < 30))
	assert_fails pgrep -x gpuprintf-hold
	wait_for eval "journalctl -qt gpuprintf | grep 'not taken: 300;' >/dev/null"
}

test_the_module_s_ring_stops_no_program_while_journald_is_stalled() {
	load_module
	start_daemon
	pkill -STOP -x systemd-journal
	defer pkill -CONT -x systemd-journal
	"$HOST" door flood=20000 kernel=20000 wait touch=ended await=go >/dev/null 2>err &
	# Less than the limit for a program that asked for gpuprintf
	wait_for -t 20 test -e ended
	grep -q /dev/gpuprintf /proc/$!/maps
	touch go
	wait $!
	assert_eq "" "$(<err)"
	pkill -CONT -x systemd-journal
	wait_for is_counted $! 40000
	assert_contains "$(journal GPUPRINTF_PID=$! -p 4)" missed
}

tap_main
