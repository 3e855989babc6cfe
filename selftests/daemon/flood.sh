# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Floods that run while a test breaks something. For native and guest tests, which each supply
# journal() and have this folder's programs on their PATH.

WHOLE="missing=0 reported=0 repeated=0 late=0 wrong=0"
declare -gA flooders

# start_flood TAG RATE: prints to TAG.out and the journal, as the environment says.
start_flood() {
	printer -r "$2" "$1" 4000000000 >"$1.out" 3>"$1.count" &
	flooders[$1]=$!
}

# The lines that the daemon now running has sent for this flood.
flood_sent() {
	client status | sed -n "s/.* pid=${flooders[$1]} .* lines=\([0-9]*\).*/\1/p" | grep .
}

flood_is_past() {
	(($(flood_sent "$1" 2>/dev/null || echo 0) > $2))
}

# Waits until more of each flood has reached the journal.
wait_flowing() {
	local tag

	for tag in "${!flooders[@]}"; do
		wait_for -t 60 flood_is_past "$tag" "$(flood_sent "$tag" 2>/dev/null || echo 0)"
	done
}

stop_floods() {
	local pid

	kill "${flooders[@]}"
	for pid in "${flooders[@]}"; do
		wait "$pid"
	done
}

# flood_tally TAG [MATCH]...: how the journal differs from what a stopped flood printed.
flood_tally() {
	journal GPUPRINTF_PID="${flooders[$1]}" "${@:2}" | tally "$1" "$(<"$1.count")"
}

assert_stdout_whole() {
	assert_eq "$WHOLE" "$(tally "$1" "$(<"$1.count")" <"$1.out")" "stdout of $1"
}

# assert_tally TALLY MAX_REPEATED: nothing is missing, late or wrong.
assert_tally() {
	assert_match "$1" '^missing=0 reported=0 repeated=([0-9]+) late=0 wrong=0$'
	((BASH_REMATCH[1] <= $2)) || fail "more than $2 lines repeated: $1"
}

# Some lines are missing, and the journal says exactly how many.
assert_loss_reported() {
	assert_match "$1" '^missing=([1-9][0-9]*) reported=([0-9]+) repeated=0 late=0 wrong=0$'
	assert_eq "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" "lines reported missing"
}
