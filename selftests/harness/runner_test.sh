#!/bin/bash
# SPDX-License-Identifier: MIT
# The runner and tap.sh must never take a broken test for a pass.
. "$(dirname "$0")/../lib/tap.sh"

setup() {
	mkdir -p selftests/area
	cp -r "$GPF_SRC"/selftests/{run,lib} selftests
}

# verdict SUMMARY SCRIPT: the runner, given that one test, ends with SUMMARY and exits to match.
verdict() {
	local status=0 expected=1

	echo "$2" >selftests/area/a_test.sh
	GPF_BUILD=build GPF_ONLY='' TAP_DIR='' selftests/run >out || status=$?
	assert_eq "$1" "$(tail -n1 out)" "$2"
	[[ $1 == *" 0 failed"* ]] && expected=0
	assert_eq "$expected" "$status" "status for $2"
}

shell_verdict() {
	verdict "$1" ". selftests/lib/tap.sh; test_a() { $2; }; tap_main"
}

test_results_are_counted() {
	verdict "1 passed, 1 failed, 1 skipped" 'printf "1..3\nok 1\nnot ok 2\nok 3 # SKIP x\n"'
	verdict "0 passed, 0 failed, 1 skipped" 'echo "1..0 # SKIP no GPU"; exit 4'
}

test_incomplete_runs_fail() {
	verdict "1 passed, 1 failed, 0 skipped" 'echo ok 1'
	verdict "1 passed, 1 failed, 0 skipped" 'echo 1..2; echo ok 1'
	verdict "1 passed, 1 failed, 0 skipped" 'echo 1..1; echo ok 1; exit 3'
	verdict "1 passed, 1 failed, 0 skipped" 'echo 1..1; echo ok 1; kill -SEGV $$'
	verdict "0 passed, 1 failed, 0 skipped" 'echo 1..0'
	verdict "0 passed, 1 failed, 0 skipped" $'# timeout: 1\necho 1..1; sleep 100; echo ok 1'
}

test_unbuilt_test_fails() {
	touch selftests/area/b_test.c
	verdict "1 passed, 1 failed, 0 skipped" 'echo 1..1; echo ok 1'
}

test_unknown_name_is_refused() {
	assert_fails selftests/run area/none 2>err
	assert_contains "$(<err)" "no test matches 'area/none'"
}

test_shell_test_stops_at_first_failure() {
	shell_verdict "1 passed, 0 failed, 0 skipped" 'true'
	shell_verdict "0 passed, 0 failed, 1 skipped" 'skip why; false'
	shell_verdict "0 passed, 1 failed, 0 skipped" 'false; true'
	shell_verdict "0 passed, 1 failed, 0 skipped" 'false | true; true'
	shell_verdict "0 passed, 1 failed, 0 skipped" '(assert_eq 1 2) || true'
	shell_verdict "0 passed, 1 failed, 0 skipped" 'assert_fails no-such-command'
}

tap_main
