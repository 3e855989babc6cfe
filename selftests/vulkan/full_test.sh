#!/bin/bash
# SPDX-License-Identifier: MIT
# How long each kind of driver lets a shader wait for room, and how submissions are held back.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/ring.sh
. "$GPF_SRC/selftests/vulkan/ring.sh"

export GPUPRINTF_RING_SIZE=64K
# Far more than that ring, the reader's buffers and a pipe hold together.
FLOOD_GROUPS=8192
FLOOD=$((64 * FLOOD_GROUPS))

setup() {
	numbers_shader
}

# As the shader ends, "ended" appears in the file "errors".
flood() {
	with_warnings "$NUMBERS" push=$FLOOD run=$FLOOD_GROUPS until=0 time=ended wait "$@" 2>errors
}

# Nothing reads the lines until the shader has ended. The count must be out when the wait returns.
drops_and_counts() {
	local dropped

	: >errors
	flood quit | { wait_for grep -q ended errors && cat; } >out
	dropped=$(cat out errors | awk '/^gpuprintf: [0-9]+ calls? dropped/ { n += $2 } END { print n + 0 }')
	((dropped)) || fail "nothing was dropped"
	assert_eq $FLOOD $(($(grep -x '[0-9]*' out | sort -u | wc -l) + dropped))
}

test_lavapipe_waits_for_longer_than_a_watchdog_would_allow() {
	need_lavapipe
	flood | { read -r first && sleep 1.5 && echo "$first" && cat; } >out
	assert_numbers $FLOOD out
}

test_nvidia_stops_waiting_before_its_watchdog_fires() {
	[[ $DRIVER == gpu ]] || disguise nvidia
	drops_and_counts
}

test_an_untried_driver_drops_and_counts() {
	need_lavapipe
	disguise amd
	drops_and_counts
}

# The record fits in one slot only without a seal. A wrong seal would lose its line.
test_an_untried_driver_seals_its_records() {
	local steps=(pipeline=wide.comp.spv run run wait)

	need_lavapipe
	shader wide.comp <<<'void main() { debugPrintfEXT("%v4u %v4u %v4u %v3u", uvec4(1), uvec4(2), uvec4(3), uvec3(4)); }'
	as_json run.json captured "${steps[@]}"
	assert_eq "0 1" "$(jq .position run.json | xargs)"
	disguise intel
	as_json run.json captured "${steps[@]}"
	assert_eq "0 2" "$(jq .position run.json | xargs)"
	captured "$NUMBERS" run=10 wait >out
	assert_numbers 640 out
}

# Each submission takes a few per cent of the ring, and none is waited for.
holds_submissions_back() {
	captured "$NUMBERS" record=2 submit=1000 wait | { read -r first && sleep 0.3 && echo "$first" && cat; } >out
	assert_numbers 128 out 1000
}

test_a_stream_of_submissions_loses_nothing_on_an_old_lavapipe() {
	need_lavapipe
	use_driver debian
	holds_submissions_back
}

test_a_stream_of_submissions_loses_nothing_through_the_relay() {
	if [[ $DRIVER == gpu ]]; then disguise no-pages; else disguise amd; fi
	holds_submissions_back
}

sanitize_only a_stream_of_submissions_loses_nothing_through_the_relay
tap_main
