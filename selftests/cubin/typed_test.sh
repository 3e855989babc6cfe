#!/bin/bash
# SPDX-License-Identifier: MIT
# Modules with typed calls, in a program that links the library and is not under "gpuprintf run".
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

VARIABLE=_Z15gpuprintf_typedIvE
PRINT=run=_Z5printi
QUIET=run=_Z5quietPi
LOAD_BOTH=(image=typed load get=_Z5printi get=_Z5quietPi)
TYPED="run on 0: print(int), typed"

# So that the writer is compiled once.
CUDA_CACHE_PATH=$(mktemp -d)
export CUDA_CACHE_PATH
trap 'rm -r "$CUDA_CACHE_PATH"' EXIT

setup() {
	cubin prints
	{
		cat "$HERE/prints.ptx"
		echo ".visible .global .align 8 .u64 $VARIABLE;"
	} >typed.ptx
	assemble 90 typed.ptx typed
}

# linking STEP...: as "client" does.
linking() {
	stand_in "$BUILT/client-linked" "$@" | sed -E '/^(event|ring|compile .*--compile-only)/d'
}

# primes WANTED STEP...: WANTED has pGPU for a primer, and k for any other kernel.
primes() {
	assert_eq "$1" "$(linking "${@:2}" |
		sed -nE 's/^run on.*/k/p; s/^primer on (.).*/p\1/p; /^failed|gives/p' | xargs)" "${*:2}"
}

test_a_module_is_captured_and_marks_its_calls_once_its_doors_are_open() {
	local wanted

	wanted=$(lines "cuModuleLoadData changed" "$TYPED")
	assert_eq "$wanted" "$(linking image=typed load $PRINT)"
	assert_eq "$wanted" "$(client image=typed load $PRINT)"
	assert_eq "compile --gpu-name=sm_90a"$'\n'"$wanted" "$(linking text=typed.ptx load $PRINT)"
}

test_each_context_marks_its_own_calls() {
	assert_eq "$(lines "run on "{0,1,0}": print(int), typed")" "$(DRIVER_GPUS="90 90" linking \
		image=typed load=cuLibraryLoadData $PRINT device=1 launch device=0 launch | sed 1d)"
}

test_calls_stay_unmarked_if_the_doors_cannot_be_opened() {
	install -Dt driver "$BUILT/libcuda.so.1"
	# It hides this machine's compiler, if there is one.
	cp driver/libcuda.so.1 driver/libnvidia-ptxjitcompiler.so.1
	assert_eq "$(lines "cuModuleLoadData changed" "$(notice "print(int)" \
		"the driver's compiler, libnvidia-ptxjitcompiler.so.1, is missing or too old")" \
		"run on 0: native")" \
		"$(CUDA_CACHE_DISABLE=1 DRIVER=$PWD/driver linking image=typed load $PRINT)"
}

test_a_module_that_stays_native_says_so_once() {
	assert_eq "$(lines "cuModuleLoadData original" \
		"$(notice "print(int)" "the driver refuses the changed code")" "run on 0: native"{,})" \
		"$(DRIVER_REFUSES=now linking image=typed load $PRINT launch | sed 1,2d)"
}

test_so_does_one_that_could_not_be_read() {
	local steps=(image=packed load "$PRINT" launch)

	fatbin packed --concat 90:typed 90:typed
	assert_eq "$(lines "cuModuleLoadData original" "$(notice "that is starting" \
		"its code could not be read as it loaded; build it with -DGPUPRINTF_INLINE=1")" \
		"run on 0: native"{,})" \
		"$(DRIVER_VARIABLE=$VARIABLE linking "${steps[@]}" | grep -v '^failed cuModuleGetGlobal')"
	assert_lacks "$(linking "${steps[@]}")" gpuprintf:
}

test_a_door_leads_to_the_filter_first_only_if_there_is_one() {
	assert_eq "$TYPED" "$(linking image=typed load $PRINT | sed 1d)"
	assert_eq "$TYPED, filtered" "$(GPUPRINTF_FILTER=block=0 linking image=typed load $PRINT | sed 1d)"
}

test_a_new_module_finds_no_verdict_of_an_older_one() {
	assert_eq 2 "$(GPUPRINTF_FILTER='!format=a' linking image=typed load $PRINT load $PRINT |
		grep -cxF "$TYPED, filtered")"
}

test_parts_are_linked_though_none_of_several_gpus_is_in_use() {
	local steps=(leave image=fat wrap=parts load=cuLibraryLoadData device=1 "$PRINT")

	export DRIVER_GPUS="90 90"
	fatbin fat 75:typed.ptx
	linked 90 typed.ptx linked
	assert_eq "$(lines "link $(stat -c%s fat) bytes" "cuLibraryLoadData changed" \
		"run on 1: print(int), typed")" "$(linking "${steps[@]}")"
	# Other code is not worth a context.
	fatbin fat "75:$HERE/prints.ptx"
	assert_eq "$(lines "cuLibraryLoadData original" "$(notice "print(int)" \
		"it has to be linked before any GPU is in use; build it for this one")" \
		"run on 1: native")" "$(client "${steps[@]}")"
}

test_a_rebuild_captures_plain_printf_in_code_that_loads_after() {
	assert_eq "$(lines "cuModuleLoadData original" "run on 0: native" "cuModuleLoadData changed" \
		"run on 0: print(int)")" "$(linking image=prints load $PRINT capture load $PRINT)"
}

test_the_primer_goes_once_ahead_of_a_kernel_that_cannot_print() {
	primes "p0 k k k k" "${LOAD_BOTH[@]}" launch launch get=_Z5tablePd $QUIET $PRINT
	assert_contains "$(linking "${LOAD_BOTH[@]}" stream=7 launch)" "primer on 0, stream 7"
}

test_the_size_of_cudas_fifo_can_be_set_after_the_primer() {
	assert_eq "limit 2048 limit 4096 limit 8192" \
		"$(linking "${LOAD_BOTH[@]}" fifo=2048 launch fifo=4096 stack=8192 | grep -E '^limit|gives' | xargs)"
	assert_contains "$(linking "${LOAD_BOTH[@]}" launch stack=0)" "gives 1"
}

test_it_is_left_out_where_it_is_of_no_use() {
	primes "k k" "${LOAD_BOTH[@]}" $PRINT $QUIET
	primes "k" image=typed load $QUIET
	primes "k" capture image=prints load get=_Z5printi $QUIET
	NV_COMPUTE_PROFILER_PERFWORKS_DIR=. primes "k" "${LOAD_BOTH[@]}" launch
}

test_it_stays_out_of_a_graph() {
	primes "k p0 k" "${LOAD_BOTH[@]}" stream=7 on_stream=cuStreamBeginCapture_v2 launch \
		on_stream=cuStreamEndCapture launch
}

test_each_context_is_primed_once() {
	DRIVER_GPUS="90 90" primes "p1 k p0 k k" "${LOAD_BOTH[@]}" device=1 "${LOAD_BOTH[@]}" launch \
		device=0 "${LOAD_BOTH[@]}" launch device=1 "${LOAD_BOTH[@]}" launch
	DRIVER_GPUS="90 90" primes "p0 k" image=typed load=cuLibraryLoadData get=_Z5printi function \
		device=1 get=_Z5printi function device=0 $QUIET
}

test_a_reset_context_is_primed_again() {
	primes "p0 k p0 k" "${LOAD_BOTH[@]}" launch reset "${LOAD_BOTH[@]}" launch
	primes "p0 k k" "${LOAD_BOTH[@]}" launch release "${LOAD_BOTH[@]}" launch
}

test_no_other_thread_overtakes_the_primer() {
	DRIVER_DAWDLES=1 primes "p0 k k" "${LOAD_BOTH[@]}" race
}

tap_main
