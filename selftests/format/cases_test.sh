#!/bin/bash
# SPDX-License-Identifier: MIT
# Calls with a fixed text: the case file, and what glibc cannot judge.
. "$(dirname "$0")/../lib/tap.sh"

# shows EXPECTED DIALECT FORMAT [TYPE:VALUE]...
shows() {
	# The dot keeps final newlines.
	assert_eq "$1." "$("$GPF_BUILD/selftests/format/render" "${@:2}" && echo .)" "$3"
}

test_every_case_in_the_file_gives_its_text() {
	local cases=$GPF_SRC/selftests/format/printf-cases.jsonl

	jq -r '[.expect, .dialect, .format, (.args[] | "\(.type):\([.value] | flatten | join(","))")] |
		"shows \(@sh); echo >>ran"' "$cases" >cases.sh
	# shellcheck disable=SC1091
	. ./cases.sh
	assert_eq "$(wc -l <"$cases")" "$(wc -l <ran)" "cases run"
}

test_mismatches_that_work_natively_give_the_native_text() {
	shows '-1 4294967295' c '%d %u' u32:4294967295 i32:-1
	shows '5 ffffffff' c '%d %x' i64:0x100000005 i64:-1
	shows '-7 -7 4000000000' c '%ld %lld %zu' i32:-7 i32:-7 u32:4000000000
	shows 'ffffffff 255' c '%x %d' i8:-1 u8:255
	shows '0x10 (nil)' c '%p %p' i32:16 u64:0
	shows 'c01200 4096' c '%x %llu' ptr:0x7f3a00c01200 ptr:4096
	shows '1.500000 1.500000 1.500000' c '%lf %Lf %f' f32:1.5 f64:1.5 f16:1.5
	shows '(null)' c '%s' ptr:0
}

test_other_mismatches_are_marked_and_shift_nothing() {
	shows '<gpuprintf: %f given an integer> 2' c '%f %d' i32:1 i32:2
	shows '<gpuprintf: %d given a float> 2' c '%d %d' f64:1 i32:2
	shows '<gpuprintf: %s given an integer>' c '%s' i32:0
	shows '<gpuprintf: %s given a pointer>' c '%s' ptr:4096
	shows '<gpuprintf: %d given a string>' c '%d' str:x
	shows '<gpuprintf: %* given a float> 3' c '%*d %d' f32:1 i32:2 i32:3
	shows $'1 <gpuprintf: %d has no argument>\n' c $'%d %d\n' i32:1
	shows '<gpuprintf: %d has no argument>' c "%99999999999\$d" i32:1
	shows '<gpuprintf: %v4d given a vector of 2 integers>' opencl '%v4hld' i32:1,2
	shows '<gpuprintf: %v2f given a float>' opencl '%v2hlf' f32:1
	shows '<gpuprintf: %f given a vector of 3 floats>' opencl '%f' f32:1,2,3
}

test_refused_conversions_are_marked_and_shift_nothing() {
	shows '<gpuprintf: %n is refused> 2' c '%hhn %d' ptr:4096 i32:2
	shows '<gpuprintf: %ls is refused> 2' c '%ls %d' ptr:4096 i32:2
	shows '<gpuprintf: %m is refused> 2' c '%m %d' i32:2
	shows 'a <gpuprintf: %lc given a character outside ASCII>' c '%lc %lc' i32:97 i32:955
}

test_vectors_belong_to_the_opencl_grammar() {
	shows '%v2d 7' c '%v2d %d' i32:7
	shows '%v5d 7' opencl '%v5d %d' i32:7
	shows 'ff,1' opencl '%v2x' i8:-1,1
	shows '4294967296,1' opencl '%v2u' u64:4294967296,1
	shows '  1,  2' opencl '%*v2hld' i32:3 i32:1,2
}

test_an_unfinished_conversion_is_shown_as_written() {
	shows '100%' c '100%'
	shows '%-5l' c '%-5l'
}

tap_main
