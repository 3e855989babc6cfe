#!/bin/bash
# SPDX-License-Identifier: MIT
# What can be shown of CUDA with its compiler and no GPU.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

command -v nvcc >/dev/null || skip "needs nvcc"
no_sanitizer "nvcc links without the sanitizer's runtime"

test_code_that_never_prints_is_left_alone() {
	printf '#include <gpuprintf.h>\n__global__ void quiet(int *p) { *p = 1; gpuprintf_debug("x"); }\n' >quiet.cu
	nvcc -ptx -DGPUPRINTF_MAX_LEVEL=GPUPRINTF_INFO quiet.cu "${CUDA_FLAGS[@]}"
	assert_fails grep 'ld.*gpuprintf_\(writer\|typed\)\|vprintf' quiet.ptx
}

test_an_inline_call_needs_no_stack_frame() {
	nvcc -DGPUPRINTF_INLINE=1 -arch=sm_90 -cubin -Xptxas -v "$GPF_SRC/examples/cuda/hello.cu" "${CUDA_FLAGS[@]}" 2>log
	assert_eq "0 bytes stack frame" "$(grep -o '[0-9]* bytes stack frame' log | sort -u)"
}

# The library cannot take printf over there.
test_calls_for_an_old_gpu_share_a_writer() {
	{
		echo '__global__ void k(int *p) {'
		seq -f 'SAY("%%d\n", p[%g]);' 40
		echo '}'
	} >many.cu
	nvcc -ptx -include gpuprintf/printf.h -DSAY=printf -DGPF_OWN_WRITER=1 many.cu -o rebuilt.ptx \
		"${CUDA_FLAGS[@]}"
	nvcc -ptx -include gpuprintf.h -DSAY=gpuprintf -DGPF_OWN_WRITER=1 many.cu "${CUDA_FLAGS[@]}"
	assert_eq "1 1" "$(grep -hc 'gridid' rebuilt.ptx many.ptx | xargs)"
}

# registers FLAG...: of each kernel of registers.cu, rounded up to the 8 that a GPU deals out.
registers() {
	nvcc -arch=sm_90 -cubin -Xptxas -v "$GPF_SRC/selftests/bench/registers.cu" "$@" \
		"${CUDA_FLAGS[@]}" 2>&1 | grep -oP 'Used \K\d+' | sort -n | awk '{ print int(($1 + 7) / 8) }'
}

test_a_call_takes_no_more_registers_than_printf() {
	paste <(registers -DSAY=printf) <(registers -DSAY=gpuprintf -include gpuprintf.h) \
		<(registers -DSAY=printf -include gpuprintf/printf.h) | tee counts
	assert_eq 4 "$(awk 'NF == 3 && $2 <= $1 && $3 <= $1' counts | wc -l)"
}

test_host_calls_keep_their_long_doubles() {
	printf '%s\n' 'int main() { printf("%Lf ", 0.5L); gpuprintf("%.20Lf\n", 0.1L); }' >host.cu
	nvcc -include gpuprintf/printf.h host.cu -o host "${CUDA_FLAGS[@]}" 2>log
	assert_eq "" "$(<log)"
	assert_eq "0.500000 0.10000000000000000000" "$(./host)"
}

# The device's calls go to the ring, and the host's stay libc's.
assert_rebuilt() {
	assert_contains "$(strings "$1")" gpuprintf_typed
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
