#!/bin/bash
# SPDX-License-Identifier: MIT
# The other Vulkan tests again, on a real GPU.
# timeout: 600
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"

have_vulkan_gpu || skip "needs a GPU that has Vulkan"

on_gpu() {
	VULKAN_ON=gpu GPF_ONLY=. "$GPF_SRC/selftests/vulkan/$1_test.sh"
}

test_stages() {
	on_gpu stages
}

test_shaders() {
	on_gpu shaders
}

test_filters() {
	on_gpu filter
}

test_ring() {
	on_gpu ring
}

test_a_full_ring() {
	on_gpu full
}

test_memory() {
	on_gpu memory
}

test_the_suite_of_every_back_end() {
	on_gpu suite
	on_gpu relayed
}

tap_main
