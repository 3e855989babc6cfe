#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf() in OpenCL C: set-up, levels, and where each line says that it came from.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

HELLO=$GPF_BUILD/examples/opencl/hello

setup() {
	cat >levels.cl <<-'END'
		#include <gpuprintf.h>
		#line 10 "dir/levels.cl"
		kernel void k(global int *p)
		{
			gpuprintf_debug("debug %d\n", p[0]++);
			gpuprintf_info("info\n");
			gpuprintf_warn("warn\n");
			gpuprintf_error("error\n");
		}
		kernel void where(global int *p)
		{
			gpuprintf("%v3hlu %v3hlu\n",
				  (uint3)(get_group_id(0), get_group_id(1), get_group_id(2)),
				  (uint3)(get_local_id(0), get_local_id(1), get_local_id(2)));
		}
	END
	touch gpuprintf.h
}

levels() {
	captured options="-I $PWD $1" build=levels.cl run=k read=1 | xargs
}

test_the_example_needs_only_its_one_call() {
	GPUPRINTF_OUTPUT=file:out "$HELLO" 1000 >stdout
	assert_eq "" "$(<stdout)"
	assert_eq "$(seq 0 999)" "$(cut -d' ' -f4 out | tr -d : | sort -n)"
	grep -qx "hello from work-item 26: 111 steps" out
}

test_the_example_also_runs_under_capture() {
	assert_eq "hello from work-item 0: 0 steps" "$(gpuprintf run -- "$HELLO" 1 2>&1)"
}

test_a_missing_driver_is_named() {
	assert_fails env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$PWD" "$HELLO" 2>stderr
	assert_eq "gpuprintf: no OpenCL: no driver is installed" "$(<stderr)"
}

test_levels_carry_priority_file_and_line() {
	GPUPRINTF_OUTPUT=json:out captured options="-I $PWD" build=levels.cl run=k finish
	assert_eq "7 dir/levels.cl:12 6 dir/levels.cl:13 4 dir/levels.cl:14 3 dir/levels.cl:15" \
		"$(jq -r '"\(.priority) \(.file):\(.line)"' out | xargs)"
}

test_filters_choose_by_level_and_place() {
	assert_eq "warn error [0] = 1" "$(GPUPRINTF_FILTER=level=warn levels "")"
	assert_eq "info warn [0] = 1" "$(GPUPRINTF_FILTER=file=levels.cl:13-14 levels "")"
}

test_filters_choose_by_format_and_mute() {
	assert_eq "debug 0 info [0] = 1" "$(GPUPRINTF_FILTER='!format=warn !format=e*or' levels "")"
	assert_eq "warn [0] = 1" "$(GPUPRINTF_FILTER=format=warn levels "")"
	assert_eq "debug 0 error [0] = 1" "$(GPUPRINTF_FILTER='!file=levels.cl:13-14' levels "")"
}

test_levels_compile_out_with_their_arguments() {
	assert_eq "info warn error [0] = 0" "$(levels -DGPUPRINTF_MAX_LEVEL=GPUPRINTF_INFO)"
}

test_a_level_may_be_chosen_at_run_time() {
	# shellcheck disable=SC2028 # the escape is for OpenCL C
	echo 'kernel void k(global int *p) { gpuprintf_at(GPUPRINTF_WARN + *p, "at %d\n", 1); }' >k.cl
	GPUPRINTF_OUTPUT=json:out captured build=k.cl run=k finish
	assert_eq "4 at 1" "$(jq -r '"\(.priority) \(.message)"' out)"
}

test_a_negative_level_leaves_the_arguments_alone() {
	# shellcheck disable=SC2028 # the escape is for OpenCL C
	echo 'kernel void k(global int *p) { gpuprintf_at(*p - 2, "at %d %d\n", 1, 2); }' >k.cl
	assert_eq "at 1 2" "$(through_ring build=k.cl run=k finish)"
}

test_the_application_sees_its_own_options() {
	assert_contains "$(captured options="-I $PWD" try=levels.cl)" $'\n'"options -I $PWD"$'\n'
}

test_lines_carry_their_coordinates_and_time() {
	local before after

	before=$(date +%s%N)
	GPUPRINTF_OUTPUT=json:out captured options="-I $PWD" build=levels.cl run=where:10x6x4:5x3x2 finish
	after=$(date +%s%N)
	assert_eq 240 "$(jq -r .message out | sort -u | wc -l)"
	assert_eq "" "$(jq -c --argjson before "$before" --argjson after "$after" 'select(
		.message != "\(.block | join(",")) \(.thread | join(","))" or .api != "opencl" or
		.time < $before or .time > $after)' out)"
}

test_pieces_join_into_each_work_items_line() {
	gpuprintf run --lines -- "$CLRUN" build="$KERNELS" run=pieces:256:64 finish | sort -n |
		diff <(seq 0 255 | sed 's/.*/&:&/') -
}

# Lines are joined by the host thread that runs them, which says nothing of their launch.
test_a_cpu_has_no_launch_or_gpu_number() {
	need_pocl
	printf '%s\n' 'kernel void k(global int *p) { gpuprintf("a"); gpuprintf("b\n"); }' >k.cl
	GPUPRINTF_OUTPUT=json:out,file:text GPUPRINTF_PREFIX=1 captured build=k.cl run=k:64:1 finish
	assert_eq "64 ab 0" "$(jq -r '"\(.message) \(.launch)"' out | uniq -c | xargs)"
	assert_match "$(head -n 1 text)" '^\[[0-9:.]+ pid [0-9]+ block [0-9]+,0,0 thread 0,0,0\] ab$'
}

# PoCL runs neither a GPU's code nor halves, so clang and Intel's compiler check that they at least compile.
test_the_header_compiles_for_gpus() {
	local target flags

	need_pocl
	cat >k.cl <<-'END'
		#include <gpuprintf/opencl.h>
		#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		kernel void k(global half4 *p) { printf("%v4hf %f %s %p\n", *p, p->x, "text", p); }
		void pointers(int *a, const int *b, char *c, const signed char *d, local int *e)
		{
			printf("%p %p %p %p %p %p %p\n", a, b, c, d, e, (void *)a, (void *)0);
			printf("%d\n", (struct { int x; }){ 1 });
		}
	END
	for target in "PTX --target=nvptx64-nvidia-nvcl" "PORTABLE --target=spir64" \
		"PORTABLE --target=amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0" "CPU --target=aarch64 -O2" \
		"CPU --target=x86_64 -cl-std=CL2.0"; do
		read -ra flags <<<"-DGPF_OPENCL_$target"
		clang-19 "${flags[@]}" -Xclang -cl-ext=+all -DGPF_STATE=0x1000 -w -S -emit-llvm \
			-I"$GPF_SRC/lib/include" -I"$GPF_SRC/uapi" k.cl
	done
	ocloc compile -q -file k.cl -device skl -options \
		"-w -DGPF_OPENCL_PORTABLE -DGPF_STATE=0x1000 -I $GPF_SRC/lib/include -I $GPF_SRC/uapi"
}

tap_main
