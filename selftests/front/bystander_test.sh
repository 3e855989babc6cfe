#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs with no GPU code, and other tools, on a machine that has a driver.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_a_signal_handler_may_fork() {
	no_sanitizer "their fork takes locks"
	timeout -s KILL 60 gpuprintf run "$BUILT/bystander" fork-in-handler
}

test_dlsym_works_in_a_child_that_inherits_the_loaders_lock() {
	no_sanitizer "their fork takes locks"
	timeout -s KILL 60 gpuprintf run "$BUILT/bystander" fork-then-dlsym
}

test_calls_to_the_loader_go_straight_to_libc() {
	no_sanitizer "they intercept some"
	assert_eq libc.so.6 "$(gpuprintf run "$BUILT/bystander" | sort -u)"
}

test_a_musl_program_runs() {
	local musl=/lib/$HOSTTYPE-linux-musl/libc.so

	need_compiler
	[[ -e $musl ]] || skip "needs musl"
	cc -nostdlib -pie -fPIE -x c - -x none -o program -Wl,-dynamic-linker,"$musl" \
		-L"${musl%/*}" -lc <<<'int puts(const char *); void exit(int);
		void _start(void) { puts("musl"); exit(0); }'
	assert_eq musl "$(gpuprintf run ./program 2>&1)"
}

test_the_guardian_starts_under_a_profiler() {
	local printer=$GPF_BUILD/selftests/core/printer

	no_sanitizer "their runtime must be loaded first"
	GPUPRINTF_MODE=private GPUPRINTF_OUTPUT=file:out LD_PRELOAD=$BUILT/profiler.so \
		"$printer" line=one touch=ready await=go 2>err &
	wait_for test -e ready
	wait_for pgrep -xf "gpuprintf-guard $!" >/dev/null
	touch go
	wait $!
	assert_eq "" "$(<err)"
	assert_eq one "$(<out)"
}

tap_main
