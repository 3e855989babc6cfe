#!/bin/bash
# SPDX-License-Identifier: MIT
# The freestanding stdio.h and the example's loader, under HIP on the simulated GPU.
. "$(dirname "$0")/common.sh"
. "$GPF_SRC/selftests/lib/guide.sh"
# shellcheck source=/dev/null # it has a "dir" of its own, in a subshell
. "$GPF_SRC/selftests/hip/lib.sh"
need_hip

# link [CLIENT [C-TEXT]]: makes calls.hsaco, with another name for its client and more variables.
link() {
	llvm-objcopy-19 --redefine-sym "gpuprintf_rpc_client=${1:-gpuprintf_rpc_client}" \
		"$dir/calls-${gfx:=gfx942}.o" calls.o
	compile --target=amdgcn-amd-amdhsa -mcpu="$gfx" -fvisibility=protected -c -xc - -o more.o <<<"${2:-}"
	ld.lld-19 -shared --no-undefined calls.o more.o -o calls.hsaco
}

test_each_isa_prints_and_counts_as_glibc() {
	for gfx in gfx90a gfx942 gfx1100 gfx1201; do
		link
		matches_glibc on_amdgcn calls.hsaco 2 70
	done
}

test_clang_22_prints_and_counts_as_glibc() {
	for gfx in gfx90a gfx1201; do
		clang=clang-22 compile --target=amdgcn-amd-amdhsa -mcpu=$gfx -O2 -c "$GPF_SRC/selftests/libc/calls.c"
		ld.lld-22 -shared calls.o -o calls.hsaco
		matches_glibc on_amdgcn calls.hsaco 1 70
	done
}

test_the_guides_commands_print() {
	no_sanitizer "the guide's loader lacks its runtime"
	install_here
	ln -s "$GPF_SRC/examples" .
	blocks sh llvm-libc.md | sed -n '/^flags=/p; /amdgcn-amd/,/^\.\/loader/p' |
		sed "s,/usr/local,$PWD/prefix,g; s,/opt/rocm,$("$GPF_SRC/scripts/rocm"),g" >commands
	grep -v '^\./loader' commands | bash -e
	"$GPF_SRC/selftests/lib/with-amdgpu" gfx942 bash -c "$(grep '^\./loader' commands)" >out 2>err
	mv hello.log log
	hello_has_printed
}

test_the_hosts_own_stdout_keeps_each_threads_order() {
	link
	"$dir/calls" 5 /dev/null >expected 2>/dev/null
	on_amdgcn calls.hsaco 1 5 - >out 2>/dev/null
	assert_eq "vprintf vfprintf address" "$(grep '^4' out | grep -oE 'vf?printf|address' | xargs)"
	assert_eq "$(grep '^4 wrote' expected)" "$(grep '^4' out | tail -n1)"
}

test_without_a_server_the_text_is_printed_and_the_count_fails() {
	link unknown
	on_amdgcn calls.hsaco 1 1 log >out 2>err
	assert_eq "0 0 to stderr" "$(<err)"
	assert_eq "0 wrote -9" "$(tail -n1 out)"
	assert_eq "" "$(<log)"
}

test_calls_have_their_file_and_line() {
	local line

	link
	line=$(grep -n '%d plain' "$GPF_SRC/selftests/libc/calls.c" | cut -d: -f1)
	GPUPRINTF_FILTER=file=calls.c:$line on_amdgcn calls.hsaco 1 1 log >out 2>err
	# A call through a pointer has neither, and so passes.
	assert_eq "0 plain,0 by address 0x0p+0" "$(cat out err | paste -sd,)"
}

test_calls_are_filtered_by_their_format() {
	link
	GPUPRINTF_FILTER='format=plain format=%s*%a' on_amdgcn calls.hsaco 1 1 log >out 2>err
	assert_eq "0 plain,0 by address 0x0p+0" "$(cat out err | paste -sd,)"
}

test_files_link_into_one_code_object() {
	gfx=gfx1100
	compile --target=amdgcn-amd-amdhsa -mcpu=$gfx -O2 -c "$GPF_SRC/examples/libc/hello.c"
	compile --target=amdgcn-amd-amdhsa -mcpu=$gfx -O0 -include stdio.h -c -xc - -o other.o \
		<<<'int other(void) { return printf("other"); }'
	ld.lld-19 -shared --no-undefined other.o hello.o -o hello.hsaco
	on_amdgcn hello.hsaco 1 2 log >out 2>err
	hello_has_printed
}

test_a_call_through_a_pointer_has_stack_enough() {
	compile --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O2 -I"$GPF_SRC/selftests/libc" -c -xc - -o call.o <<-'END'
		#include "program.h"
		int (*volatile call)(FILE *, const char *, ...) = fprintf;
		static void program(int i, FILE *log) { call(log, "%d %s", i, "called"); }
	END
	ld.lld-19 -shared call.o -o call.hsaco
	on_amdgcn call.hsaco 1 1 log
	assert_eq "0 called" "$(<log)"
}

test_the_loader_follows_llvm_19s_pointer() {
	link hidden 'extern char hidden[]; const void *__llvm_libc_rpc_client = hidden;'
	matches_glibc on_amdgcn calls.hsaco 1 3
}

test_the_loader_finds_llvm_22s_client() {
	link __llvm_rpc_client
	matches_glibc on_amdgcn calls.hsaco 1 3
}

# refused DECLARATION WORDS
refused() {
	local status=0

	link gpuprintf_rpc_client "$1"
	on_amdgcn calls.hsaco 1 1 log >out 2>err || status=$?
	assert_eq "1 gpuprintf: cannot serve this module: $2; the libc of LLVM 19 to 22 is served" \
		"$status $(cat out err)"
}

test_a_client_of_another_size_is_refused() {
	refused 'long __llvm_rpc_client[70];' "__llvm_rpc_client has 560 bytes as in LLVM 23, not 552"
	refused 'long __llvm_rpc_client[3];' "__llvm_rpc_client has 24 bytes, not 552"
	refused 'long __llvm_libc_rpc_client[69];' "__llvm_libc_rpc_client has 552 bytes, not 8"
}

# ends_on OPCODE STATUS: the first block makes that request, while the second waits for the server.
ends_on() {
	local status=0

	compile --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O1 -fvisibility=protected -DOPCODE="$1" \
		-c "$GPF_SRC/selftests/libc/request.c"
	ld.lld-19 -shared request.o -o request.hsaco
	on_amdgcn request.hsaco 2 1 log >out 2>err || status=$?
	assert_eq "$2 to stdout to the log" "$status $(cat out log | xargs)"
}

test_a_kernel_that_cannot_go_on_does_not_hold_up_the_exit() {
	ends_on GPF_RPC_EXIT 42
	ends_on 10 1
	assert_contains "$(<err)" "cannot answer libc's request 10"
}

sanitize_only the_hosts_own_stdout_keeps_each_threads_order \
	the_loader_follows_llvm_19s_pointer \
	a_client_of_another_size_is_refused
tap_main
