#!/bin/bash
# SPDX-License-Identifier: MIT
# Two nodes, each with its own journald and gpuprintfd, ship their lines to a collector with
# systemd's own programs, on the loopback of a private network namespace.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/daemon.sh"

# Enough that most lines travel in shared entries.
LINES=20000
PORT=19532

# What one node does: node NAME RANK COLLECTOR
if [[ ${1:-} == node ]]; then
	set -e
	start_daemon
	SLURM_JOB_ID=77 SLURM_PROCID=$3 GPUPRINTF_OUTPUT=journal \
		"$GPF_BUILD/selftests/install/count" "$2" "$LINES"
	wait_drained
	stop_daemon
	journalctl --sync
	exec /lib/systemd/systemd-journal-upload --url="http://$4:$PORT" --follow=no
fi

[[ -x /lib/systemd/systemd-journal-remote ]] || skip "needs systemd-journal-remote"
need_journald

fleet=$(mktemp -d)

run_node() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --uts sh -c 'hostname "$0" && exec "$@"' "$1" \
		"$GPF_SRC/selftests/lib/with-journald" bash "$0" node "$@"
}

lines_of() {
	seq -f "$1 %.0f" "$LINES"
}

# collected FIELD [OPTION]...
collected() {
	gpuprintf log --directory "$fleet" --json "${@:2}" | jq -r "$1"
}

test_both_nodes_reach_the_collector() {
	ip link set lo up
	/lib/systemd/systemd-journal-remote --listen-http="$PORT" --split-mode=host -o "$fleet" &
	wait_for listening
	run_node node-b 1 127.0.0.1
	run_node node-a 0 127.0.0.1
	kill $!
	wait $!
	for node in node-a node-b; do
		journalctl -D "$fleet" -qao cat GPUPRINTF_JOB=77 _HOSTNAME="$node" |
			cmp - <(lines_of "$node")
	done
}

listening() {
	[[ $(ss -Hltn "sport = $PORT") ]]
}

# runs [OPTION]...: how many lines come from each node in turn.
runs() {
	collected '"\(.host) \(.rank)"' --job 77 "$@" | uniq -c | xargs
}

test_log_merges_them_by_host_and_rank() {
	assert_eq "$LINES node-b 1 $LINES node-a 0" "$(runs)"
	assert_eq "$LINES node-a 0 $LINES node-b 1" "$(runs --sort rank)"
	collected .message --rank 1 | cmp - <(lines_of node-b)
}

tap_main
