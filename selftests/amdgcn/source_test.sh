#!/bin/bash
# SPDX-License-Identifier: MIT
# What HIP source may hold: its own types, and printf calls that a rebuild sends to the ring.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/amdgcn/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/lib/guide.sh
. "$(dirname "$0")/../lib/guide.sh"

no_sanitizer "clang links without the sanitizer's runtime"

BUILT=$GPF_BUILD/selftests/amdgcn

test_every_16_bit_float_prints_its_value() {
	assert_eq "2 1.5 -2.5 1.70141e+38 -1.375 65504" "$(on gfx942 "$BUILT/types" | uniq -c | xargs)"
}

# The program compares each result with the host's snprintf, and complains on stderr.
test_printf_returns_the_length_of_its_text_as_hips_does() {
	on gfx942 "$BUILT/native" lengths 2>errors | sort >native
	on --no-atomics gfx942 "$BUILT/rebuilt" lengths 2>>errors | sort >rebuilt
	on gfx942 "$BUILT/rebuilt" string_lengths 2>>errors >out
	assert_eq "" "$(<errors)"
	has_lines 16 out
	grep -qx 'returned 9' rebuilt
	has_lines 450 rebuilt
	cmp native rebuilt
}

test_the_length_costs_nothing_unless_it_is_used() {
	compile 19 gfx942 -include gpuprintf/printf.h -DPRINT=printf -O1 -S "$HERE/probe.hip" -o probe.s
	grep -q write_in_steps probe.s
	assert_fails grep count_bytes probe.s
	compile 19 gfx942 -include gpuprintf/printf.h -DPRINT='*(volatile int *)0 = printf' -c "$HERE/probe.hip" -o probe.o
	assert_contains "$(llvm-nm-22 probe.o)" count_bytes
	assert_eq "" "$(usage probe.o | awk '$1 != "several" && $2 > 64')"
}

# has_places GPU PROGRAM: the host's line is not among the ring's.
has_places() {
	local line

	line=$(grep -n __LINE__ "$HERE/plain.hip" | cut -d: -f1)
	assert_eq "host 0" "$(GPUPRINTF_OUTPUT=json:json on "$1" "$2" places)"
	assert_eq "6 6 12" "$(jq -sr --argjson line "$line" '
		map(select((.kernel | startswith("places")) and (.file | endswith("plain.hip")))) |
		[map(select(.line == $line and .message == "\($line) \(.block[0]) \(.thread[1])")),
		 map(select(.line == $line + 2 and .message == "no arguments")), .] |
		map(length) | join(" ")' json)"
}

test_lines_have_their_coordinates_kernel_file_and_line() {
	has_places gfx942 "$BUILT/rebuilt"
}

test_values_after_a_padded_or_cut_string_are_right() {
	assert_eq $'[        ab] [a ] 11 22\nhost 0' "$(on gfx942 "$BUILT/rebuilt" strings)"
}

test_a_failed_assert_is_still_reported() {
	assert_fails on gfx942 "$BUILT/rebuilt" assert >out 2>errors
	assert_contains "$(<errors)" "value == 1' failed"
	wait_for grep -qx before out
}

# It compiles as C++11.
test_debians_hipcc_takes_the_flags_of_pkg_config() {
	install_here
	# shellcheck disable=SC2046
	hipcc --offload-arch=gfx90a -Wall -Werror "$HERE/plain.hip" $(pkg-config --cflags --libs gpuprintf-printf) -o plain
	has_places gfx90a ./plain
}

test_enums_print_with_debians_hipcc() {
	install_here
	cat >enums.hip <<-'END'
		#include <hip/hip_runtime.h>
		enum plain { seven = 7 };
		enum class scoped : short { below = -2 };
		__global__ void show(plain a, scoped b) { printf("%d %d\n", a, b); }
		int main() { show<<<1, 1>>>(seven, scoped::below); return hipDeviceSynchronize(); }
	END
	# shellcheck disable=SC2046
	hipcc --offload-arch=gfx90a enums.hip $(pkg-config --cflags --libs gpuprintf-printf) -o enums
	assert_eq "7 -2" "$(on gfx90a ./enums)"
}

test_a_rebuild_adds_no_warning() {
	build 22 gfx942 -include gpuprintf/printf.h -pedantic -Wold-style-cast -Wconversion -Wshadow -Werror \
		-Wno-unused-command-line-argument -fsyntax-only "$GPF_SRC/examples/hip/plain.hip"
}

test_the_cmake_target_reaches_hip_that_is_compiled_as_cpp() {
	install_here
	cat >CMakeLists.txt <<-END
		cmake_minimum_required(VERSION 3.18)
		project(plain CXX)
		find_package(gpuprintf REQUIRED)
		add_executable(plain $HERE/plain.hip)
		set_source_files_properties($HERE/plain.hip PROPERTIES LANGUAGE CXX)
		target_compile_options(plain PRIVATE -xhip --offload-arch=gfx1100 -O1)
		target_link_libraries(plain gpuprintf::printf)
	END
	CXX="$GPF_SRC/selftests/lib/hip-cc 19" cmake -S . -B made -DCMAKE_PREFIX_PATH="$PWD/prefix" \
		-DCMAKE_CXX_COMPILER_WORKS=1 >/dev/null
	cmake --build made
	has_places gfx1100 made/plain
}

tap_main
