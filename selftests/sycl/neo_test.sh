#!/bin/bash
# SPDX-License-Identifier: MIT
# Intel's real GPU driver under the real loaders, for Level Zero and OpenCL. It compiles the kernel,
# and formats and prints its calls. Only the GPU is missing: see neo.c.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

need_neo
need_journald

STEPS=(puts=before 0:5 1:2 2:255 wait puts=between 0:6 wait puts=after)
LINES_OF_STEPS=$'item 5\npart 2, 100% of 0x00ff\nand more\nitem 6'

setup() {
	export "${NO_GPU[@]}" OCL_ICD_VENDORS=$PWD/vendors XDG_CACHE_HOME=$PWD/cache
	export GPUPRINTF_OUTPUT=stdout,file:text,json:json
	mkdir vendors cache
	cp /etc/OpenCL/vendors/intel.icd vendors
}

# each_api FUNCTION: $api is the name that its lines have.
each_api() {
	for api in level-zero opencl; do
		echo "under $api"
		rm -f text json
		neo=("$NEO" "$([[ $api == opencl ]] && echo cl || echo ze)" "$SPIRV")
		"$1"
	done
}

same_text() {
	"${neo[@]}" "${STEPS[@]}" >native
	gpuprintf run "${neo[@]}" "${STEPS[@]}" >out 2>err
	cmp native out
	assert_eq "" "$(<err)"
	assert_eq "$LINES_OF_STEPS" "$(<text)"
	assert_eq "$LINES_OF_STEPS" "$(messages)"
	assert_origin "$api"
}

test_the_native_text_is_in_every_file() {
	each_api same_text
}

only_in_journal() {
	assert_eq $'before\nbetween\nafter' \
		"$(GPUPRINTF_OUTPUT=journal gpuprintf run "${neo[@]}" "${STEPS[@]}")"
	wait_for journal_is "$api" "$LINES_OF_STEPS"
}

test_the_journal_gets_the_kernels_lines_and_none_of_the_programs() {
	start_daemon
	each_api only_in_journal
}

tail_at_wait() {
	# shellcheck disable=SC2094
	gpuprintf run "${neo[@]}" 0:1 1:2 1:3 wait "sh=cp out out1; cp text text1; cp json json1" >out
	assert_eq $'item 1\npart 2, part 3, ' "$(<out1)"
	cmp out1 text1
	assert_eq $'item 1\npart 2, part 3, +' "$(messages json1)"
}

test_a_line_with_no_end_is_out_when_the_wait_returns() {
	each_api tail_at_wait
}

traces() {
	export PrintDebugSettings=1 PrintLWSSizes=1 PrintDispatchParameters=1 PrintDebugMessages=1
	export PrintKernelDispatchParameters=1 PrintRelocations=1 PrintDriverDiagnostics=0
	"${neo[@]}" 0:1 wait >native 2>native-err
	assert_contains "$(<native)" "PrintDebugSettings"
	gpuprintf run "${neo[@]}" 0:1 wait >out 2>err
	assert_eq "$(tr -d '0-9a-f' <native)" "$(tr -d '0-9a-f' <out)"
	cmp native-err err
	assert_eq "item 1" "$(messages)"
}

test_the_drivers_own_traces_stay_native() {
	each_api traces
}

by_variables() {
	(
		eval "$(gpuprintf env --shell)"
		GPUPRINTF_CAPTURE=0 "${neo[@]}" 0:1 wait "sh=! grep libgpuprintf.so /proc/\$PPID/maps"
		assert_fails test -e json
		"${neo[@]}" 0:2 wait
		assert_eq "" "${LD_PRELOAD:-}"
	)
	assert_eq "item 2" "$(messages)"
}

test_the_variables_of_env_capture_a_program_unless_it_opts_out() {
	each_api by_variables
}

test_a_run_within_a_run_gives_each_line_once() {
	gpuprintf run gpuprintf run "$NEO" ze "$SPIRV" 0:1 wait "sh=printenv LD_LIBRARY_PATH >path"
	assert_eq "item 1" "$(messages)"
	assert_eq 1 "$(grep -o /gpuprintf-intel- path | wc -l)"
}

test_without_a_gpu_level_zero_fails_as_it_does_natively() {
	unset "${NO_GPU[@]%=*}"
	[[ ! -e /dev/dri ]] || skip "this machine may have one"
	assert_fails "$NEO" ze "$SPIRV" 2>native
	assert_fails gpuprintf run "$NEO" ze "$SPIRV" 2>err
	assert_contains "$(<err)" zeInit
	cmp native err
}

test_the_loader_gets_the_drivers_own_functions() {
	gpuprintf run /usr/bin/python3 - >out <<-END
		import ctypes
		front, driver = ctypes.CDLL("libze_intel_gpu.so.1"), ctypes.CDLL("$DRIVER")
		at = lambda library: ctypes.cast(library.zeGetGlobalProcAddrTable, ctypes.c_void_p).value
		print(front._handle != driver._handle, at(front) == at(driver))
	END
	assert_eq "True True" "$(<out)"
}

test_a_driver_that_is_unloaded_and_comes_back_is_captured_again() {
	NEO_RELOAD=libze_intel_gpu.so.1 gpuprintf run "$NEO" ze "$SPIRV" 0:1 wait
	assert_eq "item 1" "$(messages)"
}

test_doctor_finds_the_gpu_and_says_whether_it_is_captured() {
	unset GPUPRINTF_OUTPUT
	rm vendors/*
	gpuprintf doctor >out || true
	assert_match "$(<out)" "ok +intel +Intel\(R\) Graphics \[0x[0-9a-f]+\]: the runtime suits"
	assert_match "$(<out)" "intel +a program started now is not captured"
	eval "$(gpuprintf env --shell)"
	assert_match "$(gpuprintf doctor)" "ok +intel +a program started now is captured"
}

test_a_driver_on_the_path_is_the_one_that_runs() {
	install -D "$DRIVER" own/libze_intel_gpu.so.1
	LD_LIBRARY_PATH=$PWD/own gpuprintf run "$NEO" ze "$SPIRV" 0:1 wait "sh=cp /proc/\$PPID/maps ."
	assert_eq "item 1" "$(messages)"
	assert_contains "$(<maps)" "$PWD/own/libze_intel_gpu.so.1"
	assert_lacks "$(<maps)" "$DRIVER"
}

test_the_driver_of_older_gpus_is_captured_under_its_own_name() {
	install -D "$DRIVER" own/libze_intel_gpu_legacy1.so.1
	# Debian 12's loader does not know that name.
	ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu_legacy1.so.1 LD_LIBRARY_PATH=$PWD/own \
		gpuprintf run "$NEO" ze "$SPIRV" 0:1 wait
	assert_eq "item 1" "$(messages)"
}

test_a_driver_that_prints_in_another_way_is_named_once() {
	install -D "${DRIVER%/*}/libze_tracing_layer.so.1" own/libze_intel_gpu.so.1
	LD_LIBRARY_PATH=$PWD/own gpuprintf run /usr/bin/python3 - 2>err <<-END
		import _ctypes
		for _ in range(2):
		    _ctypes.dlclose(_ctypes.dlopen("libze_intel_gpu.so.1"))
	END
	assert_match "$(<err)" "^gpuprintf: [^ ]*libze_intel_gpu[^ ]* [a-z ;']* stays native$"
}

tap_main
