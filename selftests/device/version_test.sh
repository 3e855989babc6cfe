#!/bin/bash
# SPDX-License-Identifier: MIT
# GPU code that was built for another version of the writers' state is refused, and never connected.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$GPF_SRC/selftests/cubin/lib.sh"
# shellcheck source=selftests/hip/lib.sh
. "$GPF_SRC/selftests/hip/lib.sh"

REFUSAL="gpuprintf: some GPU code was built with the headers of another version of gpuprintf"
export GPUPRINTF_OUTPUT=stdout

# Makes the folder "next", with the header that the next version would have.
setup() {
	mkdir -p next/gpuprintf
	sed 's/^#define GPF_STATE_VERSION 1$/#define GPF_STATE_VERSION 2/' \
		"$GPF_SRC/uapi/gpuprintf/state.h" >next/gpuprintf/state.h
}

# assert_refused_once OUTPUT
assert_refused_once() {
	assert_eq 1 "$(grep -c "^$REFUSAL.*Rebuild" <<<"$1")" "$1"
}

# These are those of 0.1.0. If this fails, raise GPF_STATE_VERSION and pin the new ones.
test_the_first_version_keeps_its_layout_and_symbol() {
	cat >layout.c <<-'END'
		#include <stddef.h>
		#include <stdio.h>
		#include <gpuprintf/state.h>
		#define W(member) printf("%zu ", offsetof(struct gpf_writer, member));
		int main(void)
		{
			W(slots) W(flags) W(patience) W(tick_shift) W(tick_ns) W(filter) W(filter.first)
			W(filter.every) W(filter.nplaces) W(filter.block) W(filter.thread) W(filter.places)
			W(used) W(tail) W(head) W(polling) W(polled) W(beat) W(silent) W(waited)
			W(table_used) W(drops) W(sites) W(sites[0].id) W(sites[0].calls) W(sites[1])
			printf("%d %s\n", GPF_STATE_VERSION, GPF_STATE_SYMBOL);
		}
	END
	cc -I"$GPF_SRC/uapi" layout.c -o layout
	assert_eq "8 12 16 24 28 32 36 40 44 48 72 96 256 264 384 512 520 528 536 544 552 640 8832 \
8840 8848 8864 1 _Z16gpuprintf_writerIvE" "$(./layout)"
}

# Kernels are built with these. If this fails, give GPF_TYPED_SYMBOL another name.
test_typed_calls_keep_their_layout_and_symbol() {
	cat >typed.c <<-'END'
		#include <stddef.h>
		#include <stdio.h>
		#include <gpuprintf/typed.h>
		#define T(member) printf("%zu ", offsetof(struct gpf_typed, member));
		int main(void)
		{
			T(line) T(level) T(count) T(flags) T(types)
			printf("%d %x %x %x %d %u %s\n", GPF_TYPED_SHIFT, GPF_TYPED_LITERAL, GPF_TYPED_PLAIN,
			       GPF_TYPED_FEW, GPF_TYPED_WIDE_SHIFT, GPF_FEW_ARGS, GPF_TYPED_SYMBOL);
		}
	END
	cc -I"$GPF_SRC/uapi" typed.c -o typed
	assert_eq "8 12 13 14 16 56 8000 4000 2000 8 4 _Z15gpuprintf_typedIvE" "$(./typed)"
}

test_the_symbol_is_the_one_that_a_compiler_gives_the_variable() {
	local folder

	cat >name.cpp <<-'END'
		#include <gpuprintf/state.h>
		template <class T> __u64 gpuprintf_writer;
		__u64 *used = &gpuprintf_writer<GPF_STATE_TAG>;
		extern "C" int puts(const char *);
		int main() { puts(GPF_STATE_SYMBOL); }
	END
	for folder in next "$GPF_SRC/uapi"; do
		clang-19 -I"$folder" -I"$GPF_SRC/uapi" name.cpp -o name
		assert_eq "$(./name)" "$(nm name | grep -o '_Z16gpuprintf_writer.*')"
	done
}

test_cuda_code_of_another_version_is_refused() {
	local image output

	sed s/writerIvE/writerIA2_cE/ "$HERE/rebuilt.ptx" >next.ptx
	assemble 90 next.ptx next.cubin
	cubin rebuilt
	for image in image=next.cubin text=next.ptx; do
		output=$(stand_in "$BUILT/client-linked" "$image" load run=first load run=first \
			image=rebuilt load run=first)
		assert_refused_once "$output"
		assert_eq "$(lines "run on 0: "{native,native,first})" "$(grep ^run <<<"$output")"
	done
}

# hip_build FOLDER: makes FOLDER.code and FOLDER.so of other.hip, with that folder's headers first.
hip_build() {
	local compile=("$GPF_SRC/selftests/lib/hip-cc" 22 --offload-arch=gfx942 -O2 -fno-exceptions -fPIC
		-I"$1" -I"$GPF_SRC/uapi" -I"$GPF_SRC/lib/include" "$GPF_SRC/selftests/hip/other.hip")

	need_hip
	"${compile[@]}" --cuda-device-only -o "$1.code"
	"${compile[@]}" --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang "$1.code" -c -o "$1.o"
	cc -shared "$1.o" -L"$GPF_BUILD/lib" -lgpuprintf -o "$1.so"
}

test_hip_code_of_another_version_is_refused() {
	local output

	hip_build next
	output=$(on_hip "$HIP/modules" "$HIP_INIT" load=next.code get=other launch=1 load=next.code \
		"load=$HIP/other.code" get=other launch=3 wait 2>&1)
	assert_refused_once "$output"
	assert_eq "other 3" "$(grep ^other <<<"$output")"
	output=$(on_hip "$HIP/program" plugin ./next.so 2>&1)
	assert_refused_once "$output"
	assert_eq "main 0 0 main 0 0" "$(grep -v ^gpuprintf <<<"$output" | xargs)"
}

# Its variable is one word. Here the kernel prints only if the words after that are untouched.
test_hip_code_of_the_first_release_prints_without_a_kernels_name() {
	mkdir -p first/gpuprintf
	cat >first/gpuprintf/hip.h <<-'END'
		#include <gpuprintf/arch/amdgcn.h>
		static __attribute__((constant)) __u64 one_word __asm__(GPF_FIRST_STATE_SYMBOL);
		static __attribute__((constant, used)) volatile __u64 neighbour;
		#define GPF_WRITER (neighbour ? 0 : one_word)
		__attribute__((constructor(101))) static void start() { gpuprintf_hip_init(&one_word); }
	END
	echo '#include <gpuprintf/emit.h>' >first/gpuprintf/quick.h
	hip_build first
	export GPUPRINTF_OUTPUT=json:json
	on_hip "$HIP/modules" "$HIP_INIT" load=first.code get=other launch=2 wait
	on_hip "$HIP/program" library ./first.so
	assert_eq "other 2: null,other 1: null" "$(jq -r '"\(.message): \(.kernel)"' json | paste -sd,)"
}

tap_main
