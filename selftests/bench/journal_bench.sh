#!/bin/bash
# SPDX-License-Identifier: MIT
# Lines a second into a real journald, beside one sd_journal_sendv() for each line; and how long a
# line takes while other users flood.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/../daemon/common.sh"
set -eu -o pipefail
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null' EXIT
TAP_DIR=$(mktemp -d -p /run)
cd "$TAP_DIR"

# rate LINES COMMAND...: lines a second until journald has stored them; the median of three runs.
rate() {
	local start

	for _ in 1 2 3; do
		setup
		start_daemon "${settings[@]}"
		start=${EPOCHREALTIME/./}
		"${@:2}"
		wait_drained
		journalctl --sync
		echo $(($1 * 1000000 / (${EPOCHREALTIME/./} - start)))
		stop_daemon
		assert_eq "$WHOLE" "$(journal | tally line "$1")"
	done >rates
	sort -n rates | sed -n 2p
}

# latency FLOODERS: from another user's gpuprintf() until journald stamps the entry.
latency() {
	local uid floods=()

	setup
	start_daemon {User,Machine}JournalBudget=1T
	for ((uid = 2000; uid < 2000 + $1; uid++)); do
		as $uid client warps 4000000000 flood &
		floods+=($!)
	done
	(as 1001 printer -r 50 quiet 200)
	((!$1)) || kill "${floods[@]}"
	# Each full ring still holds nearly three million lines.
	wait_drained 300
	stop_daemon
	assert_eq "$WHOLE" "$(journal _UID=1001 | tally quiet 200)"
	# An entry's time is its first line's, which waited longest.
	fields '((.__REALTIME_TIMESTAMP | tonumber) - (.GPUPRINTF_TIME | tonumber) / 1000) / 1000' \
		_UID=1001 | sort -g | awk -v n="$1" '{ ms[NR] = $1 } END {
			printf "one line beside %d flooders    median %.1f ms, worst %.1f ms\n",
				n, ms[int(NR / 2)], ms[NR] }'
}

settings=()
peer=$(rate 100000 sendv line 100000)
printf 'sd_journal_sendv, a line each %9d lines/s\n' "$peer"
ours=$(rate 4194304 client warps 4194304 line)
printf 'gpuprintfd, records of a warp %9d lines/s, %dx\n' "$ours" $((ours / peer))
ours=$(rate 4000000 printer line 4000000)
printf 'gpuprintfd, one host thread   %9d lines/s, %dx\n' "$ours" $((ours / peer))
settings=(LinesPerEntry=1)
ours=$(rate 100000 client warps 100000 line)
printf 'gpuprintfd, LinesPerEntry=1   %9d lines/s\n' "$ours"
if [[ ! ${GPF_FAKE_ROOT:-} ]]; then
	latency 0
	latency 1
	latency 8
fi
