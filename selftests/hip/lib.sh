# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs the programs of selftests/hip on the real HIP runtime, with a simulated GPU.

HIP=$GPF_BUILD/selftests/hip
keep_downloads
# shellcheck disable=SC2034
HIP_INIT=init=$GPF_BUILD/lib/libgpuprintf.so.0

need_hip() {
	[[ ! -d $GPF_BUILD/carried ]] || skip "a bundle does not carry HIP"
	[[ ${GPF_SANITIZER:-} != tsan ]] || skip "ThreadSanitizer cannot see how HIP and a GPU keep in step"
	# HIP never frees what it sets up, and its compiler gives threads signal stacks of its own.
	export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0:use_sigaltstack=0
}

# become_hip COMMAND...: execs it. $RIG has with-amdgpu's arguments, and $SHIM puts shim.c in front.
become_hip() {
	local rig

	read -ra rig <<<"${RIG:-gfx942}"
	# shellcheck disable=SC2016
	[[ ! ${SHIM:-} ]] || rig+=(sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"' "$HIP/libamdhip64-shim.so")
	exec "$GPF_SRC/selftests/lib/with-amdgpu" "${rig[@]}" "$@"
}

on_hip() {
	(become_hip timeout --foreground -s KILL 100 "$@")
}

# hip_prints TEXT COMMAND...: those lines, joined by commas, and nothing on stderr.
hip_prints() {
	on_hip "${@:2}" >out 2>&1 || fail "status $?: $(<out)"
	assert_eq "$1" "$(paste -sd, out)"
}
