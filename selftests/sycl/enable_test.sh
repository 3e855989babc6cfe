#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf enable, with Intel's real GPU driver.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../enable/lib.sh"
. "$(dirname "$0")/lib.sh"

need_neo

setup() {
	own_machine
	install_tools
	find /etc/OpenCL/vendors -type f ! -name intel.icd -delete
	ldconfig
}

# bare ze|cl [STEP]...: prints the JSON output's lines, of a program with next to no environment.
bare() {
	: >json
	env -i "${NO_GPU[@]}" GPUPRINTF_OUTPUT=json:json "$NEO" "$1" "$SPIRV" 0:1 wait "${@:2}" >out
	jq -r '.api + ": " + .message' json
}

test_both_apis_are_captured_until_disable() {
	snapshot >before
	gpuprintf enable >said
	assert_match "$(<said)" "intel +captured, by /etc/ld.so.conf.d/"
	assert_eq "level-zero: item 1" "$(bare ze)"
	assert_eq "opencl: item 1" "$(bare cl)"
	gpuprintf disable
	assert_eq "" "$(bare ze)"
	assert_eq "item 1" "$(<out)"
	snapshot | diff before -
}

test_enabling_again_leaves_the_cache_alone() {
	gpuprintf enable
	stat -c '%i %z' /etc/ld.so.cache /etc/ld.so.conf.d/* >before
	gpuprintf enable --refresh
	stat -c '%i %z' /etc/ld.so.cache /etc/ld.so.conf.d/* | diff before -
}

test_a_driver_that_is_put_ahead_runs_at_once_and_is_captured_after_the_refresh() {
	gpuprintf enable
	install -D "$DRIVER" own/libze_intel_gpu.so.1
	echo "$PWD/own" >/etc/ld.so.conf.d/00-own.conf
	ldconfig
	assert_eq "" "$(bare ze)"
	gpuprintf enable --refresh
	assert_eq "level-zero: item 1" "$(bare ze "sh=cp /proc/\$PPID/maps .")"
	assert_contains "$(<maps)" "$PWD/own/libze_intel_gpu.so.1"
}

test_the_door_goes_with_the_driver() {
	gpuprintf enable
	rm "$DRIVER"*
	ldconfig
	gpuprintf enable --refresh
	assert_lacks "$(ldconfig -p)" libze_intel_gpu
	assert_lacks "$(ls /etc/ld.so.conf.d)" intel
}

test_programs_run_natively_if_the_installation_is_deleted() {
	gpuprintf enable
	rm -r "${TOOLS:?}"/*
	assert_eq "" "$(bare ze 2>&1)"
	assert_eq "item 1" "$(<out)"
}

tap_main
