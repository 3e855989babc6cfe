# SPDX-License-Identifier: MIT
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

# shellcheck disable=SC2034 # for the scripts
dir=$GPF_BUILD/selftests/libc
export GPUPRINTF_OUTPUT=stdout LC_ALL=C

# Compares out, err and log with expected.*. A stable sort by thread keeps each thread's order.
streams_match() {
	local stream

	[[ -s expected.out ]] || fail "nothing was expected"
	for stream in out err log; do
		diff -a <(sort -snk1,1 "expected.$stream") <(sort -snk1,1 "$stream") | cut -c-200 | head
	done
}

# matches_glibc LOADER CODE BLOCKS THREADS: CODE is NAME.* or NAME-*, and NAME its build on glibc.
matches_glibc() {
	local name=${2##*/}

	"$dir/${name%%[-.]*}" $(($3 * $4)) expected.log >expected.out 2>expected.err
	"$@" log >out 2>err || fail "status $?: $(tail err)"
	streams_match
}

# The example's loader, on the simulated GPU that $gfx names.
on_amdgcn() {
	timeout 60 "$GPF_SRC/selftests/lib/with-amdgpu" "${gfx:-gfx942}" \
		"$GPF_BUILD/examples/libc-loader-hip" "$@"
}

on_nvptx() {
	timeout 30 "$GPF_BUILD/examples/libc-loader-cuda" "$@"
}

# What examples/libc/hello.c leaves in out, err and log, with two threads.
hello_has_printed() {
	assert_eq "thread 0 has 0.000000,thread 1 has 0.500000" "$(sort out | paste -sd,)"
	assert_eq "thread 0 is even,thread 1 is odd" "$(sort err | paste -sd,)"
	assert_eq "17 16" "$(sort log | cut -d' ' -f4 | xargs)"
}

# compile ARGUMENT...: with clang 19, or the one that $clang names.
compile() {
	"${clang:-clang-19}" -ffreestanding -nogpulib -Wall -Wextra -Werror -I"$GPF_SRC/uapi" \
		-I"$GPF_SRC/lib/include" -I"$GPF_SRC/lib/include/gpuprintf/libc" "$@"
}
