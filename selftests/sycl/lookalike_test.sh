#!/bin/bash
# SPDX-License-Identifier: MIT
# What make check has no real runtime for, on a look-alike: libsycl, the CPU runtime and NEO's
# asserts. dpcpp.sh has the first two for real.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

setup() {
	export GPUPRINTF_OUTPUT=stdout,json:json XDG_CACHE_HOME=$PWD/cache OCL_ICD_VENDORS=$PWD/vendors
	mkdir cache vendors
	cp /etc/OpenCL/vendors/pocl.icd vendors
	door='CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, byref(c_uint()))'
}

# play NAME CODE: Python, in which "it" is the look-alike, loaded ahead of $door.
play() {
	cp "$GPF_BUILD/selftests/sycl/lookalike.so" "$1"
	: >json
	gpuprintf run /usr/bin/python3 -c "from ctypes import *; it = CDLL('./$1'); $door; $2" \
		>out 2>err
}

plays_a_stream() {
	play libsycl.so.8 'it.trace(b"x"); it.stream(b"100%s\nno end")'
	assert_eq $'trace: x\n100%s\nno end' "$(<out)"
	assert_eq $'100%s\nno end+' "$(messages)"
	assert_origin sycl
}

test_a_stream_is_captured_by_opencls_door() {
	plays_a_stream
}

test_a_stream_is_captured_by_level_zeros_door() {
	need_neo
	door='CDLL("libze_loader.so.1").zeInit(0)'
	plays_a_stream
}

test_a_stream_is_captured_by_cudas_door() {
	install -D "$GPF_BUILD/selftests/front/driver.so" cuda/libcuda.so.1
	export LD_LIBRARY_PATH=$PWD/cuda
	door='CDLL("libcuda.so.1").cuCtxSynchronize()'
	plays_a_stream
}

test_a_library_whose_name_only_starts_alike_is_left_alone() {
	play libsycl-jit.so 'it.stream(b"own\n")'
	assert_eq own "$(<out)"
	assert_eq "" "$(cat json err)"
}

test_the_cpu_runtimes_calls_arrive_and_its_own_words_stay_native() {
	local long

	printf -v long %0999d 7
	play libintelocl.so "it.cpu_call(b'a '); it.cpu_call(b'$long\nb\n'); it.trace(b'x')
it.cpu_error(b'y'); it.cpu_call(b'no end')"
	assert_eq "a $long"$'\nb\ntrace: x\nno end' "$(<out)"
	assert_eq "error: y" "$(<err)"
	assert_eq "a $long"$'\nb\nno end+' "$(messages)"
	assert_origin opencl
}

test_whole_lines_on_stdout_keep_the_cpu_runtimes_threads_apart() {
	GPUPRINTF_LINES=1 play libintelocl.so "import threading; it.cpu_call(b'one ')
other = threading.Thread(target=it.cpu_call, args=(b'two\n',)); other.start(); other.join()
it.cpu_call(b'three\n'); it.cpu_assert(b'x')"
	assert_eq $'one three\ntwo' "$(sort out)"
	assert_eq 1 "$(grep -c Assertion err)"
}

test_an_assert_is_an_event_and_stays_on_stderr() {
	local text=$'local id: [0,0,0] Assertion `x` failed.'

	play libintelocl.so 'it.cpu_assert(b"x")'
	assert_eq "$text" "$(<err)"
	assert_eq "assert $text" "$(jq -r '.event + " " + .message' json)"
	play libigdrcl.so "it.gpu_error(b'own\n'); it.gpu_error(b'$text\n')"
	assert_eq $'own\n'"$text" "$(<err)"
	assert_eq "assert $text" "$(jq -r '.event + " " + .message' json)"
}

tap_main
