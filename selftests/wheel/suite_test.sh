#!/bin/bash
# SPDX-License-Identifier: MIT
# A sample of the other areas' tests, with the wheel's programs and libraries in the build's place.
# WHEEL_TESTS names others.
# timeout: 900
. "$(dirname "$0")/../lib/tap.sh"

SAMPLE=(cli/run core/{guardian,output} cubin/{load,writer} enable/user front/front opencl/door
	vendor/amd)

test_the_wheels_binaries_pass() {
	local wheel tests

	wheel=$(echo "$GPF_BUILD"/dist/*.whl)
	[[ -e $wheel ]] || skip 'needs "make wheel"'
	read -ra tests <<<"${WHEEL_TESTS:-${SAMPLE[*]}}"
	/usr/bin/python3 -m zipfile -e "$wheel" unpacked
	mkdir build
	# Programs find the library from their own real paths, so links would not do.
	cp -a "$GPF_BUILD"/{bin,lib,selftests,examples} build
	ln -s "$GPF_BUILD"/{obj,compilers} build
	chmod -R a+rx unpacked
	# Tests copy and link files by the names that a build gives them.
	rm unpacked/gpuprintf/lib/*.so
	cp -r unpacked/gpuprintf/{bin,lib} build
	# For glibc 2.28 the front also needs libdl and libpthread, which later ones merged into libc.
	GPF_BUILD=$PWD/build GPF_ONLY='' GPF_EXCEPT=needs_only_libc \
		"$GPF_SRC/selftests/run" "${tests[@]}"
}

tap_main
