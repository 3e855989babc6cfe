#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite, with shaders that write the ring itself.
# shellcheck source=selftests/vulkan/suite.sh
. "$(dirname "$0")/suite.sh"

setup() {
	items_shader
}

sanitize_only a_reset_delivers_and_printing_goes_on exit_waits_for_a_running_kernel
tap_main
