#!/bin/bash
# SPDX-License-Identifier: MIT
# PTX under "gpuprintf run": what the driver's compiler is asked, and the cache of its answers.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

PTX=text=$HERE/prints.ptx
COMPILE="compile --gpu-name=sm_90a"
CHANGED="cuModuleLoadData changed"

test_ptx_is_compiled_and_then_rebound() {
	assert_eq "$(lines "$COMPILE" "$CHANGED" "run on 0: table(double*)")" \
		"$(client "$PTX" load run=_Z5tablePd)"
	cubin prints 90a
	assert_eq "$(cuobjdump -res-usage prints | grep -o 'REG.*LOCAL')" \
		"$(cuobjdump -res-usage loaded | grep -o 'REG.*LOCAL')"
}

test_each_option_becomes_a_flag_that_ptxas_takes() {
	local pair

	for pair in 0:40=--maxrregcount=40 7:1=--opt-level=1 7:4=--opt-level=3 11:1=--device-debug \
		12:1=--verbose 13:1=--generate-line-info 14:1=--def-load-cache=cg 14:2=--def-load-cache=ca \
		30:0=--position-independent-code=false 31:2=--minnctapersm=2 32:128=--maxntid=128 \
		33:1=--override-directive-values; do
		assert_eq "$(lines "$COMPILE ${pair#*=}" "cuModuleLoadDataEx changed")" \
			"$(client "$PTX" "option=${pair%%=*}" load=cuModuleLoadDataEx)"
	done
}

test_options_that_change_nothing_give_no_flag() {
	assert_eq "$(lines "$COMPILE" "cuLibraryLoadData changed")" \
		"$(client "$PTX" option={0:0,2:0,8:0,9:90,11:0,14:0} load=cuLibraryLoadData)"
}

test_a_fat_binarys_options_come_before_the_programs() {
	fatbin fat --cmdline=-O1 "75:$HERE/prints.ptx"
	assert_eq "$(lines "$COMPILE -O1 --maxrregcount=40" "cuLibraryLoadData changed")" \
		"$(client image=fat option=0:40 load=cuLibraryLoadData)"
}

test_an_unknown_option_keeps_the_original() {
	client "$PTX" option=99:1 load=cuModuleLoadDataEx run=_Z5printi >out
	assert_match "$(<out)" $'^cuModuleLoadDataEx original\ngpuprintf: .*print\\(int\\).*compiler option.*\nrun on 0: native$'
}

test_ptx_that_does_not_compile_is_left_to_the_driver() {
	sed 's/ret;/nonsense;/' "$HERE/prints.ptx" >bad.ptx
	assert_eq "$(lines "$COMPILE" "cuModuleLoadData original")" "$(client text=bad.ptx load)"
}

test_the_program_gets_the_compilers_log_even_from_the_cache() {
	local steps=("$PTX" option={12:1,3:,4:200} load=cuModuleLoadDataEx log)

	assert_match "$(client "${steps[@]}")" '^compile.*log ptxas info'
	assert_match "$(client "${steps[@]}")" '^cuModule.*log ptxas info'
}

test_the_drivers_variables_are_honoured() {
	cubin prints
	fatbin fat 90:prints "75:$HERE/prints.ptx"
	assert_eq "$CHANGED" "$(client image=fat load)"
	assert_eq "$(lines "$COMPILE" "$CHANGED")" "$(CUDA_FORCE_PTX_JIT=1 client image=fat load)"
	assert_eq "cuModuleLoadData original" "$(CUDA_DISABLE_PTX_JIT=1 client "$PTX" load)"
}

# How often one run compiles: for the module, and for the writer.
compiles() {
	trace "$PTX" load run=_Z5printi >out
	assert_contains "$(<out)" "run on 0: print(int)"
	grep -c ^compile out || true
}

test_a_second_run_compiles_nothing() {
	assert_eq 2 "$(compiles)"
	mv loaded first
	assert_eq 0 "$(compiles)"
	cmp first loaded
}

test_the_cache_tells_gpus_options_and_code_apart() {
	client "$PTX" load >/dev/null
	assert_contains "$(DRIVER_GPUS=86 client "$PTX" load)" "compile --gpu-name=sm_86"
	assert_contains "$(client "$PTX" option=0:40 load=cuModuleLoadDataEx)" "$COMPILE"
	sed 's/limit = 7/limit = 8/' "$HERE/prints.ptx" >other.ptx
	assert_contains "$(client text=other.ptx load)" "$COMPILE"
}

test_a_corrupt_file_is_replaced() {
	local file

	assert_eq 2 "$(compiles)"
	for file in cache/gpuprintf-ptx/*; do
		printf garbage | dd of="$file" bs=1 seek=$(($(stat -c%s "$file") - 2000)) conv=notrunc status=none
	done
	assert_eq 2 "$(compiles)"
	truncate -s 20 cache/gpuprintf-ptx/*
	assert_eq 2 "$(compiles)"
	assert_eq 0 "$(compiles)"
}

test_cuda_cache_disable_stops_reads_and_writes() {
	assert_eq 2 "$(CUDA_CACHE_DISABLE=1 compiles)"
	assert_fails test -e cache/gpuprintf-ptx
	assert_eq 2 "$(compiles)"
	assert_eq 2 "$(CUDA_CACHE_DISABLE=1 compiles)"
}

test_a_cache_that_others_can_write_is_not_read() {
	assert_eq 2 "$(compiles)"
	chmod go+w cache/gpuprintf-ptx
	assert_eq 2 "$(compiles)"
}

tap_main
