#!/bin/bash
# SPDX-License-Identifier: MIT
# Many rings at once, in one process and in many. Ten times the work is ten times the rings.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/../daemon/common.sh"
. "$GPF_SRC/selftests/bench/scale.sh"
ulimit -n "$(ulimit -Hn)"
export LC_ALL=C
rings=$GPF_BUILD/selftests/bench/rings

# has_all COUNT LINES: rings deliver in any order.
has_all() {
	cmp <(sort) <("$rings" printf "$@" | sort)
}

# to_stdout COUNT LINES: small rings, or the time would be that of touching new memory.
to_stdout() {
	local -x GPUPRINTF_MODE=private GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=1M

	timed peer "$rings" printf "$@"
	timed tenth "$rings" devices $(($1 / 10)) "$2"
	has_all $(($1 / 10)) "$2" <tenth.out
	timed ours "$rings" devices "$@"
	has_all "$@" <ours.out
	row "$1 of 1 MiB, stdout" "printf, $(($1 * $2))"
}

# stored NAME COMMAND...: the time until journald has it all, and the daemon's own peak.
stored() {
	local start

	setup
	start_daemon {User,Machine}JournalBudget=1T
	start=${EPOCHREALTIME/./}
	"${@:2}"
	wait_drained
	journalctl --sync
	awk -v us=$((${EPOCHREALTIME/./} - start)) '/^VmHWM/ { print us / 1000, $2 }' \
		"/proc/$GPF_DAEMON_PID/status" >"$1.cost"
	stop_daemon
}

# to_journal devices|processes COUNT LINES: the peer has sent as many lines in all.
to_journal() {
	stored tenth "$rings" "$1" $(($2 / 10)) "$3"
	journal | has_all $(($2 / 10)) "$3"
	stored ours "$rings" "$@"
	journal | has_all "$2" "$3"
	row "$2 $1, journal" "sendv, $(($2 * $3))"
}

heading "Rings                    Peer, lines"
to_stdout 80 50000
to_stdout 500 1000
stored peer sendv line 800000
to_journal devices 80 10000
to_journal processes 80 10000
to_journal processes 800 1000
