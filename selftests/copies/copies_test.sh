#!/bin/bash
# SPDX-License-Identifier: MIT
# Two copies of the library in one process. client.c lists the steps.
. "$(dirname "$0")/../lib/tap.sh"
# First, as OpenCL's moves the cache that holds NVIDIA's tools and HIP.
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/../cubin/lib.sh"
# shellcheck source=selftests/hip/lib.sh
. "$(dirname "$0")/../hip/lib.sh"
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"

DIR=$GPF_BUILD/selftests/copies
CLIENT=$DIR/client
SYSTEM=$GPF_BUILD/lib/libgpuprintf.so.0
export GPUPRINTF_MODE=private
# Each copy has the same variables.
export ASAN_OPTIONS=$ASAN_OPTIONS:detect_odr_violation=0

# Two more installations: "same", and "wheel", whose library is renamed as auditwheel does.
setup() {
	local name

	for name in same wheel; do
		mkdir -p $name/selftests/hip
		cp -a "$GPF_BUILD"/{bin,lib} $name
		cp "$GPF_BUILD/selftests/hip/plugin.so" $name/selftests/hip
	done
	LC_ALL=C sed -i 's/libgpuprintf\.so\.0/libgpuprintf-w.so/g' wheel/lib/libgpuprintf.so.0 \
		wheel/lib/gpuprintf/*.so wheel/selftests/hip/plugin.so
	mv wheel/lib/libgpuprintf{.so.0,-w.so}
	WHEEL=$PWD/wheel/lib/libgpuprintf-w.so
	SAME=$PWD/same/lib/libgpuprintf.so.0
}

# each_pair FUNCTION: calls it with the steps that load the first copy and the second.
each_pair() {
	local other first second

	for other in "$WHEEL" "$SAME"; do
		for first in local global; do
			for second in local global; do
				echo "$first and $second, with $other"
				"$1" "$first=$SYSTEM" "$second=$other"
				"$1" "$first=$other" "$second=$SYSTEM"
			done
		done
	done
}

# gives TEXT COMMAND...: it ends, having printed those lines, joined by commas, and no others.
gives() {
	timeout -s KILL 30 "${@:2}" >out 2>&1 || fail "status $?: $(<out)"
	assert_eq "$1" "$(paste -sd, out)"
}

host_lines() {
	local steps=("$1" atexit=5 call=gpuprintf_{cuda,hip}_init print=1
		"$2" call=gpuprintf_{cuda,hip}_init print=2 "$1" print=3 "$2" print=4)

	gives 1,2,3,4,5 "$CLIENT" "${steps[@]}"
	rm -f file
	GPUPRINTF_OUTPUT=file:file gives "" "$CLIENT" "${steps[@]}"
	assert_eq 1,2,3,4,5 "$(paste -sd, file)"
}

test_host_lines_arrive_once_and_in_order() {
	each_pair host_lines
}

test_a_flush_from_either_copy_covers_both() {
	local first=local=$SYSTEM second=local=$WHEEL flusher

	for flusher in "$first" "$second"; do
		rm -f json
		GPUPRINTF_OUTPUT=json:json gives a,b,c,d "$CLIENT" "$first" print=a direct=b "$second" \
			print=c direct=d "$flusher" call=gpuprintf_flush "shell=jq -r .message json | sort"
	done
}

# The second copy has a filter of its own, for the rings that it opens directly.
# shellcheck disable=SC2016
test_a_filter_reaches_both() {
	local pages='find /proc/$PPID/task/*/fd -lname "*memfd*filter*" -exec grep -l level=error {} +'

	gives 1,2,direct,4,6,2 "$CLIENT" "local=$SYSTEM" print=1 "local=$WHEEL" print=2 \
		direct=$'direct\n' call=gpuprintf_flush 'shell=gpuprintf filter $PPID level=error >/dev/null' \
		print=3 error=4 "local=$SYSTEM" print=5 error=6 \
		"shell=$pages | xargs stat -Lc %i | sort -u | wc -l"
}

test_the_program_ends_with_its_last_thread() {
	GPUPRINTF_OUTPUT=file:file gives "" "$CLIENT" "local=$SYSTEM" print=1 "local=$WHEEL" print=2 \
		direct=$'3\n' atexit=4 pthread_exit
	assert_eq 1,2,3,4 "$(sort file | paste -sd,)"
}

test_hip_kernels_of_both_print() {
	local how renamed=$PWD/wheel/selftests/hip/plugin.so runtime=global=libamdhip64.so.6

	need_hip
	export GPUPRINTF_RING_SIZE=64K
	for how in local global; do
		hip_prints "other 1,a,other 2,b" "$CLIENT" $runtime \
			"$how=$renamed" call={launch_other\,1,hipDeviceSynchronize} print=a \
			"$how=$HIP/plugin.so" call={launch_other\,2,hipDeviceSynchronize} print=b
	done
	hip_prints "other 1" "$CLIENT" $runtime "local=$SAME" call=gpuprintf_hip_init \
		"local=$renamed" call={launch_other\,1,hipDeviceSynchronize}
}

# Whatever the stand-in driver is asked to do, it is asked as with one copy.
CUDA=("local=$DIR/cuda.so" "main=image=prints,load,run=_Z5printi,wait,fault=700,launch,wait")
REBUILT=("${CUDA[0]}" "main=image=rebuilt,load,run=first,wait")

cuda_linked() {
	assert_eq "$expected" "$(stand_in timeout -s KILL 30 "$CLIENT" "$1" call=gpuprintf_cuda_init "$2" \
		call=gpuprintf_cuda_init "${REBUILT[@]}")"
}

test_cuda_is_captured_once() {
	local expected

	cubin rebuilt
	expected=$(stand_in "$CLIENT" "local=$SYSTEM" call=gpuprintf_cuda_init "${REBUILT[@]}")
	assert_contains "$expected" "run on 0: first"
	each_pair cuda_linked
}

# Whether a launch looks its stream up again depends on when the last was seen to end.
cuda_under_run() {
	stand_in timeout -s KILL 30 gpuprintf run -- "$@" | grep -v '^failed cuStreamGetCtx'
}

test_cuda_is_captured_once_under_run() {
	local expected linked other

	cubin prints
	# The first run fills the compiler's cache.
	cuda_under_run "$CLIENT" "${CUDA[@]}" >/dev/null
	expected=$(cuda_under_run "$CLIENT" "${CUDA[@]}" main=run=_Z5printi)
	assert_contains "$expected" "run on 0: print(int)"
	# A library that is there before the driver sees every call, and so records fewer events.
	linked=$(cuda_under_run "$CLIENT" "local=$SYSTEM" call=gpuprintf_cuda_init "${CUDA[@]}" \
		main=run=_Z5printi)
	assert_eq "$(grep -v ^event <<<"$expected")" "$linked"
	for other in {local,global}={"$WHEEL","$SAME"}; do
		assert_eq "$linked" "$(cuda_under_run "$CLIENT" "$other" call=gpuprintf_cuda_init \
			"${CUDA[@]}" main=run=_Z5printi)" "$other first"
		assert_eq "$expected" "$(cuda_under_run "$CLIENT" "${CUDA[@]}" "$other" \
			call=gpuprintf_cuda_init "${CUDA[0]}" main=run=_Z5printi)" "$other second"
	done
	assert_eq "$expected" "$(cuda_under_run wheel/bin/gpuprintf run -- "$CLIENT" "${CUDA[@]}" \
		main=run=_Z5printi)" "under both"
}

OPENCL=("local=$DIR/opencl.so" "main=build=hello.cl,run=hello,finish")

# captures TEXT COMMAND...: the lines go to a file, which the native printf cannot reach.
captures() {
	lines 'kernel void hello(global int *p) { printf("kernel\n"); }' >hello.cl
	rm -f file
	GPUPRINTF_OUTPUT=file:file gives "" "${@:2}"
	assert_eq "$1" "$(paste -sd, file)"
}

test_opencl_is_captured_once() {
	local other

	for other in "local=$WHEEL" "global=$WHEEL" "local=$SAME"; do
		captures a,kernel,b "$CLIENT" "local=$SYSTEM" "$other" call=gpuprintf_opencl_init print=a \
			"local=$SYSTEM" call=gpuprintf_opencl_init "${OPENCL[@]}" "$other" print=b
	done
}

test_opencl_is_captured_once_under_run() {
	local other

	for other in "local=$WHEEL" "global=$WHEEL" "local=$SAME"; do
		captures a,kernel,b gpuprintf run -- "$CLIENT" "$other" call=gpuprintf_opencl_init \
			print=a "${OPENCL[@]}" "$other" print=b
		captures kernel,b gpuprintf run -- "$CLIENT" "${OPENCL[@]}" "$other" \
			call=gpuprintf_opencl_init print=b
	done
	captures kernel,b gpuprintf run -- wheel/bin/gpuprintf run -- "$CLIENT" "${OPENCL[@]}" \
		"local=$WHEEL" print=b
}

tap_main
