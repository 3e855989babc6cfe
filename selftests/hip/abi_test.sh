#!/bin/bash
# SPDX-License-Identifier: MIT
# What lib/hip assumes of HIP and ROCr, against their real headers and libraries.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

need_hip
ROCM=$("$GPF_SRC/scripts/rocm")

hooked() {
	sed -n -e 's/^\t{ "\(hip\w*\)".*/\1/p' -e 's/^\tWITH_SPT("\(\w*\)".*/\1\n\1_spt/p' \
		"$GPF_SRC/lib/hip/hooks.c" | sort
}

declared() {
	cat "$ROCM"/include/hip/{hip_runtime_api.h,amd_detail/amd_hip_runtime_pt_api.h} |
		grep -oP '^hipError_t \K\w+(?=\()' | sort -u
}

test_types_and_constants_are_those_of_5_2_and_7_1() {
	local headers

	for headers in /usr/include "$ROCM/include"; do
		clang++-19 -std=c++17 -w -D__HIP_PLATFORM_AMD__ -I"$headers" -I"$GPF_SRC/lib" \
			"$GPF_SRC/selftests/hip/abi.cpp" -o abi
		./abi
	done
}

test_5_2_has_every_function_that_is_called() {
	local system=/usr/lib/$HOSTTYPE-linux-gnu

	{
		sed -n 's/^\tf([^,]*, \(\w*\),.*/hip\1/p' "$GPF_SRC/lib/hip/runtime.h"
		sed -n 's/^\tf([^,]*, \(\w*\),.*/hsa_\1/p' "$GPF_SRC/lib/hip/hsa.h"
	} | sort >called
	assert_contains "$(<called)" hipMalloc
	assert_contains "$(<called)" hsa_memory_copy
	assert_eq "" "$(nm -D --defined-only "$system"/lib{amdhip64,hsa-runtime64}.so |
		sed 's/.* //; s/@.*//' | sort -u | comm -13 - called)"
}

test_every_launch_load_and_blocking_copy_of_7_1_is_hooked() {
	declared | grep -E 'Launch|Memcpy|(Module|Library)Load|LibraryGet|EntryPoint|ProcAddress' |
		grep -vE 'Async|Node|HostFunc' >wanted
	has_lines 50 wanted
	assert_eq "" "$(hooked | comm -13 - wanted)"
}

tap_main
