#!/bin/bash
# SPDX-License-Identifier: MIT
# What running the writer cannot show of its machine code: the order of fences, and registers.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/amdgcn/lib.sh
. "$(dirname "$0")/lib.sh"

no_sanitizer "nothing of the build runs"

# probe CLANG GPU [OPTION]...
probe() {
	echo "$*"
	compile "$@" -include gpuprintf.h -DPRINT=gpuprintf -c "$HERE/probe.hip" -o probe.o
}

commit_is_ordered() {
	probe "$@" -gline-tables-only
	"$HERE/check-commit" "$2" probe.o
}

test_the_commit_follows_the_payload_and_a_system_release() {
	commit_is_ordered 19 gfx90a
	commit_is_ordered 19 gfx942
	commit_is_ordered 19 gfx1100 -mwavefrontsize64
	commit_is_ordered 22 gfx1201
}

test_a_weaker_fence_would_be_noticed() {
	cp -r "$INCLUDE" include
	INCLUDE=include
	sed -i 's/__ATOMIC_ACQ_REL, ""/__ATOMIC_ACQ_REL, "agent"/' include/gpuprintf/arch/amdgcn.h
	assert_contains "$(commit_is_ordered 19 gfx90a 2>&1 || true)" "without a release"
	assert_contains "$(commit_is_ordered 19 gfx942 2>&1 || true)" "without a release"
	assert_contains "$(commit_is_ordered 22 gfx1201 2>&1 || true)" "without a release"
	# There the two scopes are the same instructions.
	sed -i '/__ATOMIC_ACQ_REL, "agent"/d' include/gpuprintf/arch/amdgcn.h
	assert_contains "$(commit_is_ordered 19 gfx1100 2>&1 || true)" "without a release"
}

# Every kernel of probe.o keeps the 8 waves that a SIMD of gfx942 can hold, and has little scratch.
fits() {
	usage probe.o | tee usage
	assert_eq 3 "$(wc -l <usage)"
	assert_eq "" "$(awk '$2 > 64 || $3 > 100 || $4 > 224' usage)"
	"$HERE/check-joins" probe.o
}

test_kernels_keep_all_their_waves_and_lanes_their_values() {
	for clang in 19 22; do
		for gpu in gfx90a gfx942 gfx1100 gfx1201; do
			probe "$clang" "$gpu"
			fits
		done
		compile "$clang" gfx942 -include gpuprintf/printf.h -DPRINT=printf -c "$HERE/probe.hip" -o probe.o
		fits
	done
}

# join INSTRUCTION...: checks code in which those follow a divergent branch.
join() {
	printf '%s\n' f: 's_and_saveexec_b64 s[0:1], vcc' 's_cbranch_execz .Ljoin' 'v_mov_b32 v1, 0' \
		.Ljoin: "$@" s_endpgm | clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -c -x assembler - -o join.o
	"$HERE/check-joins" join.o
}

test_a_copy_ahead_of_the_restore_of_exec_would_be_noticed() {
	local restore='s_or_b64 exec, exec, s[0:1]'

	join 'v_readlane_b32 s0, v9, 0' "$restore" 'v_mov_b32 v2, v3'
	for early in 'v_mov_b32 v2, v3' 'v_accvgpr_write_b32 a0, v3' 'scratch_load_dword v2, off, s32'; do
		assert_match "$(join 's_mov_b32 s4, s5' "$early" "$restore" || echo failed)" \
			"${early%% *}.*before exec is restored.failed"
	done
}

test_the_header_compiles_for_the_newest_targets() {
	probe 22 gfx950
	probe 22 gfx1250
	# Portable code must not name one generation's clock.
	compile 22 amdgcnspirv -include gpuprintf.h -DPRINT=gpuprintf -S -emit-llvm "$HERE/probe.hip" -o probe.ll
	grep -q readsteadycounter probe.ll
	assert_fails grep -E 'call .*(memrealtime|sendmsg)' probe.ll
}

tap_main
