#!/bin/bash
# SPDX-License-Identifier: MIT
# The routes to a ring, what the layer adds to submissions, and the loss of a device.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/ring.sh
. "$GPF_SRC/selftests/vulkan/ring.sh"

export GPUPRINTF_MODE=private

setup() {
	numbers_shader
}

# takes_route WORDS SEEN: a driver in that disguise prints every line, and sees those choices.
takes_route() {
	disguise "$1"
	captured "$NUMBERS" run=4 wait submit2 submit wait quit >out
	assert_numbers 256 out 2
	assert_eq "$2" "$(xargs <seen)"
}

test_shaders_write_the_rings_own_pages() {
	takes_route plain pages
}

test_a_dma_buf_needs_the_module() {
	need_lavapipe
	takes_route dma-buf pages
}

# The same, with module.c in the module's place.
takes_route_with_module() {
	need_lavapipe
	GPUPRINTF_MODE=module LD_PRELOAD=$GPF_BUILD/selftests/vulkan/module.so takes_route "$@"
}

test_the_modules_dma_buf_comes_first() {
	takes_route_with_module dma-buf dma-buf
}

test_a_refused_dma_buf_gives_way_to_the_modules_pages() {
	takes_route_with_module dma-buf,picky "no-dma-buf pages"
}

test_the_relay_comes_after_the_modules_pages_and_a_memfd() {
	takes_route_with_module dma-buf,picky,no-pages "no-dma-buf no-pages no-pages"
}

test_a_driver_that_refuses_the_pages_is_relayed() {
	each_driver takes_route no-pages no-pages
}

test_amd_gets_memory_past_its_cache_and_a_barrier_in_each_batch() {
	need_lavapipe
	takes_route amd "uncached uncached barrier barrier"
}

above_validation() {
	VK_INSTANCE_LAYERS=VK_LAYER_GPUPRINTF_disguise:$VK_INSTANCE_LAYERS "$@"
}

test_what_the_layer_adds_to_submissions_is_valid() {
	need_lavapipe
	disguise amd
	VK_LAYER_PATH+=:$VULKAN_TOOLS/layers
	validated above_validation captured with=waits "$NUMBERS" run=1 submit=3 wait by=fence rounds=2 by=semaphore \
		rounds=2 submit2 rounds=2 >out
	assert_numbers 64 out 10
	assert_eq 10 "$(grep -c barrier seen)"
}

# Each marker has the count of lines that came before it.
test_relayed_lines_are_out_when_any_wait_returns() {
	local kinds=(queue device fence fence-status semaphore semaphore-value event query)
	local kind steps=() expected=()

	disguise no-pages
	for kind in "${kinds[@]}"; do
		steps+=("by=$kind" run=32 wait "say=$kind")
		expected+=("2048 $kind")
	done
	captured with=waits "$NUMBERS" "${steps[@]}" quit >out
	assert_eq "${expected[*]}" "$(awk '/^[0-9]/ { n++; next } { print n, $0; n = 0 }' out | xargs)"
}

# On a driver whose shaders cannot wait, where submissions wait for earlier ones if they can.
test_work_may_be_submitted_before_what_it_waits_for() {
	[[ $DRIVER == gpu ]] || disguise amd
	(layered "$GPF_BUILD/selftests/vulkan/blocked" semaphore numbers.comp.spv) >out
	assert_eq "signalling" "$(head -n 1 out)"
	assert_numbers 64 <(tail -n +2 out) 100
}

# The layer cannot see that such work is blocked, so it waits for a while and then gives up.
test_work_may_be_submitted_behind_work_that_waits_for_an_event() {
	need_lavapipe
	disguise intel
	(GPUPRINTF_RING_SIZE=1M layered timeout 20 "$GPF_BUILD/selftests/vulkan/blocked" event numbers.comp.spv) >out
	assert_numbers 1024 <(sed '/signalling/,$d' out)
	assert_numbers 64 <(sed '1,/signalling/d' out) 100
}

# The driver is loaded anew, and its exit handlers would free the compiler that the work needs.
test_an_exit_waits_for_work_on_a_second_instance() {
	need_lavapipe
	use_driver debian
	for _ in 1 2 3; do
		captured "$NUMBERS" run=4 wait close "$NUMBERS" run=4 exit >out
		assert_numbers 256 out 2
	done
}

# Work overlaps even in one queue, so what has ended may lie behind a record of what has not.
test_a_wait_delivers_from_behind_an_unfinished_record() {
	need_lavapipe
	disguise stuck
	with_warnings "$NUMBERS" run=2 wait submit wait say=waited quit >out
	assert_numbers 128 <(head -n 256 out) 2
	assert_eq waited "$(sed -n 257p out)"
}

# loses_device WORDS STEP...: the second run's records lie behind one that is never finished.
loses_device() {
	local status=0

	need_lavapipe
	disguise "$1"
	GPUPRINTF_OUTPUT=stdout,json:lines.json with_warnings "$NUMBERS" "${@:2}" >out 2>&1 || status=$?
	assert_eq 1 "$status"
	assert_numbers 128 <(head -n 256 out) 2
	assert_eq "vkrun: error -4 from a wait" "$(sed -n 257p out)"
	assert_match "$(sed -n 257p lines.json | jq -r '[.api, .gpu // "cpu", .event, .message] | join(" ")')" \
		'^vulkan cpu fault VK_ERROR_DEVICE_LOST: '
	assert_eq 1 "$(grep -c DEVICE_LOST lines.json)"
	assert_lacks "$(<lines.json)" '"gpu":'
}

test_a_lost_devices_lines_come_before_the_error_does() {
	loses_device stuck,lost run=2 wait submit wait
}

test_a_lost_devices_lines_are_relayed() {
	loses_device stuck,lost,no-pages by=fence run=2 wait submit wait
}

test_a_lost_device_dumps_a_recorder() {
	need_lavapipe
	disguise stuck,lost
	GPUPRINTF_FULL=overwrite assert_fails with_warnings "$NUMBERS" run=2 wait submit wait >out 2>&1
	assert_numbers 128 <(grep -x '[0-9]*' out) 2
	assert_eq "vkrun: error -4 from a wait" "$(tail -n 1 out)"
}

sanitize_only the_relay_comes_after_the_modules_pages_and_a_memfd a_lost_devices_lines_are_relayed \
	amd_gets_memory_past_its_cache_and_a_barrier_in_each_batch
tap_main
