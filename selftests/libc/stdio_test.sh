#!/bin/bash
# SPDX-License-Identifier: MIT
# The freestanding stdio.h, as clang compiles it for each GPU, run by simulated waves.
. "$(dirname "$0")/common.sh"

# compile ARGUMENT...
compile() {
	clang-19 -ffreestanding -nogpulib -Wall -Wextra -Werror -I"$GPF_SRC/uapi" \
		-I"$GPF_SRC/lib/include" -I"$GPF_SRC/lib/include/gpuprintf/libc" "$@"
}

test_nvptx64_prints_and_counts_as_glibc() {
	matches_glibc "$dir/simulate" "$dir/calls-nvptx64.code" 3 40
}

test_amdgcn_prints_and_counts_as_glibc() {
	matches_glibc "$dir/simulate" "$dir/calls-amdgcn.code" 2 70
}

test_the_hosts_own_stdout_keeps_each_threads_order() {
	"$dir/calls" 5 /dev/null >expected 2>/dev/null
	"$dir/simulate" "$dir/calls-amdgcn.code" 1 5 - >out 2>/dev/null
	assert_eq "vprintf vfprintf address" "$(grep '^4' out | grep -oE 'vf?printf|address' | xargs)"
	assert_eq "$(grep '^4 wrote' expected)" "$(grep '^4' out | tail -n1)"
}

test_without_a_server_the_text_is_printed_and_the_count_fails() {
	NO_SERVER=1 "$dir/simulate" "$dir/calls-amdgcn.code" 1 1 log >out 2>err
	assert_eq "0 0 to stderr" "$(<err)"
	assert_eq "0 wrote -9" "$(tail -n1 out)"
	assert_eq "" "$(<log)"
}

test_a_stream_that_cannot_be_written_gives_minus_one() {
	"$dir/simulate" "$dir/calls-amdgcn.code" 1 1 log >good 2>/dev/null
	"$dir/simulate" "$dir/calls-amdgcn.code" 1 1 /dev/full >bad 2>/dev/null
	assert_eq "0 wrote $(($(tail -n1 good | cut -d' ' -f3) - $(wc -c <log) - $(wc -l <log)))" \
		"$(tail -n1 bad)"
}

test_calls_have_their_file_and_line() {
	local line

	line=$(grep -n '%d plain' "$GPF_SRC/selftests/libc/calls.c" | cut -d: -f1)
	GPUPRINTF_FILTER=file=calls.c:$line "$dir/simulate" "$dir/calls-amdgcn.code" 1 1 log >out 2>err
	# A call through a pointer has neither, and so passes.
	assert_eq "0 plain,0 by address 0x0p+0" "$(cat out err | paste -sd,)"
}

# The requests for a count that are left in a function with this body.
waits_in() {
	compile --target=amdgcn-amd-amdhsa -mcpu=gfx90a -O1 -include stdio.h -S -emit-llvm -xc - -o - \
		<<<"int f(int i) { $1 }" | sed -n '/^define.* @f(/,/^}/p' >body
	grep -q gpf_libc_start body || fail "the call is gone"
	grep -c gpf_libc_ask body || true
}

test_only_a_call_whose_count_is_used_waits() {
	assert_eq 0 "$(waits_in 'printf("%d", i); fprintf(stderr, "x"); return 0;')"
	assert_eq 1 "$(waits_in 'printf("x"); return printf("%d", i);')"
}

test_files_link_into_one_amdgcn_code_object() {
	compile --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -c "$GPF_SRC/examples/libc/hello.c"
	compile --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O0 -include stdio.h -c -xc - -o other.o \
		<<<'int other(void) { return printf("other"); }'
	ld.lld-19 -shared --no-undefined hello.o other.o -o hello.hsaco
	assert_eq 2 "$(llvm-nm-19 -D hello.hsaco | grep -cE 'gpuprintf_(rpc_client|writer)')"
}

tap_main
