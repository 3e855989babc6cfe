#!/bin/bash
# SPDX-License-Identifier: MIT
# What gpuprintf doctor says of a program that starts now, on PoCL and a stand-in CUDA driver.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../front/lib.sh"
. "$(dirname "$0")/lib.sh"

[[ -e /etc/OpenCL/vendors/pocl.icd ]] || skip "needs PoCL"
no_sanitizer "the runtimes refuse it"
export POCL_CACHE_DIR=${TMPDIR:-/tmp}/doctor-pocl

setup() {
	own_machine
	install_tools
	find /etc/OpenCL/vendors -type f ! -name pocl.icd -delete
	mkdir home
	export HOME=$PWD/home
	unset XDG_CACHE_HOME XDG_RUNTIME_DIR
}

# verdict API: its mark, and what follows "a program started now".
verdict() {
	{ gpuprintf doctor || true; } | sed -En "s/^([^ ]+) +$1 +a program started now/\1/p"
}

test_before_and_after_enable() {
	assert_eq "-- is not captured: gpuprintf is not enabled" "$(verdict opencl)"
	gpuprintf enable >/dev/null
	assert_eq "ok is captured" "$(verdict opencl)"
	assert_eq "-- is not captured: GPUPRINTF_CAPTURE opts it out" \
		"$(GPUPRINTF_CAPTURE=off verdict opencl)"
}

test_a_variable_that_goes_around_the_door_is_named() {
	cp -r /etc/OpenCL/vendors .
	driver other
	gpuprintf enable >/dev/null
	export OCL_ICD_VENDORS=$PWD/vendors
	assert_match "$(verdict opencl)" "^FAIL is not captured: OCL_ICD_VENDORS keeps"
	assert_eq "FAIL is not captured: LD_LIBRARY_PATH leads straight to $PWD/other/libcuda.so.1" \
		"$(with "$PWD/other" verdict cuda)"
	eval "$(gpuprintf env --shell)"
	assert_eq "ok is captured" "$(verdict opencl)"
}

test_a_missing_door_is_a_failure() {
	gpuprintf enable >/dev/null
	rm /etc/OpenCL/vendors/gpuprintf.icd
	assert_match "$(verdict opencl)" "^FAIL is not captured: .* missing or out of date"
}

test_a_driver_that_crashes_once_is_reported_and_no_door_is_blamed() {
	local probe=$TOOLS/lib/gpuprintf/gpuprintf-probe

	mv "$probe" "$probe.real"
	install /dev/stdin "$probe" <<-EOF
		#!/bin/sh
		[ "\$1" = opencl ] && mkdir "$PWD/once" 2>/dev/null && kill -KILL \$\$
		exec "$probe.real" "\$@"
	EOF
	gpuprintf enable >/dev/null
	assert_fails gpuprintf doctor >said
	assert_match "$(<said)" "FAIL +opencl +no line arrived[[:space:]]+the test program died: Killed"
	assert_fails grep -E "opencl +a program started now" said
}

test_a_shell_from_before_enable_is_told() {
	gpuprintf enable --user >/dev/null
	assert_match "$(verdict opencl)" "^-- is not captured: .* this shell lacks the variables"
	# shellcheck source=/dev/null
	. home/.profile
	assert_eq "ok is captured" "$(verdict opencl)"
}

tap_main
