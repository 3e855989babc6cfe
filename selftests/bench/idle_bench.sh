#!/bin/bash
# SPDX-License-Identifier: MIT
# Wake-ups while 100 programs hold rings and print nothing. It counts and does not time, so it can
# run in the guest, where the module is.
if [[ ! ${GPF_GUEST:-} ]]; then
	. "$(dirname "$0")/../lib/env.sh"
	"$GPF_SRC/scripts/install-packages" guest || exit
	exec "$GPF_SRC/scripts/guest/run" bash selftests/bench/idle_bench.sh
fi
. "$(dirname "$0")/../lib/guest.sh"
set -eu -o pipefail
TAP_DIR=$(mktemp -d)
cd "$TAP_DIR"

RINGS=100
LISTING=/sys/kernel/debug/gpuprintf/rings

# switches PID...: of all their threads
switches() {
	local pid

	for pid; do
		cat "/proc/$pid"/task/*/status
	done | awk '/ctxt_switches/ { sum += $2 } END { print sum }'
}

sample() {
	echo "$(switches "${programs[@]}") $(switches "${guardians[@]}") $(switches "${daemon[@]}")" \
		"$(awk 'NR > 1 { sum += $8 + $9 } END { print sum }' $LISTING)"
}

# measure MODE
measure() {
	local i before after parts=(programs guardians "daemon and worker" module)

	guest_reset
	load_module
	start_daemon
	programs=()
	for ((i = 1; i <= RINGS; i++)); do
		# With a file among its outputs, a program has all the library's threads and a guardian.
		GPUPRINTF_MODE=$1 GPUPRINTF_OUTPUT=stdout,journal,file:$1.log \
			"$GPF_BUILD/selftests/core/printer" line=idle sleep=1000000 >>"$1" &
		programs+=($!)
		wait_for has_lines $i "$1"
	done
	wait_for eval "[[ \$(journal | grep -cx idle) == $RINGS ]]"
	[[ $1 != module ]] || assert_eq $RINGS "$(grep -c ' alive ' $LISTING)"
	mapfile -t guardians < <(pgrep -x gpuprintf-guard)
	mapfile -t daemon </sys/fs/cgroup/system.slice/gpuprintfd.service/cgroup.procs
	assert_eq "$RINGS 2" "${#guardians[@]} ${#daemon[@]}"
	# The monitor thread stays awake for a second after the last work.
	sleep 5
	read -ra before <<<"$(sample)"
	sleep 10
	read -ra after <<<"$(sample)"
	echo "wake-ups in 10 s, $RINGS idle rings in $1 mode"
	for i in "${!parts[@]}"; do
		printf '  %-18s %d\n' "${parts[i]}" $((after[i] - before[i]))
	done
	kill "${programs[@]}"
	wait
}

measure module
measure socket
