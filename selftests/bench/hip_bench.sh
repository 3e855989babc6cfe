#!/bin/bash
# SPDX-License-Identifier: MIT
# Wave instructions, interrupts and registers for the same lines, on a simulated GPU: ours against
# HIP's two kinds of printf. It fails if ours take over a third of hostcall's instructions, or any
# interrupt. CLANG, GFX and LAUNCHES choose the compiler, the GPU and the length of the run.
set -eu -o pipefail
. "$(dirname "$0")/../lib/env.sh"
# shellcheck source=selftests/amdgcn/lib.sh
. "$(dirname "$0")/../amdgcn/lib.sh"

CLANG=${CLANG:-22} GFX=${GFX:-gfx942} LAUNCHES=${LAUNCHES:-16}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# measure KIND OPTION...: leaves lines of "SHAPE KIND INSTRUCTIONS INTERRUPTS VGPRS SGPRS SCRATCH".
measure() {
	build "$CLANG" "$GFX" -O3 -w -save-temps "${@:2}" "$GPF_SRC/selftests/bench/hip.hip" -o "$1"
	on --counts "$1.counts" "$GFX" "./$1" "$LAUNCHES" | sort >"$1.text"
	cmp hostcall.text "$1.text"
	join <(awk -v kind="$1" '{ sub(/\.kd$/, "", $4); steps[$4] += $1; raised[$4] += $2 }
		END { for (shape in steps) print shape, kind, steps[shape], raised[shape] }' "$1.counts" | sort) \
		<(usage ./*"$GFX".out | sort) >>results
}

measure hostcall -DPRINT=printf
measure buffered -DPRINT=printf -mprintf-kind=buffered
measure gpuprintf -DPRINT=gpuprintf -include gpuprintf.h
measure rebuilt -DPRINT=printf -include gpuprintf/printf.h

echo "clang $CLANG, $GFX, $LAUNCHES launches of 16 blocks of 64 threads, 4 calls each"
sort -sk1,1 results | awk '
	BEGIN {
		row = "%-12s %-10s %12s %11s %10s %6s %6s %8s\n"
		printf row, "shape", "kind", "instructions", "of hostcall", "interrupts", "VGPRs", "SGPRs", "scratch"
	}
	$2 == "hostcall" { native = $3 }
	{ printf row, $1, $2, $3, sprintf("%.2f", $3 / native), $4, $5, $6, $7 }
	$2 ~ /gpuprintf|rebuilt/ && (3 * $3 > native || $4) { missed = 1 }
	END { exit missed || NR != 24 }'
