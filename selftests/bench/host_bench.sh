#!/bin/bash
# SPDX-License-Identifier: MIT
# Host calls beside glibc's printf, and the local reader on records like a GPU's. No GPU is used.
set -euo pipefail
. "$(dirname "$0")/../lib/env.sh"

export GPUPRINTF_OUTPUT=stdout
speed=$GPF_BUILD/selftests/core/speed
runs=${RUNS:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

median() {
	sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# measure TEST COUNT [RUNS]: the median in ms. Each run's lines must equal those in "expected".
measure() {
	for ((run = 0; run < ${3:-$runs}; run++)); do
		rm -f lines
		{ "$speed" "$1" "$2" </dev/null >lines; } 2>&1
		cmp lines expected >&2 || exit
	done | median
}

# expect TEST COUNT
expect() {
	"$speed" "$1" "$2" </dev/null >expected 2>/dev/null
}

# row LABEL MS [PRINTF_MS]
row() {
	awk -v label="$1" -v ours="$2" -v peer="${3:-}" 'BEGIN {
		printf "%-62s %9.3f ms", label, ours
		if (peer)
			printf "   printf %7.1f ms   %4.2fx", peer, peer / ours
		print ""
	}'
}

# versus LABEL OURS PEER COUNT
versus() {
	local ours peer

	expect "$3" "$4"
	ours=$(measure "$2" "$4")
	peer=$(measure "$3" "$4")
	row "$1" "$ours" "$peer"
}

# alone LABEL TEST COUNT [RUNS]
alone() {
	local ours

	expect native "$3"
	ours=$(measure "${@:2}")
	row "$1" "$ours"
}

# host_calls LABEL PEER KIND COUNT: the two take turns, so that a change of load hits both.
host_calls() {
	local way

	rm -f ./*.ms
	for ((run = 0; run < runs; run++)); do
		for way in "$2" gpuprintf; do
			rm -f lines
			"$GPF_BUILD/selftests/core/calls" "$way" "$3" "$4" >>lines 2>>"$way.ms"
			[[ $way == gpuprintf ]] || mv lines expected
		done
		cmp lines expected
	done
	row "$1" "$(median <gpuprintf.ms)" "$(median <"$2.ms")"
}

echo "Medians of $runs runs, to a file on $(stat -fc %T .), with $(nproc) CPUs"
for kind in three integer plain string run-time; do
	host_calls "1,000,000 \"$kind\" lines to stdout, against printf, fflush" flushed $kind 1000000
done
for kind in three integer; do
	GPUPRINTF_OUTPUT=file:lines host_calls "10,000,000 \"$kind\" lines to file:" printf $kind 10000000
done
versus "1,048,576 lines from 32-lane records" warps native 1048576
alone "Launch, print one warp's lines and wait" rounds 64000
alone "Commit to a pipe while output flows, median" flowing 32000 1
alone "Commit to a pipe after 250 ms of silence, median" after-silence 480 1
alone "A 32 MiB ring and its reader, from nothing" set-up 0

mkfifo hold
"$speed" warps 2097152 <hold >lines 2>figure &
exec 3>hold
wait_for test -s figure
awk '/^RssAnon/ { printf "%-62s %9.1f MiB\n", "The program beside the ring, after a full one", $2 / 1024 }' \
	"/proc/$!/status"
exec 3>&-
wait
