# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For benchmarks that time a command beside its peer, and again on a tenth of the work.
# Sourcing this moves the script to a folder of its own.
set -euo pipefail
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

# timed NAME COMMAND...: leaves the output in NAME.out, and the best of RUNS runs in NAME.cost.
timed() {
	local run

	rm -f costs
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		rm -f "$1.out"
		"$GPF_BUILD/selftests/bench/cost" costs "${@:2}" >"$1.out"
	done
	sort -n costs | sed -n 1p >"$1.cost"
}

# heading TITLE
heading() {
	printf '%-44s %9s %9s %7s  %s\n' "$1" ms "peer's" "" "ten times the work: time, memory"
}

# row LABEL PEER: from the costs named tenth, ours and peer.
row() {
	paste {tenth,ours,peer}.cost | awk -v label="$1" -v peer="$2" '{
		printf "%-24s %-19s %9.1f %9.1f %6.1fx  %4.1fx, %4.1fx to %.0f MiB\n",
			label, peer, $3, $5, $5 / $3, $3 / $1, $4 / $2, $4 / 1024
	}'
}
