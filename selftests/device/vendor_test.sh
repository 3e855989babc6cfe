#!/bin/bash
# SPDX-License-Identifier: MIT
# The device suite on the vendor drain.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

LACKS="running live direct"

become() {
	cd "$GPF_BUILD/selftests/vendor" && exec ./backend "$@"
}

tap_main
