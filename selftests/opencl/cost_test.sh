#!/bin/bash
# SPDX-License-Identifier: MIT
# What capture adds to a build: no twin unless the program can print, and little code for a call.
# shellcheck disable=SC2028 # the escapes are for OpenCL C
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

# work STEP...: prints what the driver is asked to do.
work() {
	DISGUISE=telling with_warnings "$@" 2>&1 | xargs
}

# As hashcat names its headers. The stringifier has a definition for each kind of compiler.
write_hidden() {
	mkdir -p inc
	cat >k.cl <<-'END'
		#ifdef __CUDACC__
		#include <cuda_runtime.h>
		#define QUOTE(x) x
		#else
		#define QUOTE_NOW(x) #x
		#define QUOTE(x) QUOTE_NOW(x) /* in two steps */
		#endif
		#ifdef EXTRA
		#include EXTRA
		#endif
		#define JOIN(a, b) a ## b
		#define PART(name) QUOTE(FOLDER/JOIN(part_, name).h)
		#include PART(one)
		#include "again.h"
		#undef NEXT
		#define NEXT <part_three.h>
		#include "again.h"
		kernel void k(global int *p) { int r = 1, i = 2, n = 3, t = 4, f = JOIN(1, 2); SAY; }
	END
	echo '#define NEXT PART(two)' >inc/part_one.h
	echo '#include NEXT' >again.h
	echo '#define TWO 2' >inc/part_two.h
	echo '#define SAY *p = r + i + n + t + f + TWO' >inc/part_three.h
	echo 'void say(void) { printf("never included\n"); }' >inc/loud.h
	OPTIONS="options=-I $PWD -I$PWD/inc -D FOLDER=$PWD/inc"
}

test_a_program_that_never_names_printf_is_built_once() {
	need_pocl
	write_hidden
	assert_eq "build [0] = 24" "$(work "$OPTIONS" build=k.cl run=k read=1)"
}

test_so_is_one_with_many_headers() {
	need_pocl
	seq -f '#include "%g.h"' 300 >k.cl
	touch {1..300}.h
	echo 'kernel void k(global int *p) { *p = 1; }' >>k.cl
	assert_eq build "$(work options="-I $PWD" build=k.cl)"
}

test_only_the_parts_that_print_are_compiled_twice() {
	local headers=(header=a/quiet.h:quiet header=a/loud.h:loud header=a/via.h:via)

	need_pocl
	echo '#define SAY *p = 1' >quiet
	echo '#define SAY printf("hello\n")' >loud
	echo '#include "loud.h"' >via
	printf '#include HEADER\nkernel void k(global int *p) { SAY; }\n' >k.cl
	assert_eq "compile link" \
		"$(work "${headers[@]}" options='-DHEADER=<a/quiet.h>' compile=k.cl keep link)"
	assert_eq "compile compile link link hello" \
		"$(work "${headers[@]}" options='-DHEADER=<a/via.h>' compile=k.cl keep link run=k finish)"
}

test_printf_behind_an_include_of_a_macro_is_captured() {
	write_hidden
	echo '#define SAY printf("hello\n")' >inc/part_three.h
	assert_eq hello "$(through_ring "$OPTIONS" build=k.cl run=k finish)"
}

test_so_is_one_behind_macros_that_are_too_hard_to_follow() {
	echo 'void say(void) { printf("hello\n"); }' >say.h
	touch quiet.h
	cat >k.cl <<-'END'
		#define SECOND(first, rest...) #rest
		#include SECOND(quiet.h, say.h)
		kernel void k(global int *p) { say(); }
	END
	assert_eq hello "$(through_ring options="-I $PWD" build=k.cl run=k finish)"
}

test_so_is_one_in_a_folder_that_only_the_driver_knows() {
	need_pocl
	mkdir inc
	echo 'void say(void) { printf("hello\n"); }' >inc/say.h
	printf '#include <say.h>\nkernel void k(global int *p) { say(); }\n' >k.cl
	assert_eq hello "$(POCL_EXTRA_BUILD_FLAGS="-I$PWD/inc" through_ring build=k.cl run=k finish)"
}

test_so_is_one_in_a_header_whose_name_looks_like_a_comment() {
	mkdir inc
	echo 'void say(void) { printf("hello\n"); }' >inc/say.h
	printf '#include <inc//say.h>\nkernel void k(global int *p) { say(); }\n' >k.cl
	assert_eq hello "$(through_ring options="-I $PWD" build=k.cl run=k finish)"
}

# The compiler skips the text on stdin. To follow it all would take the layer far longer than a test has.
builds_despite() {
	{ echo '#if 0' && cat && echo '#endif' && echo 'kernel void k(global int *p) { *p = 7; }'; } >k.cl
	assert_eq "[0] = 7" "$(captured build=k.cl run=k read=1)"
}

test_an_include_with_too_many_choices_is_given_up() {
	{ seq -f '#define M%g(x) x' 32 | sed 'p;p' && seq -f M%g 32 | xargs echo '#include'; } | builds_despite
}

test_so_is_one_that_grows_too_long() {
	awk 'BEGIN {
		printf "#define MANY(x)"
		for (i = 0; i < 1000000; i++)
			printf " x"
		printf "\n#include MANY("
		for (i = 0; i < 1000000; i++)
			printf "."
		print ")"
	}' | builds_despite
}

test_long_chains_of_macros_are_read_in_time() {
	awk 'BEGIN {
		print "#define A0(a, b) a ## b B0"
		for (i = 0; i < 300000; i++)
			print "#define A" i + 1 " A" i "\n#define B" i " B" i + 1
	}' | builds_despite
}

test_a_printf_pasted_at_the_end_of_such_a_chain_is_captured() {
	awk 'BEGIN {
		print "#define A0(a, b) a ## b"
		for (i = 0; i < 3000; i++)
			print "#define A" i + 1 " A" i
	}' >k.cl
	echo 'kernel void k(global int *p) { A3000(print, f)("hello\n"); }' >>k.cl
	assert_eq hello "$(through_ring build=k.cl run=k finish)"
}

test_a_pasted_printf_is_captured() {
	local way

	for way in 'JOIN(print, f)' 'APPLY(JOIN, JOIN_ALL(p, r), END)' 'JOIN_ALL(START, f)' 'JOIN(WHO, LE)'; do
		cat >k.cl <<-END
			#define JOIN(a, b) a##b
			#define JOIN_ALL(a, b) JOIN(a, b)
			#define APPLY(what, a, b) what(a, b)
			#define END intf
			$([[ $way != *LE* ]] || echo '#define WHOLE pri ## ntf')
			kernel void k(global int *p) { $way("hello\n"); }
		END
		assert_eq hello "$(through_ring options=-DSTART=print build=k.cl run=k finish)" "$way"
	done
}

# Prints the bytes of machine code that PoCL makes of a kernel with $1 calls.
code_size() {
	calls source "$1" plain >k.cl
	rm -rf pocl
	XDG_CACHE_HOME=$PWD "$2" build=k.cl run=k:64:64 finish | sort -k2n >out
	assert_eq "$(calls lines "$1" plain)" "$(<out)"
	find pocl -name k.so -exec size -A {} + | awk '$1 == ".text" { print $2 }'
}

test_a_call_leaves_little_code() {
	local ours theirs

	need_pocl
	ours=$(($(code_size 120 captured) - $(code_size 20 captured)))
	theirs=$(($(code_size 120 native) - $(code_size 20 native)))
	echo "100 calls take $ours bytes, and natively $theirs"
	((theirs > 0 && ours < 2 * theirs))
}

tap_main
