#!/bin/bash
# SPDX-License-Identifier: MIT
# Explores every interleaving of the protocol's models, and of each with a fault put in.
. "$(dirname "$0")/../lib/tap.sh"

no_sanitizer "the verifier is generated code"

# explore MODEL FAULT
explore() {
	FAULT=$2 "$GPF_BUILD/selftests/model/$1" -n -m100000 -w22 >report
	assert_lacks "$(<report)" "search depth too small"
	assert_lacks "$(<report)" "out of memory"
}

holds() {
	explore "$1" 0
	assert_contains "$(<report)" "errors: 0"
	assert_lacks "$(<report)" "Search not completed"
	grep 'states, stored' report
}

catches_every_fault() {
	local name number

	sed -n 's/^#define FAULT_//p' "$GPF_SRC/selftests/model/$1.pml" >faults
	[[ -s faults ]]
	while read -r name number; do
		explore "$1" "$number"
		echo "$name: $(grep -m 1 -E 'assertion violated|invalid end state \(' report || echo none)"
		assert_contains "$(<report)" "errors: 1"
	done <faults
}

test_no_record_is_torn_lost_or_repeated_and_nothing_deadlocks() {
	holds ring
}

test_no_wake_up_is_lost_and_an_idle_ring_parks() {
	holds wake
}

test_a_kill_loses_nothing_and_repeats_at_most_one_write() {
	holds guardian
}

test_a_recorder_delivers_nothing_torn_and_counts_the_rest() {
	holds recorder
}

test_the_recorder_fails_without_any_one_safeguard() {
	catches_every_fault recorder
}

test_the_ring_fails_without_any_one_safeguard() {
	catches_every_fault ring
}

test_waking_fails_without_any_one_safeguard() {
	catches_every_fault wake
}

test_the_take_over_fails_without_any_one_safeguard() {
	catches_every_fault guardian
}

tap_main
