#!/bin/bash
# SPDX-License-Identifier: MIT
# The machine code that clang makes of the writer.
. "$(dirname "$0")/../lib/tap.sh"

setup() {
	no_sanitizer "nothing of the build runs"
	cp -r "$GPF_SRC/lib/include" include
}

# compile GPU [OPTION]...
compile() {
	echo "$*"
	clang-19 -x hip --cuda-device-only --no-gpu-bundle-output --offload-arch="$1" -nogpulib \
		-nogpuinc -O2 -gline-tables-only -Wall -Wextra -Werror -Iinclude -I"$GPF_SRC/uapi" \
		"${@:2}" -c "$GPF_SRC/selftests/hip/probe.hip" -o probe.o
}

on_each_gpu() {
	"$1" gfx90a
	"$1" gfx942
	"$1" gfx1100
	"$1" gfx1100 -mwavefrontsize64
}

commit_is_ordered() {
	compile "$@"
	"$GPF_SRC/selftests/hip/check-commit" "$1" probe.o
}

test_the_commit_follows_the_payload_and_a_system_release() {
	on_each_gpu commit_is_ordered
}

test_a_weaker_fence_would_be_noticed() {
	sed -i 's/__ATOMIC_ACQ_REL, ""/__ATOMIC_ACQ_REL, "agent"/' include/gpuprintf/arch/amdgcn.h
	assert_contains "$(commit_is_ordered gfx90a 2>&1 || true)" "without a release"
	assert_contains "$(commit_is_ordered gfx942 2>&1 || true)" "without a release"
	# There the two scopes are the same instructions.
	sed -i '/__ATOMIC_ACQ_REL, "agent"/d' include/gpuprintf/arch/amdgcn.h
	assert_contains "$(commit_is_ordered gfx1100 2>&1 || true)" "without a release"
}

# See probe.hip for how the instruction tells the ring from the writers' state.
ring_atomics() {
	# The compiler loses the trace of a pointer that may be null.
	sed -i '/^GPF_FN.*gpf_site_find/,/^}/s/return 0;/return w->sites;/' include/gpuprintf/site.h
	# And of one that is handed back through another, but not of the same slot by its index.
	sed -i 's/gpf_site_publish(w, slot,/gpf_site_publish(w, \&w->sites[(__u32)(slot - w->sites)],/' \
		include/gpuprintf/site.h
	compile "$@" -DINLINED >&2
	llvm-objdump-19 -d probe.o >listing
	grep -q global_atomic_add listing || fail "no reservation was found"
	grep -q flat_store listing || fail "no store to the ring was found"
	grep -c flat_atomic listing || true
}

no_ring_atomics() {
	assert_eq 0 "$(ring_atomics "$@")"
}

test_no_atomic_targets_the_ring() {
	on_each_gpu no_ring_atomics
}

test_an_atomic_on_the_ring_would_be_noticed() {
	sed -i 's/gpf_host_store(&drops/gpf_xchg(\&drops/' include/gpuprintf/reserve.h
	assert_match "$(ring_atomics gfx90a)" '^[1-9]'
}

test_the_example_compiles_with_hips_headers_and_exports_its_variable() {
	clang-19 -x hip --cuda-device-only --offload-arch=gfx1100 -nogpulib -O2 -Wall -Wextra -Werror \
		-Iinclude -I"$GPF_SRC/uapi" -S "$GPF_SRC/examples/hip/hello.hip" -o hello.s
	grep -qE '\.globl\s+_Z16gpuprintf_writerIvE' hello.s
	assert_fails grep -E '\.hidden\s+_Z16gpuprintf_writerIvE' hello.s
}

tap_main
