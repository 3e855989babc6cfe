#!/bin/bash
# SPDX-License-Identifier: MIT
# What can be shown of CUDA with its compiler and no GPU.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

command -v nvcc >/dev/null || skip "needs nvcc"
no_sanitizer "nvcc links without the sanitizer's runtime"
PLAIN=$GPF_SRC/examples/cuda/rebuild/plain.cu

# rewrite FILE ARCH: the target of the PTX that capture would load, or why there is none.
rewrite() {
	"$CUDA/rewrite" "$@" | grep -m1 -E '^(\.target|machine code|silent)' || true
}

test_captured_ptx_assembles_and_keeps_its_register_limit() {
	nvcc -arch=sm_90 -ptx "$GPF_SRC/selftests/cuda/native.cu"
	"$CUDA/rewrite" native.ptx 90 >captured.ptx
	assert_fails grep '\.extern.*vprintf' captured.ptx
	ptxas -v -arch=sm_90 captured.ptx 2>log
	assert_match "$(grep -A4 "entry function '_Z7crowded" log | xargs -d '\n')" 'Used (6[0-4]|[3-5][0-9]) registers'
}

test_ptx_for_an_old_target_is_captured() {
	nvcc -ptx "$PLAIN"
	sed -i 's/sm_75/sm_52/' plain.ptx
	"$CUDA/rewrite" plain.ptx 90 >captured.ptx
	assert_eq ".target sm_52" "$(grep '^\.target' captured.ptx)"
	ptxas -arch=sm_90 captured.ptx
}

test_ptx_is_taken_only_where_it_means_what_the_machine_code_does() {
	nvcc -fatbin "$PLAIN" -o mixed -gencode 'arch=compute_80,code=[sm_80,compute_80]' \
		-gencode arch=compute_90,code=sm_90 -gencode 'arch=compute_100a,code=[sm_100a,compute_100a]'
	assert_eq ".target sm_80" "$(rewrite mixed 86)"
	assert_eq "machine code" "$(rewrite mixed 90)"
	assert_eq ".target sm_100a" "$(rewrite mixed 100)"
	assert_eq ".target sm_80" "$(rewrite mixed 120)"
}

test_every_kind_of_compression_is_read() {
	nvcc -ptx "$PLAIN"
	for option in --compress=false --compress-mode={speed,size}; do
		fatbinary --create=packed "$option" --image3=kind=ptx,sm=75,file=plain.ptx
		assert_eq ".target sm_75" "$(rewrite packed 90)" "$option"
	done
}

test_a_cubin_is_captured_by_its_own_ptx_in_tritons_cache() {
	export TRITON_CACHE_DIR=$PWD/cache
	mkdir -p cache/{a,b}
	nvcc -ptx "$PLAIN" -o cache/a/count.ptx
	sed 's/sm_75/sm_80/' cache/a/count.ptx >cache/b/count.ptx
	ptxas -arch=sm_80 cache/b/count.ptx -o image
	ptxas -arch=sm_75 cache/a/count.ptx -o cache/a/count.cubin
	touch cache/{a,b}/count.json
	assert_eq "machine code" "$(rewrite image 80)"
	cp image cache/b/count.cubin
	assert_eq ".target sm_80" "$(rewrite image 80)"
}

test_code_that_never_prints_is_left_alone() {
	printf '#include <gpuprintf.h>\n__global__ void quiet(int *p) { *p = 1; gpuprintf_debug("x"); }\n' >quiet.cu
	nvcc -ptx -DGPUPRINTF_MAX_LEVEL=GPUPRINTF_INFO quiet.cu "${CUDA_FLAGS[@]}"
	assert_fails grep 'ld.const.*gpuprintf_writer' quiet.ptx
	assert_eq silent "$(rewrite quiet.ptx 90)"
}

test_a_call_needs_no_stack_frame() {
	nvcc -arch=sm_90 -cubin -Xptxas -v "$GPF_SRC/examples/cuda/hello.cu" "${CUDA_FLAGS[@]}" 2>log
	assert_eq "0 bytes stack frame" "$(grep -o '[0-9]* bytes stack frame' log | sort -u)"
}

test_many_calls_can_share_their_code() {
	{
		echo '__global__ void k(int *p) {'
		seq -f 'SAY("%%d\n", p[%g]);' 40
		echo '}'
	} >many.cu
	nvcc -ptx -include gpuprintf/printf.h -DSAY=printf many.cu -o rebuilt.ptx "${CUDA_FLAGS[@]}"
	nvcc -ptx -include gpuprintf.h -DSAY=gpuprintf -DGPUPRINTF_INLINE=0 many.cu "${CUDA_FLAGS[@]}"
	assert_eq "1 1" "$(grep -hc 'gridid' rebuilt.ptx many.ptx | xargs)"
}

test_host_calls_keep_their_long_doubles() {
	printf '%s\n' 'int main() { printf("%Lf ", 0.5L); gpuprintf("%.20Lf\n", 0.1L); }' >host.cu
	nvcc -include gpuprintf/printf.h host.cu -o host "${CUDA_FLAGS[@]}" 2>log
	assert_eq "" "$(<log)"
	assert_eq "0.500000 0.10000000000000000000" "$(./host)"
}

# The device's calls go to the ring, and the host's stay libc's.
assert_rebuilt() {
	assert_contains "$(strings "$1")" gpuprintf_writer
	assert_fails grep -x vprintf <(strings "$1")
	if have_gpu; then
		"$1" >out
		assert_eq "host: no error" "$(tail -1 out)"
		assert_ids 65536 <(grep -v ^host out)
	else
		assert_match "$(GPUPRINTF_OUTPUT=file:ring "$1")" '^host: '
		assert_fails test -s ring
	fi
}

test_a_makefile_rebuild_captures_printf() {
	install_here
	cp -r "$GPF_SRC/examples/cuda/rebuild" .
	make -C rebuild
	assert_rebuilt rebuild/plain
}

test_a_cmake_rebuild_captures_printf() {
	install_here
	cp -r "$GPF_SRC/examples/cuda/rebuild" .
	cmake -S rebuild -B made -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
	cmake --build made
	assert_rebuilt made/plain
}

tap_main
