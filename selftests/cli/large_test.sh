#!/bin/bash
# SPDX-License-Identifier: MIT
# With more lines than it keeps in memory, each view of gpuprintf log is still right, and small.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

export LC_ALL=C TZ=UTC

# 250,016 threads print two or three lines each. Held in memory, they would take 170 MiB.
make_run() {
	"$JSON_LINES" 700000 250016 >run.json
}

# small MIB ARGUMENT...: runs gpuprintf log, which must keep within that much memory.
small() {
	[[ ${GPF_SANITIZER:-} ]] || ulimit -d $(($1 << 10))
	gpuprintf log "${@:2}"
}

test_sorts_and_tails() {
	make_run
	gpuprintf log run.json >text
	(small 48 run.json --sort thread) | cmp <(sort -s -n -k12,12 -k14,14 text)
	(small 48 run.json --sort rank) | cmp text
	(small 64 run.json --tail 300001) | cmp <(tail -n 300001 text)
	(small 48 run.json --sort time --json) | cmp <(gpuprintf log run.json --json | sort -s -t, -k10,10)
}

test_last() {
	make_run
	gpuprintf log run.json | awk '{ last[$12, $14] = $15 " " $12 " " $14 " " $16 " " $17 " " $18 " " $19 }
		END { for (thread in last) print last[thread] }' | sort -k1,1 -k2,2n -k3,3n | cut -d' ' -f4- >expected
	(small 112 run.json --last --bare) | cmp expected
	assert_eq "job 7: 250016 threads,  249765 threads at train.cu:40,  251 threads at train.cu:41  <-- fewest" \
		"$(gpuprintf log run.json --last | grep -v '^    ' | paste -sd,)"
}

test_last_leaves_out_a_launch_that_is_already_in_the_temporary_file() {
	"$JSON_LINES" 300032 300000 256 300000 | gpuprintf log - --last >out
	assert_eq "job 7: 32 threads (1 earlier launch left out)" "$(head -n 1 out)"
	assert_eq 32 "$(grep -c ' launch 2 ' out)"
	assert_lacks "$(<out)" " launch 1 "
}

test_last_loses_no_thread_when_each_text_looks_like_another_call() {
	"$JSON_LINES" 200000 200000 | sed 's/"line":4.,//' | awk -F'"' -v OFS='"' '{ text = $4
		for (i = 0; i < 10; i++)
			gsub(i, sprintf("%c", 97 + i), text)
		$4 = text } 1' >words.json
	(small 160 words.json --last --bare) | sort | cmp <(gpuprintf log words.json --bare | sort)
}

test_trace_names_the_track_of_every_line() {
	"$JSON_LINES" 600000 600000 1 | (small 112 - --trace -) | awk -F'"tid":' '
		/"ph":"i"/ { lines++; split($2, at, /[][]/); block[$2 + 0] = "block " at[2] }
		/"thread_name"/ { split($2, name, "\""); named += block[$2 + 0] == name[6] }
		END { print lines, named }' >out
	assert_eq "600000 600000" "$(<out)"
}

test_the_temporary_file_leaves_nothing_and_its_failure_is_told() {
	"$JSON_LINES" 200000 32 >run.json
	mkdir tmp
	TMPDIR=tmp gpuprintf log run.json --sort time >/dev/null
	rmdir tmp
	TMPDIR=tmp exits 1 gpuprintf log run.json --sort time 2>err
	assert_contains "$(<err)" "temporary file in tmp: No such file or directory; set TMPDIR"
}

tap_main
