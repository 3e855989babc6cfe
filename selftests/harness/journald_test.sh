#!/bin/bash
# SPDX-License-Identifier: MIT
. "$(dirname "$0")/../lib/tap.sh"
need_journald

test_each_journald_keeps_its_own_entries() {
	printf 'SYSLOG_IDENTIFIER=probe\nMESSAGE=outer\n' | logger --journald
	journalctl --sync
	assert_eq outer "$(journalctl -t probe -o cat)"
	assert_eq "" "$("$GPF_SRC/selftests/lib/with-journald" journalctl -t probe -o cat)"
}

tap_main
