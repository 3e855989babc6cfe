#!/bin/bash
# SPDX-License-Identifier: MIT
# nvcc's CPU time with default flags, beside that for CUDA's printf. Arguments name the rows to run.
. "$(dirname "$0")/../lib/env.sh"
set -eu -o pipefail

if ! command -v nvcc >/dev/null; then
	echo "skipped: needs nvcc"
	exit 0
fi
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
nvcc --version | grep release
HEADERS=(-I"$GPF_SRC/uapi" -I"$GPF_SRC/lib/include")

# measure CALLEE FILE OPTION...: sets the seconds taken, and how many calls of CALLEE the code has.
measure() {
	local TIMEFORMAT='%U %S'

	{ time nvcc -c -keep "${@:2}" -o out.o 2>&3; } 3>&2 2>spent
	seconds=$(awk '{ print $1 + $2 }' spent)
	calls=$(grep -c "^\s$1.*, *$" "$(basename "$2" .cu).ptx" || true)
}

# row WHAT TARGET FILE OPTION...: against $peer, whose calls must all be there, and typed.
row() {
	measure _ZN3gpf9as_printf "${@:3}" "${HEADERS[@]}"
	if ((!calls || calls != peer_calls)); then
		echo "$1: $calls typed calls, not $peer_calls" >&2
		exit 1
	fi
	awk -v what="$1" -v a="$seconds" -v b="$peer" -v target="$2" 'BEGIN {
		printf "%-44s %6.2f s against %6.2f: %.2fx (target %sx)%s\n", what, a, b, a / b,
			target, (a / b > target ? " MISSED" : "")
	}'
}

native() {
	measure vprintf "$@"
	peer=$seconds peer_calls=$calls
}

# kernel COUNT KIND: the same types in each call, one of 81 lists of them, or strings.
kernel() {
	awk -v count="$1" -v kind="$2" 'BEGIN {
		split("%d %f %ld", spec); split("x y z", array)
		print "#include <cstdio>"
		print "__global__ void k(int *x, float *y, long *z, const char **s) {"
		for (i = 0; i < count; i++) {
			format = "%d %f"; args = ", x[" i "], y[" i "]"
			if (kind == "strings") {
				format = "%s %d"; args = ", s[" i "], x[" i "]"
			} else if (kind == "mixed") {
				format = args = ""
				for (step = 1; step < 81; step *= 3) {
					type = int(i / step) % 3 + 1
					format = format " " spec[type]; args = args ", " array[type] "[" i "]"
				}
			}
			print "SAY(\"step " i ": " format "\\n\"" args ");"
		}
		print "}"
	}'
}

calls_of() {
	local count

	for count in 80 800; do
		kernel $count "$1" >k.cu
		native k.cu -DSAY=printf
		row "$count calls, $1, gpuprintf()" 2 k.cu -DSAY=gpuprintf -include gpuprintf.h
		[[ $1 != same ]] || row "$count calls, $1, gpuprintf_debug()" 2 k.cu -DSAY=gpuprintf_debug \
			-include gpuprintf.h
		row "$count calls, $1, rebuilt" 2 k.cu -DSAY=printf -include gpuprintf/printf.h
	done
}

templates() {
	native "$GPF_SRC/selftests/bench/tensors.cu"
	row "Tensor templates, $peer_calls calls, rebuilt" 1.5 "$GPF_SRC/selftests/bench/tensors.cu" \
		-include gpuprintf/printf.h
}

(($#)) || set -- same mixed strings templates
for name; do
	case $name in
	templates) templates ;;
	*) calls_of "$name" ;;
	esac
done
