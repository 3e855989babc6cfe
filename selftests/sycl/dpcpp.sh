#!/bin/bash
# SPDX-License-Identifier: MIT
# For make check-sycl: a program from DPC++, on Intel's real CPU runtime and under conda's loader.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

need_journald

DPCPP=$("$GPF_SRC/scripts/dpcpp")
TALK=$GPF_BUILD/selftests/sycl/talk

setup() {
	export GPUPRINTF_OUTPUT=stdout,file:text,json:json XDG_CACHE_HOME=$PWD/cache
	mkdir cache
}

# compare API STEP...: the order of work-items is the runtime's to choose.
compare() {
	rm -f text json
	"${program:-$TALK}" "${@:2}" | sort >native
	gpuprintf run "${program:-$TALK}" "${@:2}" >out 2>err
	assert_eq "" "$(<err)"
	assert_eq "${2#*=}" "$(wc -l <native)"
	sort out | cmp native
	sort text | cmp native
	messages | sort | cmp native
	assert_origin "$1"
}

test_printf_gives_the_native_text_in_every_file() {
	compare opencl printf=50000
}

test_a_stream_of_megabytes_gives_the_native_text_in_every_file() {
	compare sycl stream=100000
}

test_a_program_that_was_built_for_the_preview_library_is_captured() {
	program=$TALK-preview compare sycl stream=3
}

test_the_systems_loader_lets_gpuprintf_in_too() {
	export OCL_ICD_VENDORS=$DPCPP/etc/OpenCL/vendors
	export LD_PRELOAD=/usr/lib/x86_64-linux-gnu/libOpenCL.so.1
	compare opencl printf=3
	compare sycl stream=3
}

test_the_file_of_enable_lets_gpuprintf_in_where_the_loader_reads_it() {
	cp -r "$DPCPP/etc/OpenCL/vendors" .
	echo "$GPF_BUILD/lib/gpuprintf/libgpuprintf-opencl.so" >vendors/gpuprintf.icd
	OCL_ICD_VENDORS=$PWD/vendors "$TALK" printf=1 stream=1 >out
	assert_eq $'opencl\nsycl' "$(jq -r .api json)"
	cmp out text
}

test_the_variables_of_env_let_gpuprintf_in() {
	eval "$(gpuprintf env --shell)"
	"$TALK" printf=1 stream=1 >out
	assert_eq $'opencl\nsycl' "$(jq -r .api json)"
}

test_lines_keep_their_place_among_the_programs_own() {
	local steps=(puts=a printf=1 puts=b stream=1 tail puts=c stream-tail puts=d)

	"$TALK" "${steps[@]}" >native
	gpuprintf run "$TALK" "${steps[@]}" | cmp native
	assert_eq 4 "$(wc -l <json)"
}

test_the_calls_of_each_worker_are_joined_into_whole_lines() {
	seq 0 29999 | sed 's/.*/one &, two &, three &/' | sort >expected
	gpuprintf run "$TALK" parts=30000 >/dev/null
	messages | sort | cmp expected
	GPUPRINTF_LINES=1 gpuprintf run "$TALK" parts=30000 | sort | cmp expected
}

test_a_wait_for_one_kernel_cuts_no_line_of_another() {
	gpuprintf run "$TALK" overlap >/dev/null
	assert_eq "begun, ended" "$(messages)"
}

test_a_line_with_no_end_is_out_when_the_wait_returns() {
	local step

	for step in tail stream-tail; do
		rm -f text json
		"$TALK" $step >native
		# shellcheck disable=SC2094
		gpuprintf run "$TALK" $step "sh=cp out out1; cp text text1; cp json json1" >out
		cmp native out1
		cmp native text1
		assert_eq "$(<native)+" "$(messages json1)"
	done
}

test_the_journal_gets_the_kernels_lines_and_none_of_the_programs() {
	start_daemon
	assert_eq own "$(GPUPRINTF_OUTPUT=journal gpuprintf run "$TALK" printf=1 puts=own stream=1)"
	wait_for journal_is opencl "$("$TALK" printf=1)"
	wait_for journal_is sycl "$("$TALK" stream=1)"
}

test_an_assert_is_an_event_and_ends_the_program_as_it_does_natively() {
	local native=0 status=0

	ulimit -c 0
	"$TALK" assert 2>native || native=$?
	gpuprintf run "$TALK" assert 2>err || status=$?
	assert_eq 134 $native
	assert_eq $native $status
	cmp native err
	assert_eq "$(<native)" "$(jq -r 'select(.event == "assert").message' json)"
	GPUPRINTF_LINES=1 gpuprintf run "$TALK" assert >out 2>err || true
	cmp native err
	assert_eq "" "$(<out)"
}

test_a_hung_kernels_line_is_out_before_the_kill() {
	gpuprintf run --exec "$TALK" hang >out &
	wait_for grep -q "last words" out
	kill -KILL $!
	wait_for grep -q "last words" json
}

test_a_recent_level_zero_loader_lets_gpuprintf_in() {
	need_neo
	export "${NO_GPU[@]}" LD_LIBRARY_PATH=$DPCPP/lib
	gpuprintf run "$NEO" ze "$SPIRV" 0:1 wait "sh=cp /proc/\$PPID/maps ." >out 2>err
	assert_contains "$(<maps)" "$DPCPP/lib/libze_loader"
	assert_eq "item 1" "$(cat out err)"
	assert_eq "item 1" "$(messages)"
	assert_origin level-zero
}

test_sycl_lists_the_same_gpu() {
	need_neo
	export "${NO_GPU[@]}"
	"$DPCPP/bin/sycl-ls" | grep level_zero:gpu >native
	gpuprintf run "$DPCPP/bin/sycl-ls" 2>err | grep level_zero | cmp native
	assert_eq "" "$(<err)"
}

# The layer's twin has no printf left for the runtime to see.
test_opencl_c_gives_each_line_once_with_its_work_item() {
	export OCL_ICD_VENDORS=$DPCPP/etc/OpenCL/vendors LD_LIBRARY_PATH=$DPCPP/lib
	CLRUN_PLATFORM=Intel gpuprintf run "$GPF_BUILD/selftests/opencl/clrun" \
		"build=$GPF_SRC/selftests/opencl/kernels.cl" run=hello finish >out 2>err
	assert_eq "" "$(<err)"
	assert_eq "hello 1" "$(<out)"
	assert_eq '["hello 1","hello",[0,0,0]]' "$(jq -c '[.message, .kernel, .block]' json)"
}

tap_main
