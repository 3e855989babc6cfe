#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that load their HIP kernels as modules, on the real runtime. modules.c lists the steps.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

need_hip
LINKED=("$HIP/modules" "$HIP_INIT")
RUN=(gpuprintf run "$HIP/modules")
OTHER=$HIP/other.code
SILENT=$HIP/silent.code
export GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=64K

names() {
	jq -r '"\(.message): \(.kernel)"' json | paste -sd,
}

test_every_kind_of_load_prints() {
	hip_prints "-,other 2,other 3,other 4,-" "${LINKED[@]}" "load=$SILENT" get=other launch=1 wait \
		"load=$OTHER" get=other launch=2 "load_data=$OTHER" get=other launch=3 \
		"load_data_ex=$OTHER" get=other launch=4 wait
}

test_the_launches_of_hip_ext_h_are_seen() {
	RIG="--counts counts gfx942" hip_prints "other 1,other 2,-" "${LINKED[@]}" "load=$OTHER" \
		get=other launch_ext=1 launch_hcc=2 wait
	assert_eq 2 "$(grep -c streamOpsWrite counts)" "markers"
}

test_a_function_that_kernels_share_names_each() {
	local gpu

	for gpu in gfx942 gfx1201; do
		rm -f json
		RIG=$gpu GPUPRINTF_OUTPUT=json:json on_hip "${LINKED[@]}" "load=$OTHER" get=other launch=1 \
			get=_ZN5space6sharedIlEEvT_ launch=2 get=other launch=3 wait
		assert_eq "other 1: other,other 2: void space::shared<long>(long),other 3: other" "$(names)"
	done
}

test_each_file_of_a_relocatable_module_prints() {
	GPUPRINTF_OUTPUT=json:json on_hip "${LINKED[@]}" "load=$HIP/rdc.code" get=other launch=1 \
		get=second launch=2 wait
	assert_eq "other 1: other,second 2: second" "$(names)"
}

test_a_module_prints_on_the_device_that_loaded_it() {
	RIG=gfx942,gfx942 GPUPRINTF_OUTPUT=json:json on_hip "${LINKED[@]}" device=1 "load=$OTHER" \
		get=other launch=1 wait device=0 "load=$OTHER" get=other launch=0 wait
	assert_eq "other 1 on 1,other 0 on 0" \
		"$(jq -r '"\(.message) on \(.gpu)"' json | paste -sd,)"
}

test_a_module_prints_after_a_reset() {
	hip_prints "other 1,other 2,-" "${LINKED[@]}" "load=$OTHER" get=other launch=1 reset launch=2 wait
}

# With one heap for all threads, a new module often gets the handle of one that has just gone.
test_threads_may_load_and_unload_at_once() {
	GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 \
		on_hip "${LINKED[@]}" "churn=$OTHER" >out
	assert_eq "$(seq 0 199 | sed 's/^/4 other /' | xargs)" "$(sort -nk2 out | uniq -c | xargs)"
}

test_hip_7s_loads_and_launches_print() {
	SHIM=1 RIG="--counts counts gfx942" hip_prints "other 1,other 2,other 3,other 4,-" \
		"${LINKED[@]}" "load_fat_binary=$OTHER" get=other launch_configured=1 \
		"load_library=$OTHER" get=other launch_as_stub=2 \
		"load_library_data=$OTHER" get=other launch=3 \
		find=entry "load=$OTHER" get=other launch=4 wait
	assert_eq 4 "$(grep -c streamOpsWrite counts)" "markers"
}

test_a_load_leaves_a_pending_error_alone() {
	SHIM=1 hip_prints "hipErrorInvalidDevice,hipSuccess" "${LINKED[@]}" device=99 "load=$SILENT" \
		"load=$OTHER" error "load=$SILENT" error
}

test_functions_that_are_looked_up_are_followed() {
	local way

	for way in dlsym proc; do
		hip_prints "other 1,-" "${LINKED[@]}" find=$way "load=$OTHER" get=other launch=1 wait
	done
}

test_run_needs_no_init_even_if_the_first_call_is_the_load() {
	hip_prints "other 1,-" "${RUN[@]}" "load=$OTHER" get=other launch=1 wait
}

test_run_needs_no_init_even_if_the_first_call_is_a_look_up() {
	hip_prints "other 1,-" "${RUN[@]}" find=proc "load=$OTHER" get=other launch=1 wait
}

test_run_needs_no_init_even_if_the_functions_were_looked_up_before_hip_started() {
	hip_prints "other 1,-" gpuprintf run "$HIP/wrangler" "$OTHER"
}

# ctypes BLOCKS FUNCTION...: loads and launches twice, having looked those up before HIP started.
ctypes() {
	no_sanitizer "Python is not instrumented"
	on_hip gpuprintf run /usr/bin/python3 - "$OTHER" "$@" >out 2>errors <<-'END'
		import sys, time
		from ctypes import CDLL, byref, c_long, c_void_p, pointer

		hip = CDLL("libamdhip64.so")
		path, blocks = sys.argv[1].encode(), int(sys.argv[2])
		if [getattr(hip, name) for name in sys.argv[3:]]:
		    assert not hip.hipInit(0)
		for number in 1, 2:
		    module, kernel, args = c_void_p(), c_void_p(), pointer(pointer(c_long(number)))
		    assert not hip.hipModuleLoad(byref(module), path)
		    assert not hip.hipModuleGetFunction(byref(kernel), module, b"other")
		    time.sleep(0.1)  # in which idle readers would park
		    assert not hip.hipModuleLaunchKernel(kernel, blocks, 1, 1, 64, 1, 1, 0, None, args, None)
		    assert not hip.hipDeviceSynchronize()
		    assert not hip.hipModuleUnload(module)
	END
}

# It keeps the real hipModuleLoad, having looked that up before HIP started.
test_run_needs_no_init_from_ctypes() {
	ctypes 1
	assert_eq "64 other 1 64 other 2" "$(cat errors out | uniq -c | xargs)"
}

test_a_launch_that_is_not_seen_may_fill_the_ring() {
	ctypes 200 hipModuleLaunchKernel hipDeviceSynchronize
	assert_eq "12800 other 1 12800 other 2" "$(cat errors out | uniq -c | xargs)"
}

test_a_module_is_reported_if_neither_its_load_nor_its_launch_is_seen() {
	ctypes 1 hipModuleLoad hipModuleLaunchKernel
	assert_eq "gpuprintf: no launch was seen" "$(cat out errors | cut -d' ' -f1-5)"
	OTHER=$SILENT ctypes 1 hipModuleLoad hipModuleLaunchKernel
	assert_eq "" "$(cat out errors)"
}

test_hiprtc_compiles_the_header() {
	local rocm

	no_sanitizer "the example is not instrumented"
	rocm=$("$GPF_SRC/scripts/rocm")
	c++ -D__HIP_PLATFORM_AMD__ "$GPF_SRC/examples/hip/rtc.cpp" -L"$rocm/lib" -lhiprtc -lamdhip64 \
		-Wl,--allow-shlib-undefined -o rtc
	GPUPRINTF_OUTPUT=json:json hip_prints "" gpuprintf run ./rtc -I"$GPF_SRC"/{uapi,lib/include} -Wall -Werror
	assert_eq "2 squared is 4: squares,3 squared is 9: squares,4 squared is 16: squares" "$(names)"
}

test_a_program_that_prints_nothing_gets_no_ring_thread_or_process() {
	# shellcheck disable=SC2016
	local look='shell=cat /proc/$PPID/task/*/comm >threads; cat /proc/$PPID/maps >maps'
	local steps=("load=$SILENT" get=other launch=1 wait "$look")

	RIG="--counts native gfx942" hip_prints - "$HIP/modules" "${steps[@]}"
	RIG="--counts counts gfx942" hip_prints - "${RUN[@]}" "${steps[@]}"
	assert_contains "$(<maps)" libgpuprintf.so
	assert_lacks "$(<maps)" memfd:gpuprintf
	assert_lacks "$(<threads)" gpuprintf
	assert_eq "$(cut -d' ' -f4 native)" "$(cut -d' ' -f4 counts)" "dispatches"
}

sanitize_only each_file_of_a_relocatable_module_prints \
	a_module_prints_after_a_reset \
	threads_may_load_and_unload_at_once \
	hip_7s_loads_and_launches_print \
	run_needs_no_init_even_if_the_first_call_is_the_load \
	run_needs_no_init_even_if_the_functions_were_looked_up_before_hip_started
tap_main
