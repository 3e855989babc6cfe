#!/bin/bash
# SPDX-License-Identifier: MIT
# Where the text goes, and in what shape.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_stdout_gets_the_bytes_and_nothing_else() {
	printer piece=a piece=$'\e[1m\xff' line=b piece=c >out 2>err
	cmp out <(printf 'a\e[1m\xffb\nc')
	assert_eq "" "$(<err)"
}

test_every_output_gets_every_line() {
	echo earlier >text
	GPUPRINTF_OUTPUT=' Stdout , STDERR,file: text ,json:json,' printer flood=5000 >out 2>err
	assert_whole 5000 out
	assert_whole 5000 err
	assert_eq earlier "$(head -n 1 text)"
	tail -n +2 text | assert_whole 5000
	jq -r .message json | assert_whole 5000
	assert_eq "" "$(GPUPRINTF_OUTPUT=file:text printer line=a)"
}

test_dup2_is_followed() {
	printer line=a flush redirect=second line=b flush redirect=third line=c flush \
		redirect=third line=d >first
	assert_eq "a b d" "$(cat first second third | paste -sd' ')"
	assert_eq "a b" "$(<first) $(<second)"
}

test_a_pipe_that_the_program_closes_is_not_held_open() {
	printer line=a launch gpu=$'b\n' wait close=1 await=seen | { timeout 20 cat && touch seen; } >out
	assert_eq "a b" "$(xargs <out)"
}

test_lines_from_before_stdout_is_closed_or_replaced_still_go_there() {
	local step

	for step in close=1 fclose redirect=other; do
		printer flood=7000 kernel=7000 wait "$step" await=seen | { timeout 20 cat && touch seen; } >out
		assert_whole 14000 out
		rm seen
	done
	assert_eq "" "$(<other)"
}

test_lines_after_a_redirect_to_dev_null_and_back_arrive() {
	printer redirect=/dev/null line=noise launch gpu=$'noise\n' wait redirect=out flood=1000 \
		kernel=1000 wait
	assert_whole 2000 out
}

test_lines_show_while_the_program_runs() {
	printer piece=a await=go line=b await=never >out &
	wait_for grep -q a out
	# Long enough for the ring to have gone idle.
	sleep 0.2
	touch go
	wait_for grep -qx ab out
}

test_the_prefix_names_time_process_and_thread() {
	export TZ=XYZ-9
	GPUPRINTF_PREFIX=1 GPUPRINTF_OUTPUT=stdout,json:json printer piece=a line=b >out &
	wait $!
	assert_eq "[$(date -d "@$(grep -Po '"time":\K\d+' json | sed -E 's/.{9}$/.&/')" +%T.%6N) pid $! host thread $!] ab" \
		"$(<out)"
	assert_contains "$(GPUPRINTF_PREFIX=yes RANK=3 printer line=a)" " rank 3 host "
}

test_an_unfinished_line_is_delivered_at_a_flush_and_at_exit() {
	assert_eq "a bc d" "$(GPUPRINTF_LINES=1 printer piece=a flush piece=b line=c piece=d | paste -sd' ')"
}

test_an_unfinished_line_is_delivered_after_a_short_wait() {
	GPUPRINTF_LINES=1 printer piece="last words" await=never >out &
	wait_for has_lines 1 out
	assert_eq "last words" "$(<out)"
}

test_an_unfinished_line_does_not_block_a_full_ring() {
	GPUPRINTF_LINES=1 GPUPRINTF_RING_SIZE=64K printer piece=begun flood=20000 >out
	assert_eq 1 "$(grep -cx begun out)"
	grep -vx begun out | assert_whole 20000
}

test_json_names_each_lines_origin() {
	local before

	before=$(date +%s)
	RANK=2 SLURM_JOB_ID=77 GPUPRINTF_OUTPUT=json:out printer line=$'a\nb' levels=x piece=c &
	wait $!
	assert_eq "[$!,\"printer\",\"host\",2,\"77\",[$!,0,0],\"selftests/core/printer.c\"]" \
		"$(jq -c '[.pid, .command, .api, .rank, .job, .thread, .file]' out | uniq)"
	assert_eq "a 0 0 6,b 0 1 6,debug x 1 0 7,info x 2 0 6,warn x 3 0 4,error x 4 0 3,c 5 0 6" \
		"$(jq -r '"\(.message) \(.position) \(.part) \(.priority)"' out | paste -sd,)"
	assert_eq c "$(jq -r 'select(.unfinished).message' out)"
	assert_contains "$(sed -n "$(jq -s '.[2].line' out)p" "$GPF_SRC/selftests/core/printer.c")" \
		gpuprintf_debug
	jq -es "all(.time / 1e9 | . >= $before and . <= now)" out >/dev/null
}

labels() {
	rm -f out
	env "$@" GPUPRINTF_OUTPUT=json:out printer line=a
	jq -r '"\(.job) \(.rank)"' out
}

test_launchers_give_the_job_and_the_innermost_rank() {
	assert_eq "7 1" "$(labels SLURM_JOB_ID=7 SLURM_PROCID=1)"
	assert_eq "8 2" "$(labels OMPI_MCA_ess_base_jobid=8 OMPI_COMM_WORLD_RANK=2)"
	assert_eq "ns@1 3" "$(labels PMIX_NAMESPACE=ns@1 PMIX_RANK=3)"
	assert_eq "9 4" "$(labels PMI_JOBID=9 PMI_RANK=4)"
	assert_eq "run 5" "$(labels TORCHELASTIC_RUN_ID=run RANK=5)"
	assert_eq "null 5" "$(labels TORCHELASTIC_RUN_ID=none RANK=5)"
	assert_eq "7 5" "$(labels SLURM_JOB_ID=7 SLURM_PROCID=1 TORCHELASTIC_RUN_ID=run RANK=5)"
}

test_text_stays_text_in_json() {
	local hostile=$'"},{"pid":1} \\ \t\r\e[31m \xce\xbb \xf0\x9f\x99\x82'

	GPUPRINTF_OUTPUT=json:out printer line="$hostile" \
		line=$'\xff \xce \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80'
	assert_eq 2 "$(wc -l <out)"
	assert_eq "$hostile" "$(jq -rs '.[0].message' out)"
	assert_eq '\xff \xce \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80' "$(jq -rs '.[1].message' out)"
}

test_a_full_disk_is_reported_once_and_the_other_outputs_go_on() {
	GPUPRINTF_OUTPUT=file:/dev/full,stdout,json:json printer flood=20000 >out 2>err
	assert_eq "gpuprintf: cannot write to /dev/full: No space left on device; it is missing lines" \
		"$(<err)"
	assert_whole 20000 out
	assert_eq 20000 "$(wc -l <json)"
}

test_a_limit_on_file_size_is_reported_and_does_not_end_the_program() {
	(ulimit -f 2000 && GPUPRINTF_OUTPUT=file:text,stdout printer flood=200000 2>err) |
		assert_whole 200000
	assert_contains "$(<err)" "cannot write to text: File too large"
	assert_eq "a b c" "$(ulimit -f 1 && printer line=a launch gpu=$'b\n' wait native=c 2>&1 | xargs)"
}

test_a_closed_pipe_ends_the_program() {
	local status=0

	printer flood=2000000000 | head -n 1 >out || status=$?
	assert_eq $((128 + 13)) $status
	status=0
	printer kernel=2000000000 wait | head -n 1 >out || status=$?
	assert_eq $((128 + 13)) $status "for a kernel's lines"
}

test_a_closed_pipe_spares_a_program_that_ignores_sigpipe() {
	GPUPRINTF_OUTPUT=stdout,file:text env --ignore-signal=PIPE printer flood=100000 2>err |
		head -n 1 >out
	assert_whole 100000 text
	assert_eq "" "$(<err)"
}

test_closed_standard_descriptors_do_no_harm() {
	GPUPRINTF_OUTPUT=stdout,file:text printer flood=20000 native=stray <&- >&- 2>&-
	assert_whole 20000 text
	printer line=a flush close=1 line=b flush >out 2>/dev/null
	assert_eq a "$(<out)"
}

# complains SETTING PATTERN
complains() {
	env "$1" printer line=a line=b >out 2>err
	assert_eq "a b" "$(paste -sd' ' out)" "$1"
	assert_eq 1 "$(wc -l <err)" "messages for $1"
	assert_match "$(<err)" "^gpuprintf: ${1%%=*}: $2"
}

test_a_bad_setting_gives_one_message_and_the_lines_reach_stdout() {
	for size in lots 0 -1M 63K 2G 1.5M 1MM 99999999999999999999G; do
		complains "GPUPRINTF_RING_SIZE=$size" "\"$size\" is not a size from 64K to 1G"
	done
	complains GPUPRINTF_OUTPUT=printer '"printer" is not stdout, stderr, journal'
	complains GPUPRINTF_OUTPUT=yaml:x '"yaml:x" is not'
	complains GPUPRINTF_OUTPUT=file:missing/x 'cannot open "missing/x": No such file'
	complains GPUPRINTF_OUTPUT=json:. 'cannot open ".": Is a directory'
	complains "GPUPRINTF_OUTPUT=$(printf 'file:%s,' {1..9})" '"9" is past the limit of 8 files'
	complains GPUPRINTF_OUTPUT=journal 'no journal \(GPUPRINTF_MODE: private\)'
	GPUPRINTF_MODE=socket GPUPRINTF_SOCKET=$PWD/none \
		complains GPUPRINTF_OUTPUT=journal 'no journal .*none: No such file'
	complains GPUPRINTF_FULL=block '"block" is not wait, drop or overwrite'
	GPUPRINTF_OUTPUT=stdout complains GPUPRINTF_MODE=fast '"fast" is not module, socket or private'
	complains GPUPRINTF_LINES=2 '"2" is not 0 or 1'
	complains GPUPRINTF_PREFIX=time '"time" is not 0 or 1'
	complains GPUPRINTF_FILTER=level=warn,frist=1 'column 12: expected level'
}

test_ring_sizes_are_read_as_people_type_them() {
	for size in 131072 128k ' 128 KiB' 128KB 65K; do
		rm -f out
		GPUPRINTF_RING_SIZE=$size printer line=a await=never >out 2>&1 &
		wait_for has_lines 1 out
		assert_eq a "$(<out)"
		# The control words and table, and 1,024 slots with their commit and done words.
		assert_eq $((448 << 10)) "$(find -L "$(library_fds $!)" -maxdepth 1 -type f -size +64k -printf %s)" "$size"
		kill $!
	done
}

tap_main
