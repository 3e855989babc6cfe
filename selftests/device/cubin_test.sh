#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on CUDA's stand-in driver.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$GPF_SRC/selftests/cubin/lib.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

setup() {
	cubin rebuilt
}

become() {
	LD_LIBRARY_PATH=$BUILT${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$BUILT/backend" "$@"
}

tap_main
