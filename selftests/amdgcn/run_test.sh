#!/bin/bash
# SPDX-License-Identifier: MIT
# What each compiler makes of the writer prints what libc does. With AMDGCN=all it tries every
# compiler, GPU and optimisation, and otherwise a sample.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/amdgcn/lib.sh
. "$(dirname "$0")/lib.sh"

no_sanitizer "clang links without the sanitizer's runtime"

# mixes GPU BLOCKS: a stable sort by thread keeps each thread's own order.
mixes() {
	on "$1" ./mixed host "$2" | sort -snk1,1 >libc
	on "${link[@]}" --counts counts "$1" ./mixed gpu "$2" | sort -snk1,1 >out
	has_lines $((400 * $2)) libc
	diff libc out | head
}

# is_exact CLANG GPU OPTION...
is_exact() {
	local link=(--no-atomics)

	command -v "clang++-$1" >/dev/null || skip "Debian 13 has no clang $1"
	# Unoptimised, any kernel asks for HIP's hostcall, which HIP refuses without atomics.
	[[ $3 != -O0 ]] || link=()
	python3 "$GPF_SRC/selftests/cuda/cases.py" "$GPF_SRC/selftests/format/printf-cases.jsonl"
	# Clang 15's device libraries are older than gfx1100. Only assert, which is not called, needs any.
	[[ "$1 $2" != "15 gfx1100" ]] ||
		set -- "$@" --hip-device-lib={ockl,oclc_{isa_version_1030,wavefrontsize64_off,abi_version_400}}.bc
	build "$1" "$2" "${@:3}" -Wall -Wextra -Werror -I. -include gpuprintf/printf.h "$HERE/mixed.hip" -o mixed
	"$HERE/check-joins" mixed

	on "$2" ./mixed cases | diff <(cat expected expected) -
	mixes "$2" 3
	GPUPRINTF_FULL=overwrite mixes "$2" 1
	# Over twice what the ring holds.
	GPUPRINTF_RING_SIZE=64K mixes "$2" 12
	assert_eq "0 0" "$(awk '/mixed/ { print $2, $3 }' counts | sort -u)" "interrupts and host atomics"
}

# keeps_values CLANG GPU LIVE: the calls do not lead the compiler to lose a kernel's own values.
keeps_values() {
	build "$1" "$2" -O3 -DLIVE="$3" -include gpuprintf/printf.h "$HERE/crowded.hip" -o crowded
	"$HERE/check-joins" crowded
	on "$2" ./crowded host | sort -snk1,1 >libc
	has_lines 200 libc
	on "$2" ./crowded | sort -snk1,1 | diff libc - | head
}

# add COMMAND...: makes a test of it.
add() {
	eval "test_$(tr -s ' -' _ <<<"$*")() { $*; }"
}

if [[ ${AMDGCN:-} == all ]]; then
	for pair in 15:{gfx90a,gfx1100} {19,22}:{gfx90a,gfx942,gfx1100,gfx1201}; do
		for level in -O{0,1,2,3}; do
			add is_exact "${pair%:*}" "${pair#*:}" "$level"
		done
	done
	for pair in {19,22}:{gfx90a,gfx942,gfx1100,gfx1201}; do
		for live in 8 40 110; do
			add keeps_values "${pair%:*}" "${pair#*:}" "$live"
		done
	done
	add is_exact 19 gfx1100 -O2 -mwavefrontsize64
	add is_exact 22 gfx1201 -O2 -mwavefrontsize64
	add is_exact 19 gfx942 -Os -g
else
	add is_exact 15 gfx90a -O1
	add is_exact 19 gfx942 -O2
	add is_exact 19 gfx1100 -O0
	add is_exact 22 gfx1201 -O3
	add keeps_values 19 gfx90a 40
fi

tap_main
