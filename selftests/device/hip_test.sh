#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on the fake HIP runtime.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

become() {
	local dir=$GPF_BUILD/selftests/hip

	LD_LIBRARY_PATH=$dir/fake${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$dir/backend" "$@"
}

tap_main
