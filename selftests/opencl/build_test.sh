#!/bin/bash
# SPDX-License-Identifier: MIT
# However an unchanged application builds its programs, their printf is captured.
# shellcheck disable=SC2028 # the escapes are for OpenCL C
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

# cases HALVES PART
cases() {
	jq -rs --argjson halves "$1" --arg part "$2" -f "$GPF_SRC/selftests/opencl/cases.jq" \
		"$GPF_SRC/selftests/format/printf-cases.jsonl"
}

write_hello() {
	echo 'kernel void k(global int *p) { printf("hello %d\n", 7); }' >hello.cl
}

test_format_cases_are_exact() {
	cases false source >cases.cl
	assert_match "$(cases false expect | wc -l)" '^[1-9][0-9]$'
	through_ring build=cases.cl run=cases finish | diff <(cases false expect) -
}

test_a_flight_recorder_has_the_same_cases() {
	need_pocl
	cases false source >cases.cl
	GPUPRINTF_FULL=overwrite through_ring build=cases.cl run=cases finish | diff <(cases false expect) -
}

test_half_cases_are_exact() {
	cases true source >cases.cl
	[[ $(native try=cases.cl 2>&1) == *"result 0"* ]] || skip "the device has no half type"
	through_ring build=cases.cl run=cases finish | diff <(cases true expect) -
}

test_helpers_macros_and_includes() {
	mkdir -p include/deep
	echo '#include "deep/inner.h"' >include/outer.h
	cat >include/deep/inner.h <<-'END'
		#define SAY(format, ...) printf("said " format "\n", ##__VA_ARGS__)
		#define DEFINE(name) void name(int x) { SAY("%d in " #name, x); }
	END
	cat >k.cl <<-'END'
		#include <outer.h>
		DEFINE(inner)
		void outer(int x) { inner(x + 1); SAY("nothing"); }
		kernel void other(global int *p) { outer(5); }
		kernel void k(global int *p) { other(p); SAY("line %d", __LINE__); }
	END
	assert_eq $'said 6 in inner\nsaid nothing\nsaid line 5' \
		"$(through_ring options="-I $PWD/include" build=k.cl run=k finish)"
}

test_printf_is_found_however_the_source_is_laid_out() {
	local start

	echo 'void say(void) { printf("hello\n"); }' >say.h
	for start in '# /* why */ include /* what */ "say.h"' $'#\\\r\ninclude "say.h"' \
		$'// why\r#include "say.h"\r' $'void say(void) { prin\\\ntf("hello\\n"); }'; do
		printf '%s\nkernel void k(global int *p) { say(); }\n' "$start" >k.cl
		assert_eq hello "$(through_ring options="-I $PWD" build=k.cl run=k finish)" "$start"
	done
}

test_printf_from_an_option() {
	echo 'kernel void k(global int *p) { LOG("hello\n"); }' >k.cl
	assert_eq hello "$(through_ring options=-DLOG=printf build=k.cl run=k finish)"
}

test_programs_may_define_any_name() {
	printf '\xef\xbb\xbf' >k.cl
	cat >>k.cl <<-'END'
		#define format 3
		#define level 4
		kernel void k(global int *p) { printf("%d\n", size + n + count + format + level); }
	END
	assert_eq 19 "$(through_ring options="-Dsize=10 -D n=1 -Dcount -Dtype=float" build=k.cl run=k finish)"
}

test_every_standard_with_werror() {
	local options

	write_hello
	for options in -cl-std=CL{1.1,1.2,2.0,3.0} -cl-opt-disable -cl-fast-relaxed-math; do
		# Not every driver has printf in every version.
		[[ $(native options="$options -Werror" try=hello.cl 2>&1) == *"result 0"* ]] || continue
		through_ring options="$options -Werror" build=hello.cl run=k finish >>all.txt
		assert_eq "hello 7" "$(<ring.txt)" "$options"
	done
	(($(wc -l <all.txt) >= 4))
}

test_arguments_are_evaluated_once_and_the_result_is_zero() {
	cat >k.cl <<-'END'
		enum colour { RED, GREEN };
		int next(global int *p) { return ++p[1]; }
		kernel void k(global int *p)
		{
			char letter = 'x';

			p[2] = 9 + printf("%d %d\n", p[0]++, next(p));
			printf("%d\n", printf("inner "));
			printf("%c %d %d %hd %.2s\n", letter, (bool)p[0], GREEN, (short)-2, "abc");
		}
	END
	assert_eq $'0 1\ninner 0\nx 1 1 -2 ab\n[0] = 1\n[1] = 1\n[2] = 9' "$(captured build=k.cl run=k read=3)"
}

test_formats_and_strings_that_are_not_literals() {
	need_pocl
	cat >k.cl <<-'END'
		constant char formats[2][4] = { "a ", "b " };
		void say(constant char *format) { printf(format, 1); }
		kernel void k(global int *p)
		{
			char mine[] = { 'a', 'b', 0 };
			local uchar ours[2];

			for (int i = 0; i < 2;)
				printf(formats[i++]);
			say("x%d "), say("y%d ");
			ours[0] = 'c', ours[1] = 0, p[0] = 'd';
			printf("%v2hld %s %s %s %p\n", (int2)(1), mine, ours, (global char *)p, (global char *)16);
		}
	END
	assert_eq "a b x1 y1 1,1 ab c d 0x10" "$(through_ring build=k.cl run=k finish)"
}

test_every_kind_of_pointer() {
	local options

	need_pocl
	cat >k.cl <<-'END'
		constant signed char text[] = "hi";
		kernel void k(global int *p)
		{
			int mine;
			local float ours;

			printf("%s %p %p %p %p\n", text, NULL, (void *)0, (global void *)0, (global int *)0);
			printf("%p %p %p %p %p %p\n", p, &ours, &mine, (const int *)&mine, (void *)&mine,
			       (const void *)0);
		}
	END
	for options in "" -cl-std=CL{2.0,3.0}; do
		[[ $(native options="$options" try=k.cl 2>&1) == *"result 0"* ]] || continue
		through_ring options="$options -w" build=k.cl run=k finish >>all.txt
	done
	assert_eq $'0x 0x 0x 0x 0x (nil)\nhi (nil) (nil) (nil) (nil)' "$(sed -E 's/0x[0-9a-f]+/0x/g' all.txt | sort -u)"
}

test_pointers_to_each_kind_of_memory() {
	local options

	cat >k.cl <<-'END'
		kernel void k(global int *p)
		{
			int mine;
			local float ours[2];

			printf("%p %p %p %p %p %p\n", p, (global char *)p, ours + 1, (local char *)ours + 1, &mine, NULL);
		}
	END
	for options in "" -cl-std=CL3.0; do
		assert_match "$(through_ring options="$options -w" build=k.cl run=k finish)" '^(0x[0-9a-f]+ ){4}[^ ]+ .nil.$'
	done
}

# PoCL crashes if the optimiser moves such an address out of its kernel, as it may with one call.
test_the_address_of_a_local_variable() {
	local call

	# This has it write out its last form of the kernel, which must therefore be sound.
	export POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=1
	for call in '"%p\n", &ours' '"%#x\n", (uint)(size_t)&ours | 1' '"%p%.0v2d\n", &ours, (int2)(0)'; do
		echo "kernel void k(global int *p) { local int ours; printf($call); }" >k.cl
		assert_match "$(through_ring options=-w build=k.cl run=k finish)" '^(0x[0-9a-f]+|.nil.),?$'
	done
}

# Formats are hashed by words and then by bytes, and these calls differ in nothing else.
test_calls_on_one_line_that_differ_in_one_byte() {
	local length place text

	for length in 1 6 7 8 14 15 16 23; do
		for ((place = 0; place < length; place++)); do
			printf -v text '%*s' "$length" ''
			echo "${text::place}x${text:place+1}" | tr ' ' .
		done
	done >expected
	echo "kernel void k(global int *p) { $(sed 's/.*/printf("&\\n");/' expected | tr -d '\n') }" >k.cl
	through_ring build=k.cl run=k finish | diff expected -
}

test_wrong_arguments_give_markers() {
	echo 'kernel void k(global int *p) { struct { int x; } s = { 8 };
		printf("a %s\nb %f\nc %v4hld\nd %d\ne %d\n", 5, 6, (int2)(7), s); }' >k.cl
	assert_eq 5 "$(through_ring options=-w build=k.cl run=k finish | grep -c '^[a-e] <gpuprintf: ')"
}

test_sixty_four_arguments() {
	echo "kernel void k(global int *p) { printf(\"$(printf '%%d %.0s' {1..63})%d\\n\", $(seq -s, 64)); }" >k.cl
	assert_eq "$(seq -s' ' 64)" "$(through_ring build=k.cl run=k finish)"
}

# PoCL keeps a copy of each private variable for every work-item, on one stack.
test_many_calls_in_a_large_group() {
	local options

	need_pocl
	{
		echo 'int same(int x) { barrier(CLK_LOCAL_MEM_FENCE); return x; }'
		echo 'kernel void k(global int *p) { int i = get_global_id(0);'
		seq -f 'if (i == %g) printf("%%d %%f %%s\n", i, 0.5f, "of many");' 0 99
		echo 'printf("%d\n", same(i)); }'
	} >k.cl
	for options in "" -cl-opt-disable; do
		XDG_CACHE_HOME=$PWD through_ring options="$options" build=k.cl run=k:4096:4096 finish |
			sort | diff <({ seq -f '%g 0.500000 of many' 0 99 && seq 0 4095; } | sort) -
	done
	# A frame larger than the stack crashes only by chance, so look for one of 1 MiB or more.
	find pocl -name k.so -exec objdump -d {} + >code
	grep -q _pocl_kernel_k code
	assert_fails grep -E 'sub +[$]0x[0-9a-f]{6,},%rsp' code
}

test_kernels_look_as_they_did() {
	assert_eq "$(native build="$KERNELS" kernels)" "$(captured build="$KERNELS" kernels)"
}

test_a_cloned_kernel_keeps_its_arguments() {
	assert_eq "hello 1" "$(through_ring build="$KERNELS" clone run=hello finish)"
}

test_logs_and_results_are_the_drivers_own() {
	local steps=(try=warning.cl try=error.cl options=-Werror try=warning.cl)

	printf 'kernel void k(global int *p)\n{\n#warning here\nprintf("x");\n}\n' >warning.cl
	printf 'kernel void k(global int *p)\n{\nprintf("%%d",\nmissing);\n}\n' >error.cl
	# A cache that has the program would keep the compiler quiet.
	export POCL_KERNEL_CACHE=0 CUDA_CACHE_DISABLE=1
	native "${steps[@]}" 2>&1 | sed 's/tempfile[-_a-zA-Z0-9]*//g' >native.txt
	with_warnings "${steps[@]}" 2>&1 | sed 's/tempfile[-_a-zA-Z0-9]*//g' | diff native.txt -
	assert_match "$(<native.txt)" ':4:1: .*missing'
}

write_units() {
	echo 'void say(int x); int twice(int x);' >api.h
	printf '#include "api.h"\nvoid say(int x) { printf("said %%d\\n", x); }\n' >say.cl
	printf '#include "api.h"\nint twice(int x) { say(x); return 2 * x; }\n' >twice.cl
	printf '#include "api.h"\nkernel void k(global int *p) { printf("got %%d\\n", twice(4)); }\n' >main.cl
	mv api.h hidden
	[[ ! ${OPENCL_ON:-} ]] || native header=api.h:hidden compile=say.cl keep compile=twice.cl keep \
		compile=main.cl keep link run=k finish || skip "the driver fails at this by itself"
}

test_separate_compile_and_link() {
	write_units
	assert_eq $'said 4\ngot 8' "$(through_ring header=api.h:hidden compile=say.cl keep \
		compile=twice.cl keep link=-create-library keep compile=main.cl keep link run=k finish)"
}

test_saved_objects_link_in_a_later_run() {
	write_units
	captured header=api.h:hidden compile=say.cl save=say.o
	assert_eq $'said 4\ngot 8' "$(through_ring load=say.o keep header=api.h:hidden \
		compile=twice.cl keep compile=main.cl keep link run=k finish)"
}

test_rebuilding_takes_the_new_options() {
	printf 'kernel void k(global int *p) {\n#if N\nprintf("%%d\\n", N);\n#endif\n}\n' >k.cl
	assert_eq 2 "$(through_ring options=-DN=1 build=k.cl options=-DN=2 build run=k finish)"
}

test_programs_that_differ_only_in_text_keep_their_own() {
	echo 'kernel void k(global int *p) { printf("one\n"); }' >one.cl
	echo 'kernel void k(global int *p) { printf("two\n"); }' >two.cl
	assert_eq $'one\ntwo' "$(through_ring build=one.cl run=k finish close open build=two.cl run=k finish)"
}

test_a_saved_binary_suits_both_kinds_of_run() {
	echo 'void say(void) { printf("hello\n"); }' >say.h
	printf '#include "say.h"\nkernel void k(global int *p) { say(); }\n' >k.cl
	captured options="-I $PWD" build=k.cl save=first
	rm say.h k.cl
	XDG_CACHE_HOME=$PWD/empty-cache
	assert_eq hello "$(through_ring load=first build save=second run=k finish)"
	assert_eq hello "$(through_ring load=second build run=k finish)"
	assert_eq hello "$(native load=first build run=k finish)"
}

test_a_foreign_binary_keeps_its_printf_and_says_so_once() {
	write_hello
	echo 'kernel void k(global int *p) { *p = 1; }' >quiet.cl
	native build=hello.cl save=hello.bin build=quiet.cl save=quiet.bin
	captured load=quiet.bin build run=k finish
	assert_eq "hello 7" "$(with_warnings load=hello.bin load=hello.bin build run=k finish 2>stderr)"
	assert_eq 1 "$(grep -c "not captured: .*binary.*kernel cache" stderr)"
}

# The trailer's version, a hash of the headers that the twin was built with, starts 16 bytes from its end.
test_a_binary_of_another_version_keeps_its_printf_and_says_so() {
	write_hello
	captured build=hello.cl save=hello.bin
	printf XXXXXXXX | dd of=hello.bin bs=1 seek=$(($(stat -c %s hello.bin) - 16)) conv=notrunc status=none
	assert_eq "hello 7" "$(GPUPRINTF_OUTPUT=file:ring with_warnings load=hello.bin build run=k finish 2>stderr)"
	assert_eq 1 "$(grep -c "not captured: .*binary.*build from source" stderr)"
}

test_spirv_that_prints_is_told_of_once() {
	local name

	need_pocl
	write_hello
	echo 'kernel void k(global float *p) { *p = sin(*p); }' >quiet.cl
	for name in hello quiet; do
		ocloc compile -q -file $name.cl -device skl -spv_only -output_no_suffix
	done
	DISGUISE=spirv captured il=quiet.spv
	DISGUISE=spirv with_warnings il=hello.spv il=hello.spv 2>stderr
	assert_eq 1 "$(grep -c "not captured: .*SPIR-V.*OpenCL C" stderr)"
}

test_a_program_that_defeats_the_macro_keeps_its_printf_and_says_so_once() {
	echo 'kernel void k(global int *p) { printf("%d\n", (int2){ 1, 2 }.y); }' >k.cl
	assert_eq 2 "$(with_warnings build=k.cl build=k.cl run=k finish 2>stderr)"
	assert_eq 1 "$(grep -c "not captured: .*does not build.*<kernel>:" stderr)"
}

test_a_program_that_undefines_printf_keeps_its_own_and_says_so() {
	write_hello
	sed -i '1i #undef printf' hello.cl
	assert_eq "hello 7" "$(with_warnings build=hello.cl run=k finish 2>stderr)"
	assert_contains "$(<stderr)" "the source undefines printf"
}

test_a_program_that_asks_whether_printf_is_a_macro_gets_the_driver_s_answer() {
	local question

	for question in 'ifndef printf' 'if !defined(printf)'; do
		printf '#%s\n#undef printf\n#define printf(...)\n#endif\n' "$question" >k.cl
		echo 'kernel void k(global int *p) { printf("%d\n", ++*p); }' >>k.cl
		assert_eq "$(native build=k.cl run=k read=1)" "$(with_warnings build=k.cl run=k read=1 2>stderr)"
		assert_contains "$(<stderr)" "whether printf is a macro"
	done
}

test_a_program_that_cannot_print_gets_no_ring() {
	echo '/* printf("x"); */' >empty.h
	printf '#include "empty.h"\n// printf\nkernel void k(global int *p) { *p = sizeof("printf"); }\n' >k.cl
	write_hello
	# shellcheck disable=SC2016
	local look='shell=grep -cE "memfd:gpuprintf-ring|/dev/gpuprintf" /proc/$PPID/maps || true'
	assert_eq 0 "$(captured options="-I $PWD" build=k.cl run=k finish "$look")"
	assert_match "$(captured build=hello.cl "$look")" '^[1-9]'
}

test_two_devices_in_a_context() {
	need_pocl
	assert_eq $'hello 1\nhello 2' "$(POCL_DEVICES="pthread pthread" through_ring build="$KERNELS" \
		run=hello finish queue=1 run=hello finish)"
}

tap_main
