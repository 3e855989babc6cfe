#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on libdrm_amdgpu, over the fake driver and the real module.
. "$(dirname "$0")/../lib/guest.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

become() {
	exec "$GPF_BUILD/selftests/amdgpu/backend" "$@"
}

load_module

tap_main
