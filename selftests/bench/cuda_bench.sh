#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf() in CUDA kernels, beside CUDA's printf. Arguments name the rows to run.
. "$(dirname "$0")/../lib/env.sh"
set -eu -o pipefail

BENCH=$GPF_BUILD/selftests/bench
if ! have_gpu || [[ ! -e $BENCH/cuda-ring ]]; then
	echo "skipped: needs an NVIDIA GPU and nvcc"
	exit 0
fi
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader

# The program that uses printf is machine code alone, with no PTX.
command_for() {
	command=("$BENCH/${PROGRAM:-cuda}-$1")
	[[ $1 != run ]] || command=(gpuprintf run -- "$BENCH/${PROGRAM:-cuda}-native")
}

# measure ring|run|native SCENARIO N: its lines go to the file "out", and its figures to $figures.
measure() {
	command_for "$1"
	timeout 120 "${command[@]}" "${@:2}" >out 2>said || (cat said && false)
	read -ra figures <said
}

check() {
	"$BENCH/cuda-lines" "$@"
}

# row WHAT OURS PEER UNIT
row() {
	awk -v what="$1" -v a="$2" -v b="$3" -v unit="$4" 'BEGIN {
		printf "%-52s %9s %s against %9s: ", what, a, unit, b
		if (a > 0 && b / a >= 1.2) printf "%.1fx less\n", b / a
		else printf "%+.1f%%\n", (a / b - 1) * 100
	}'
}

million() {
	measure native million 3
	check 1048576 1 3 <out
	native=("${figures[@]}")
	measure native stores 9
	stores=${figures[0]}
	for kind in ring run; do
		measure $kind million 9
		check 1048576 1 9 <out
		row "A million lines, kernel time, $kind (printf)" "${figures[0]}" "${native[0]}" ms
		row "A million lines, kernel time, $kind (bare stores)" "${figures[0]}" "$stores" ms
		row "A million lines, until in a file, $kind (printf)" "${figures[1]}" "${native[1]}" ms
	done
}

outputs() {
	measure native million 3
	peer=${figures[1]}
	GPUPRINTF_LINES=1 measure ring million 9
	check 1048576 1 9 <out
	row "A million whole lines, until in a file (printf)" "${figures[1]}" "$peer" ms
	GPUPRINTF_PREFIX=1 measure ring million 9
	check 1048576 1 9 prefix <out
	row "A million lines with a prefix (printf)" "${figures[1]}" "$peer" ms
	GPUPRINTF_OUTPUT=json:lines measure ring million 5
	check 1048576 1 5 json <lines
	rm lines
	row "A million lines as JSON (printf)" "${figures[1]}" "$peer" ms
}

one_warp() {
	for kind in native ring run; do
		measure $kind one_warp 5
		check 32 200 5 < <(head -32000 out)
		check 32 100 5 < <(tail -n +32001 out)
		if [[ $kind == native ]]; then
			peer=${figures[0]}
		else
			row "One warp, per call, $kind (printf)" "${figures[0]}" "$peer" us
		fi
	done
}

# Each shape of call, by one warp and by 16,384 and 163,840 threads.
calls() {
	for shape in text floats doubles strings args16 args32 args64 one_lane some_lanes three_ways; do
		"$BENCH/cuda-calls-native" $shape 1 2>/dev/null | LC_ALL=C sort >expected
		# With no peer, 64 arguments stand beside its 32.
		for kind in native ring run; do
			[[ $shape != args64 || $kind == ring ]] || continue
			PROGRAM=cuda-calls measure $kind $shape 0
			LC_ALL=C sort out | cmp - expected
			[[ $kind != native ]] || { native=("${figures[@]}") && continue; }
			row "One warp's call, $shape, $kind (printf)" "${figures[0]}" "${native[0]}" us
			row "  163,840 threads; 16,384 take ${figures[1]}" "${figures[2]}" "${native[2]}" ms
		done
	done
}

endure() {
	for steps in 10 100; do
		peer=${figures[0]:-}
		measure ring endure $steps &
		peak=0
		while kill -0 $! 2>/dev/null; do
			for program in $(pgrep -x cuda-ring); do
				now=$(awk '/^RssAnon/ { print $2 }' "/proc/$program/status" 2>/dev/null || true)
				peak=$((${now:-0} > peak ? now : peak))
			done
			sleep 0.1
		done
		wait $!
		read -ra figures <said
		check 1048576 $steps 1 <out
	done
	row "100 million lines, per line (10 million)" "${figures[0]}" "$peer" ns
	echo "  the program's anonymous memory grew by at most $(((peak - figures[1]) / 1024)) MiB"
}

unreached() {
	for kind in native ring run; do
		measure $kind unreached 9
		[[ ! -s out ]]
		row "A call never reached, $kind (no call)" "${figures[3]}" "${figures[0]}" ms
		echo "  registers ${figures[4]} against ${figures[1]}, stack ${figures[5]} bytes"
	done
}

# FLAG...
registers_with() {
	nvcc -arch=native -cubin -Xptxas -v -I"$GPF_SRC/uapi" -I"$GPF_SRC/lib/include" "$@" \
		"$GPF_SRC/selftests/bench/registers.cu" 2>&1 | grep -oP 'Used \K\d+' | sort -n | xargs
}

registers() {
	echo "Registers of four kernels, printf: $(registers_with -DSAY=printf)"
	echo "  gpuprintf(): $(registers_with -DSAY=gpuprintf -include gpuprintf.h)"
	echo "  rebuilt: $(registers_with -DSAY=printf -include gpuprintf/printf.h)"
}

filtered() {
	for filter in level=info file=other.cu thread=999; do
		GPUPRINTF_FILTER=$filter measure ring filtered 21
		[[ ! -s out ]]
		row "A call turned off by $filter (no call)" "${figures[1]}" "${figures[0]}" ms
	done
}

# 64 million calls, muted by their format or kernel, and beside that by their level.
muted() {
	for kind in ring run; do
		GPUPRINTF_FILTER=level=warn measure $kind filtered 21
		peer=${figures[1]}
		for filter in '!format=value' '!kernel=scale'; do
			GPUPRINTF_FILTER=$filter measure $kind filtered 21
			[[ ! -s out ]]
			row "A flood muted by $filter, $kind (by level)" "${figures[1]}" "$peer" ms
		done
		echo "  with no call, ${figures[0]} ms"
	done
}

latency() {
	for pause in 1 300; do
		measure native latency $pause
		peer=${figures[0]}
		measure ring latency $pause
		row "Store to pipe after $pause ms of silence (printf)" "${figures[0]}" "$peer" ms
	done
}

# middle FILE COLUMN: the median of nine.
middle() {
	cut -d' ' -f"$2" "$1" | sort -n | sed -n 5p
}

# Two processes of one kind can differ by a tenth, so the kinds take turns.
silent() {
	for _ in {1..9}; do
		for kind in native ring run; do
			measure $kind silent 11
			cat said >>$kind.us
		done
	done
	for kind in ring run; do
		row "A wait with nothing printed, $kind (no gpuprintf)" "$(middle $kind.us 1)" "$(middle native.us 1)" us
		row "A launch that prints nothing, $kind (printf)" "$(middle $kind.us 2)" "$(middle native.us 2)" us
		row "A launch that cannot print, $kind (no gpuprintf)" "$(middle $kind.us 3)" "$(middle native.us 3)" us
	done
}

# Making the context takes hundreds of ms and varies by as much, so that part is left out.
start_up() {
	for _ in 1 2 3 4 5; do
		for kind in native ring run; do
			command_for $kind
			"${command[@]}" start_up "${EPOCHREALTIME/./}" 2>>$kind >out
			check 1 1 1 <out
		done
	done
	for kind in ring run; do
		row "Start-up until the first line, $kind (printf)" "$(sort -n $kind | sed -n 3p)" \
			"$(sort -n native | sed -n 3p)" ms
	done
}

rows=("$@")
(($#)) || rows=(million outputs one_warp calls endure unreached registers filtered muted latency silent start_up)
for name in "${rows[@]}"; do
	$name
done
