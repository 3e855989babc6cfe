#!/bin/bash
# SPDX-License-Identifier: MIT
# Whole lines, a prefix and JSON beside plain text, from the launch until the lines are written.
# PoCL's records have one lane each. Those of "warps" have 32, as a GPU's do, and come from the host.
# Every line that goes to a file is checked. Arguments name the sources to run.
set -euo pipefail
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"
unset POCL_MAX_PTHREAD_COUNT

BENCH=$GPF_BUILD/selftests/bench
MILLION=1048576
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# These two take LINES RUNS COMMAND. After each run they write "us TIME" to stderr, and run COMMAND.
warps() {
	"$BENCH/warps" "$@"
}

pocl() {
	local run steps=()

	for ((run = 0; run < $2; run++)); do
		steps+=(time "run=lines:$1:256" finish time=us "shell=$3")
	done
	with_warnings build="$GPF_SRC/selftests/bench/lines.cl" "${steps[@]}"
}

median_ms() {
	sort -n | awk '{ us[NR] = $1 } END { print us[int(NR / 2) + 1] / 1000 }'
}

# measure SOURCE LINES RUNS FORM PATH COMMAND
measure() (
	case $4 in
	lines) export GPUPRINTF_LINES=1 ;;
	prefix) export GPUPRINTF_PREFIX=1 ;;
	json) export GPUPRINTF_OUTPUT=json:$5 ;;
	esac
	"$1" "$2" "$3" "$6" 2>said >>"$5" || (cat said >&2 && false) || exit
	sed -n 's/^us //p' said | median_ms
)

# bare_write BYTES RUNS: how long the file system alone takes over as much.
bare_write() {
	local run start

	for ((run = 0; run < $2; run++)); do
		start=${EPOCHREALTIME/./}
		dd if=/dev/zero of=bare bs=512K count="$1" iflag=count_bytes status=none
		echo $((${EPOCHREALTIME/./} - start))
		rm bare
	done | median_ms
}

# table SOURCE LINES RUNS
table() {
	local form null file bare check text_null text_file

	printf '%-27s %9s %8s %11s %8s %15s\n' "$1, $2 lines" /dev/null '/ text' 'a file' '/ text' \
		'/ a bare write'
	for form in text lines prefix json; do
		check="'$BENCH/cuda-lines' $2 1 1"
		[[ $form == text || $form == lines ]] || check+=" $form"
		null=$(measure "$@" $form /dev/null :)
		# A file that only grew would come to time the disk.
		file=$(measure "$@" $form out "$check <out && stat -c %s out >>sizes && : >out")
		[[ $(wc -l <sizes) == "$3" ]]
		bare=$(bare_write "$(tail -1 sizes)" "$3")
		rm out sizes
		: "${text_null:=$null}" "${text_file:=$file}"
		awk -v form=$form -v null="$null" -v file="$file" -v bare="$bare" \
			-v text_null="$text_null" -v text_file="$text_file" 'BEGIN {
			printf "  %-25s %6.1f ms %8.2f %8.1f ms %8.2f %15.2f\n", form, null,
				null / text_null, file, file / text_file, file / bare
		}'
	done
}

sources=("$@")
(($#)) || sources=(pocl warps)
for source in "${sources[@]}"; do
	[[ $source != pocl ]] || pocl 256 1 : >/dev/null 2>&1
	table "$source" $MILLION 5
	table "$source" $((10 * MILLION)) 1
done
echo "Targets for PoCL to /dev/null, over text: 2.5 with a prefix, and 5 for JSON"
