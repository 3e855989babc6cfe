#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite, with shaders that write the ring itself.
# shellcheck source=selftests/vulkan/suite.sh
. "$(dirname "$0")/suite.sh"

setup() {
	items_shader
}

tap_main
