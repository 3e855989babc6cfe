# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the daemon's native tests: each has an empty journal, and programs that any user can run.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"
# shellcheck source=selftests/lib/daemon.sh
. "$GPF_SRC/selftests/lib/daemon.sh"
# shellcheck source=selftests/daemon/flood.sh
. "$GPF_SRC/selftests/daemon/flood.sh"
need_journald

# The build may be in a folder that only its owner can enter.
mkdir -p /run/build
mount --bind "$GPF_BUILD" /run/build
PATH=/run/build/selftests/daemon:$PATH
export GPUPRINTF_MODE=socket GPUPRINTF_OUTPUT=journal
unset GPUPRINTF_SOCKET

setup() {
	kill -CONT "$GPF_JOURNALD_PID"
	journalctl --rotate
	rm -f "$GPF_JOURNAL"/*/*@*
}

# as UID COMMAND...: replaces the shell, so that "as ... &" leaves the command's pid in $!.
as() {
	exec setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

# fields FILTER [MATCH]...: jq's FILTER of each entry.
fields() {
	journal -o json "${@:2}" | jq -r "$1"
}

journal_has() {
	journal | grep -F -- "$1" >/dev/null
}

# hold COMMAND...: starts a client that keeps what it takes, and waits until it has it.
hold() {
	rm -f held
	"$@" >held &
	wait_for grep -qs ready held
}

worker_pid() {
	pgrep -P "$GPF_DAEMON_PID" "$@"
}

has_no_worker() {
	! worker_pid >/dev/null
}

# How often the threads of the daemon and its one worker have slept or been preempted.
wakeups() {
	awk '/ctxt_switches/ { sum += $2 } END { print sum }' \
		/proc/{"$GPF_DAEMON_PID","$(worker_pid)"}/task/*/status
}
