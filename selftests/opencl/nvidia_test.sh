#!/bin/bash
# SPDX-License-Identifier: MIT
# The other OpenCL tests again, on NVIDIA's driver.
# timeout: 600
# shellcheck disable=SC2028 # the escapes are for OpenCL C
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

on_nvidia() {
	need_gpu
	unset OCL_ICD_VENDORS
	CLRUN_PLATFORM=NVIDIA native || skip "needs NVIDIA's OpenCL"
	OPENCL_ON=nvidia GPF_ONLY=. "$GPF_SRC/selftests/opencl/$1_test.sh"
}

test_builds() {
	on_nvidia build
}

test_output() {
	on_nvidia output
}

test_gpuprintf() {
	on_nvidia gpuprintf
}

test_names() {
	on_nvidia names
}

# Whatever is compiled adds a file to the driver's cache.
test_a_second_run_is_served_from_the_drivers_cache() {
	local files

	need_gpu
	unset OCL_ICD_VENDORS CUDA_CACHE_DISABLE
	export CLRUN_PLATFORM=NVIDIA CUDA_CACHE_PATH=$PWD/cache
	native || skip "needs NVIDIA's OpenCL"
	printf '#include "word.h"\nkernel void k(global int *p) { printf(WORD); }\n' >k.cl
	echo '#define WORD "one\n"' >word.h
	assert_eq one "$(through_ring options="-I $PWD" build=k.cl run=k finish)"
	files=$(find cache -type f | sort)
	assert_match "$files" /./
	assert_eq one "$(through_ring options="-I $PWD" build=k.cl run=k finish)"
	assert_eq "$files" "$(find cache -type f | sort)"
	sed -i s/one/two/ word.h
	assert_eq two "$(through_ring options="-I $PWD" build=k.cl run=k finish)"
}

by_file() {
	vendors "$@"
	GPUPRINTF_OUTPUT=file:ring.txt native build="$KERNELS" run=count:100000:100 finish >around.txt 2>&1
	assert_eq "" "$(grep -v 'no version information' around.txt)" "beside the ring"
	check_lines 100000 <ring.txt
	rm ring.txt
}

# Under the system's loader, and those in the folders that $OPENCL_LOADERS lists.
test_a_file_is_door_enough() {
	local driver=libnvidia-opencl.so.1 path=${LD_LIBRARY_PATH:-} loader

	need_gpu
	unset OCL_ICD_FILENAMES
	export CLRUN_PLATFORM=NVIDIA
	vendors $driver
	native || skip "needs NVIDIA's OpenCL"
	for loader in "" ${OPENCL_LOADERS:-}; do
		echo "under ${loader:-the default loader}"
		export LD_LIBRARY_PATH=$loader${loader:+${path:+:}}$path
		by_file "$LAYER" $driver
		by_file $driver "$LAYER"
		OPENCL_LAYERS=$LAYER OCL_ICD_FILENAMES=$LAYER by_file "$LAYER" $driver
	done
}

tap_main
