#!/bin/bash
# SPDX-License-Identifier: MIT
# What nvcc accepts, it accepts with the flags of gpuprintf-printf. And NVRTC accepts <gpuprintf.h>.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

command -v nvcc >/dev/null || skip "needs nvcc"
no_sanitizer "nvcc links without the sanitizer's runtime"

SOURCES=$GPF_SRC/selftests/cuda/rebuild
STRICT=(-Werror all-warnings -Xcompiler "-Wall,-Wextra,-Wshadow,-Wconversion")

rebuild() {
	nvcc -include gpuprintf/printf.h "$@" "${CUDA_FLAGS[@]}"
}

# assert_placed SOURCE PTX: just the marked lines make typed calls. With -rdc, each has a constant
# that holds its line and, above that, its level.
assert_placed() {
	diff <(grep -n '/\* placed \*/' "$1" | cut -d: -f1) <(
		grep -oE -- '-?\b[0-9]{11,}\b' "$2" | while read -r word; do
			((word & 0xf8ffff0000 || !(word >> 32 & 7))) || echo $((word & 0xffff))
		done | sort -nu
	)
}

# check_places NAME OPTION...
check_places() {
	rebuild -ptx -rdc=true "${STRICT[@]}" "${@:2}" "$SOURCES/$1.cu"
	ptxas -c -arch="$(sed -n 's/^\.target //p' "$1.ptx")" "$1.ptx"
	assert_placed "$SOURCES/$1.cu" "$1.ptx"
}

# The warnings are of arguments that do not suit their formats.
test_calls_keep_their_places() {
	nvcc -ptx -w "$SOURCES/calls.cu"
	check_places calls -std=c++14 -diag-suppress 181,224
	check_places calls -std=c++20 -diag-suppress 181,224
}

test_other_things_may_be_named_printf() {
	nvcc -ptx "$SOURCES/names.cu"
	check_places names
}

test_printf_may_be_declared_again() {
	local linkage

	for linkage in '' 'extern "C"' 'extern "C" __device__' 'extern "C" __host__ __device__'; do
		echo "#define LINKAGE $linkage" >linkage.h
		check_places declares -include linkage.h
	done
}

test_clang_may_be_the_host_compiler() {
	nvcc -ccbin clang++ -ptx -DLINKAGE= "$SOURCES/declares.cu" || skip "needs a clang that nvcc takes"
	check_places names -ccbin clang++
	rebuild -ccbin clang++ -cubin -DLINKAGE= "$SOURCES/declares.cu"
	nvcc -ccbin clang++ -ptx -Werror all-warnings "$GPF_SRC/examples/cuda/hello.cu" "${CUDA_FLAGS[@]}"
}

test_host_code_behaves_the_same() {
	nvcc "$SOURCES/host.cu" -o native
	rebuild "${STRICT[@]}" -O2 -D_FORTIFY_SOURCE=2 "$SOURCES/host.cu" -o rebuilt
	assert_eq 7 "$(./native | wc -l)"
	diff <(./native) <(./rebuilt)
}

test_calls_through_a_declaration_print_the_same() {
	need_gpu
	nvcc -arch=native -DLINKAGE= "$SOURCES/declares.cu" -o native
	./native >expected
	assert_contains "$(<expected)" "1 0.500000 text"
	for option in -O2 -G -rdc=true; do
		rebuild -arch=native $option -DLINKAGE= "$SOURCES/declares.cu" -o rebuilt
		: >ring.json
		GPUPRINTF_OUTPUT=stdout,json:ring.json ./rebuilt | diff expected -
		assert_eq 8 "$(wc -l <ring.json)"
		diff <(grep -n '/\* placed \*/' "$SOURCES/declares.cu" | cut -d: -f1) <(fields line | grep '[1-9]')
	done
}

test_the_programs_own_macros_win() {
	cat >macros.cu <<-'EOF'
		#undef printf
		__global__ void native() { printf("native\n"); }
		#define printf(...) 0
		__global__ void silent() { (void)printf("%d\n", undeclared); }
	EOF
	rebuild -ptx "${STRICT[@]}" macros.cu
	assert_eq 1 "$(grep -c '^\svprintf,' macros.ptx)"
	printf '%s\n' '__device__ int mine(int x) { return x; }' \
		'__global__ void k(int *x) { *x = printf(1); }' >renamed.cu
	rebuild -ptx "${STRICT[@]}" -Dprintf=mine renamed.cu
}

# names 0|1 OPTION...: those in a file's other headers, or in ours.
names() {
	"${@:2}" -E empty.cu | awk -v want="$1" '/^# [0-9]+ "/ { ours = $3 ~ /\/gpuprintf[^.]*\.h"/; next } ours == want' |
		sed -E 's/"([^"\\]|\\.)*"//g' | grep -oP '\b[A-Za-z_]\w*' | grep -viE '^(gpf|gpuprintf|__)' | sort -u
}

test_the_command_line_may_define_any_name() {
	touch empty.cu
	{
		names 0 nvcc
		grep -oP 'defined\(\K\w+' "$GPF_SRC/lib/include/gpuprintf/clashes.h"
	} >known
	{ names 1 rebuild && names 1 rebuild -DGPUPRINTF_INLINE=1; } >ours
	grep -qx scalar ours
	assert_eq "" "$(comm -23 <(sort -u ours) <(sort -u known) | xargs)" "missing from clashes.h"
	printf '%s\n' '#include <stdio.h>' '__global__ void k(scalar x) { printf("%f", x); }' >k.cu
	rebuild -c "${STRICT[@]}" -Dscalar=float k.cu
	assert_contains "$(nm k.o)" gpuprintf_cuda_capture
}

test_a_file_can_keep_cudas_printf() {
	printf '%s\n' 'auto print = printf;' '#define printf(...) printf("> " __VA_ARGS__)' \
		'__global__ void k() { printf("native\n"); }' >kept.cu
	rebuild -ptx "${STRICT[@]}" -DGPUPRINTF_REBUILD=0 kept.cu
	assert_eq 1 "$(grep -c '^\svprintf,' kept.ptx)"
}

test_an_old_standard_still_links_the_library() {
	local standard

	printf '%s\n' '#include <stdio.h>' '__global__ void k() { printf("device\n"); }' \
		'int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }' >old.cu
	for standard in c++03 c++11; do
		rebuild -std=$standard -Xlinker --as-needed old.cu -o old
		assert_contains "$(readelf -d old)" libgpuprintf.so
		GPUPRINTF_OUTPUT=file:$standard ./old
		! have_gpu || assert_eq device "$(<$standard)"
	done
}

test_a_file_that_never_prints_gets_nothing() {
	echo '__global__ void k() {}' >quiet.cu
	rebuild -ptx quiet.cu
	assert_fails grep printf quiet.ptx
}

test_a_long_path_adds_no_code() {
	local path

	for path in k.cu /home/user/projects/trainer/third_party/library/include/util/print.hpp; do
		{
			echo "#line 1 \"$path\""
			echo '__global__ void k(const int *x) {'
			seq -f 'printf("%%d ", x[%g]);' 20
			echo '}'
		} >k.cu
		rebuild -ptx k.cu
		wc -l <k.ptx
	done >lengths
	assert_eq 1 "$(uniq lengths | wc -l)"
}

# A function that a kernel calls in another object may not need more registers than the kernel has.
test_launch_bounds_hold_with_separate_compilation() {
	cat >bounds.cu <<-'EOF'
		#define EIGHT(x) x, x, x, x, x, x, x, x
		__global__ void __launch_bounds__(1024, 2) k(double *x, const char *s)
		{
			printf("%d\n", 1);
			SAY("%s %f\n", s, *x);
			SAY("%f\n", EIGHT(EIGHT(*x++)));
		}
	EOF
	rebuild -arch=sm_90 -rdc=true -dlink -DSAY=gpuprintf bounds.cu
	rebuild -arch=sm_90 -rdc=true -dlink -DSAY=printf -G -w bounds.cu
}

# A block of 1,024 threads has 64 registers for each.
test_a_debug_build_still_fits_the_largest_block() {
	cat >debug.cu <<-'EOF'
		#define SIX(x) x[0], x[1], x[2], x[3], x[4], x[5]
		__global__ void typed(float *x) { gpuprintf("%f %f %f %f\n", x[0], x[1], x[2], x[3]); }
		__global__ void floats(float *x) { printf("", SIX(x)); }
		__global__ void doubles(double *x) { printf("", SIX(x)); }
		__global__ void row(float *x) { printf("", SIX(x), SIX(x), SIX(x)); }
	EOF
	rebuild -arch=sm_90 -cubin -G -Xptxas -v debug.cu 2>&1 | grep -oP 'Used \K\d+' | tee counts
	assert_eq 4 "$(awk '$1 <= 64' counts | wc -l)"
}

test_the_header_may_be_included_as_c() {
	printf '%s\n' 'extern "C" {' '#include <gpuprintf.h>' '}' \
		'__global__ void k() { gpuprintf("%d\n", 1); }' >c.cu
	nvcc -c "${STRICT[@]}" c.cu "${CUDA_FLAGS[@]}"
}

# nvrtc OPTION...: makes runtime.ptx, with nothing to say.
nvrtc() {
	local libraries=("$(dirname "$(command -v nvcc)")"/../lib64/libnvrtc.so.*)

	[[ -e ${libraries[0]} ]] || skip "needs NVRTC"
	LD_LIBRARY_PATH=$(dirname "${libraries[0]}") python3 "$GPF_SRC/selftests/cuda/nvrtc.py" \
		"${libraries[0]}" "$SOURCES/runtime.cu" -I"$GPF_SRC/uapi" -I"$GPF_SRC/lib/include" "$@" \
		>runtime.ptx 2>log || true
	assert_eq "" "$(<log)"
}

test_nvrtc_needs_only_the_include_path() {
	local options

	for options in -std=c++11 "-std=c++14 -default-device" -std=c++17 -std=c++20; do
		# shellcheck disable=SC2086
		nvrtc -arch=compute_90 -rdc=true $options
		assert_placed "$SOURCES/runtime.cu" runtime.ptx
		assert_contains "$(<runtime.ptx)" " _Z15gpuprintf_typedIvE;"
	done
	for options in -G -DGPUPRINTF_INLINE=1 -ftz=true; do
		nvrtc -arch=compute_75 $options
		ptxas -arch=sm_75 runtime.ptx
	done
}

tap_main
