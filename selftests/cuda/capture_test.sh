#!/bin/bash
# SPDX-License-Identifier: MIT
# CUDA programs' own printf under "gpuprintf run", on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_capture
}

# same_as_native PROGRAM ARGUMENT...: in any order, with all of the device's lines through the ring.
same_as_native() {
	"$@" | sort >native
	captured "$@" 2>err | sort | diff native -
	assert_eq "" "$(<err)"
	assert_eq "$(grep -cvE 'the host|^managed' native)" "$(wc -l <ring.json)" "lines of $*"
}

# The lines of "native names 5" each have the name that they claim.
assert_named() {
	assert_eq "641 1 1 640 2 2 1 3 3" \
		"$(fields message kernel | sed -E 's/^kernel (.)\|void named<(.)>\(float\*\)$/\1 \2/' | sort | uniq -c | xargs)"
}

check_strings() {
	cmp <("$1" strings 1 | sort) <(captured "$1" strings | sort)
}

# check_build FLAG...
check_build() {
	nvcc "$@" "$GPF_SRC/selftests/cuda/native.cu" -o program 2>/dev/null
	for scenario in text stack; do
		same_as_native ./program $scenario
	done
	check_strings ./program
	diff <(./program attributes) <(captured ./program attributes)
	captured ./program names 5 >/dev/null
	assert_named
	timeout 60 gpuprintf run -- ./program flood 1048576 >out
	assert_flood 1048576 out
}

test_ptx_for_an_older_gpu() {
	check_build -arch=sm_75 -maxrregcount=56
}

test_machine_code_alone() {
	check_build -arch=native --compress-mode=speed -Xfatbin -compress-all
}

test_machine_code_packed_with_zstd() {
	check_build -arch=native --compress-mode=size -Xfatbin -compress-all
}

test_separate_compilation() {
	check_build -arch=native -rdc=true
}

test_separate_compilation_for_an_older_gpu() {
	check_build -arch=sm_75 -rdc=true
}

test_a_debug_build() {
	check_build -arch=native -G
}

test_eager_loading() {
	CUDA_MODULE_LOADING=EAGER same_as_native "$CUDA/native" text
}

test_a_kernel_with_no_register_to_spare() {
	same_as_native "$CUDA/native" registers
}

test_a_warp_group_with_24_registers() {
	[[ $(gpu_arch) == 90 ]] || skip "needs compute capability 9.0"
	nvcc -gencode arch=compute_90a,code=sm_90a "$GPF_SRC/selftests/cuda/native.cu" -o program 2>/dev/null
	captured ./program few_registers >out
	assert_ids 384 out
}

test_every_way_to_load_and_launch() {
	cat >kernel.cu <<-'EOF'
		#include <cstdio>
		extern "C" __global__ void say(int n) { printf("line %d\n", n); }
	EOF
	for kind in ptx cubin fatbin; do
		nvcc "-arch=sm_$(gpu_arch)" -$kind kernel.cu
		same_as_native "$CUDA/loader" kernel.$kind
		assert_eq say "$(fields kernel | sort -u)"
	done
}

test_a_small_ring_waits_or_drops() {
	GPUPRINTF_RING_SIZE=64K timeout 60 gpuprintf run -- "$CUDA/native" flood 262144 | (sleep 1 && cat) >out
	assert_flood 262144 out
	GPUPRINTF_RING_SIZE=64K check_strings "$CUDA/native"
	timeout 60 gpuprintf run --ring-size 64K --full drop -- "$CUDA/native" flood 1048576 | cat >out
	dropped=$(awk '/^gpuprintf: .* dropped/ { n += $2 } END { print n }' out)
	((dropped > 0))
	assert_eq $((1048576 - dropped)) "$(grep ^thread out | sort -u | wc -l)"
}

test_filters_choose_on_the_gpu() {
	assert_eq "512 513 768 769" "$(GPUPRINTF_FILTER=block=2-3,thread=0-1 captured "$CUDA/native" flood 4096 | cut -d' ' -f2 | sort -n | xargs)"
	assert_eq 10 "$(GPUPRINTF_FILTER=first=10 captured "$CUDA/native" flood 65536 | wc -l)"
	assert_eq 656 "$(GPUPRINTF_FILTER=every=100 captured "$CUDA/native" flood 65536 | wc -l)"
	assert_eq "" "$(GPUPRINTF_FILTER=level=warn captured "$CUDA/native" flood 4096)"
}

test_a_failed_assert_is_a_line_and_is_reported_as_ever() {
	line=$(grep -n 'assert(threadIdx.x % 100' "$GPF_SRC/selftests/cuda/native.cu" | cut -d: -f1)
	"$CUDA/native" assert 2>&1 | sort >native
	GPUPRINTF_FILTER=thread=0,first=1 captured "$CUDA/native" assert 2>&1 | sort | diff native -
	assert_contains "$(<native)" cudaErrorAssert
	assert_eq "[0, 0, 0]|[62, 0, 0] [0, 0, 0]|[63, 0, 0] [1, 0, 0]|[62, 0, 0] [1, 0, 0]|[63, 0, 0]" \
		"$(fields block thread | sort | xargs)"
	assert_eq "assert|3|$line|checked(unsigned int)|void checked(unsigned int): Assertion \`threadIdx.x % 100 < limit\` failed." \
		"$(fields event priority line kernel message | sort -u)"
	assert_match "$(fields file | sort -u)" 'native.cu$'
}

test_each_death_of_a_context_is_one_line() {
	local line='fault|3|store_at(int*)|CUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered; in flight: store_at(int*)'

	diff <("$CUDA/native" fault 2>&1) <(captured "$CUDA/native" fault 2>&1)
	assert_eq "$line" "$(fields event priority kernel message)"
	for reset in 0 1; do
		captured "$CUDA/native" unseen_fault $reset
		assert_eq "$line" "$(fields event priority kernel message)" "reset $reset"
	done
}

test_a_trap_does_not_cut_other_warps_off() {
	nvcc -include gpuprintf/printf.h "$GPF_SRC/selftests/cuda/native.cu" -o rebuilt "${CUDA_FLAGS[@]}"
	captured "$CUDA/native" traps >out
	assert_ids 64 <(cut -d' ' -f2 out)
	assert_match "$(fields event message | tail -1)" '^fault\|CUDA_ERROR_LAUNCH_FAILED.*in flight: give_up\(\)$'
	./rebuilt traps >out
	assert_ids 64 <(cut -d' ' -f2 out)
}

test_code_that_stays_native_is_named_once_when_it_runs() {
	cat >full.cu <<-'EOF'
		#include <cstdio>
		__constant__ char table[65536];
		__global__ void quiet() {}
		__global__ void loud(int i) { printf("%d\n", table[i]); }
		int main(int argc, char **) { quiet<<<1, 1>>>(); while (--argc) loud<<<1, 1>>>(argc); return cudaDeviceSynchronize(); }
	EOF
	nvcc -arch=native full.cu -o full
	assert_eq "" "$(captured ./full 2>&1)"
	assert_eq "0 0" "$(captured ./full 1 2 2>err | xargs)"
	assert_match "$(<err)" '^gpuprintf: the kernel loud\(int\) [^:]*: its constant memory is full$'
}

test_a_module_with_nearly_all_of_constant_memory_is_captured() {
	cat >most.cu <<-'EOF'
		#include <cstdio>
		__constant__ char table[65000] = "text";
		__global__ void loud(int i) { printf("%s %c\n", "a", table[i]); }
		int main() { loud<<<1, 1>>>(2); return cudaDeviceSynchronize(); }
	EOF
	nvcc -arch=native most.cu -o most
	assert_eq "a x" "$(captured ./most 2>&1)"
	assert_eq "loud(int)" "$(fields kernel)"
}

test_gccs_openmp_offload() {
	need_built "$CUDA/openmp" "needs gcc's offload compiler"
	OMP_TARGET_OFFLOAD=mandatory same_as_native "$CUDA/openmp"
	assert_ids 100 native
}

test_rebuilt_code_names_its_kernels() {
	for flags in -arch=sm_75 "-arch=native -rdc=true" "-arch=native -G"; do
		# shellcheck disable=SC2086 # several flags
		nvcc $flags -include gpuprintf/printf.h "$GPF_SRC/selftests/cuda/native.cu" -o rebuilt "${CUDA_FLAGS[@]}"
		rm -f ring.json
		GPUPRINTF_OUTPUT=json:ring.json ./rebuilt names 5
		assert_named
		captured ./rebuilt names 5 >/dev/null
		assert_named
	done
}

test_a_rebuild_alone_captures_and_marks_mismatches() {
	nvcc -include gpuprintf/printf.h "$GPF_SRC/selftests/cuda/native.cu" -o rebuilt "${CUDA_FLAGS[@]}"
	./rebuilt flood 1048576 >out
	assert_flood 1048576 out
	GPUPRINTF_OUTPUT=stdout,json:ring.json ./rebuilt text >out
	diff <("$CUDA/native" text) out
	assert_match "$(grep 'no arguments' ring.json)" 'native.cu","line":[0-9]+'
	assert_fails grep 'the host' ring.json
	assert_match "$(./rebuilt mismatch)" '^<gpuprintf: .*>$'
	# Registers are the compiler's to give here. If they run out, the user is told what to do.
	assert_match "$(./rebuilt registers 2>&1 | xargs)" '^step 0 step 1$|__launch_bounds__'
}

test_the_cuda_guide_is_right() {
	check_guide cuda.md
}

tap_main
