# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A gpuprintfd in socket mode, for a script that has a journald of its own (need_journald). It
# listens at the usual path, in that script's private /run.

# start_daemon [SETTING=VALUE]...: sets GPF_DAEMON_PID. Its messages go to $GPF_DAEMON_LOG.
start_daemon() {
	local options=(--config /run/gpuprintfd.conf)

	[[ ! ${GPF_FAKE_ROOT:-} ]] || options+=(--user root)
	printf '%s\n' "$@" >/run/gpuprintfd.conf
	rm -f /run/gpuprintf/socket
	GPF_DAEMON_LOG=/run/gpuprintfd.log
	gpuprintfd "${options[@]}" 2>"$GPF_DAEMON_LOG" &
	GPF_DAEMON_PID=$!
	wait_for daemon_listens_or_died
	kill -0 "$GPF_DAEMON_PID" || { cat "$GPF_DAEMON_LOG" >&2 && return 1; }
}

daemon_listens_or_died() {
	# Only a listening socket has the flag 00010000.
	[[ ! -e /proc/$GPF_DAEMON_PID ]] ||
		{ [[ -S /run/gpuprintf/socket ]] && grep -q ' 00010000 .*/gpuprintf/socket$' /proc/net/unix; }
}

stop_daemon() {
	kill "$GPF_DAEMON_PID"
	wait "$GPF_DAEMON_PID"
}

# Waits until the daemon has finished with every ring: none is on its way, and it holds no memfd.
wait_drained() {
	wait_for -t "${1:-60}" daemon_holds_no_ring
}

daemon_holds_no_ring() {
	# States 02 and 03: a connection that is waiting to be accepted, or has been.
	! grep -q ' 00000000 0005 0[23] .*/gpuprintf/socket$' /proc/net/unix || return 1
	[[ ! $(find "/proc/$GPF_DAEMON_PID/fd" -lname '/memfd:*' -print -quit 2>/dev/null) ]]
}

# journal [OPTION | MATCH]...: the text of the daemon's entries, a line each.
journal() {
	journalctl --sync
	journalctl -q --all -o cat GPUPRINTF_FORMAT=1 "$@"
}
