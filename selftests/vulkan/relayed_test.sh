#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on a driver that refuses the ring's pages, so that its records are relayed.
# shellcheck source=selftests/vulkan/suite.sh
. "$(dirname "$0")/suite.sh"
# shellcheck source=selftests/vulkan/ring.sh
. "$GPF_SRC/selftests/vulkan/ring.sh"

LACKS+=" direct"

setup() {
	items_shader
	disguise no-pages
}

sanitize_only a_reset_delivers_and_printing_goes_on
tap_main
