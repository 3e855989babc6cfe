#!/bin/bash
# SPDX-License-Identifier: MIT
# GPU code that was built for another version of the writers' state is refused, and never connected.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$GPF_SRC/selftests/cubin/lib.sh"

HIP=$GPF_BUILD/selftests/hip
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

# Makes the code object and the plug-in of other.hip, with the folder "next" first.
hip_build() {
	local flags=(-x hip --offload-arch=gfx90a -nogpuinc -fhip-new-launch-api -D__HIP_PLATFORM_AMD__
		"$GPF_SRC/selftests/hip/other.hip")

	"$GPF_SRC/selftests/wave/retarget" next.code -Inext "${flags[@]}" --cuda-device-only
	clang-19 -Inext -I"$GPF_SRC"/{uapi,lib/include} "${flags[@]}" -nogpulib --cuda-host-only -O2 \
		-fno-exceptions -fPIC -Xclang -cuid=other -Xclang -fcuda-include-gpubinary -Xclang next.code -c -o next.o
	cc -shared next.o "$HIP/fake/libamdhip64.so.5" -L"$GPF_BUILD/lib" -lgpuprintf -o next.so
}

test_hip_code_of_another_version_is_refused() {
	local output

	hip_build
	export LD_LIBRARY_PATH=$HIP/fake${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	output=$("$HIP/modules" next.code next.code "$HIP/other.code" 2>&1)
	assert_refused_once "$output"
	assert_eq "other 3 module 3.0" "$(grep ^other <<<"$output")"
	output=$("$HIP/program" plugin ./next.so 2>&1)
	assert_refused_once "$output"
	assert_eq "main 0 0 main 0 0" "$(grep -v ^gpuprintf <<<"$output" | xargs)"
}

tap_main
