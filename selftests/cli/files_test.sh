#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf log on JSON files, with no journal.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=private TZ=UTC
unset RANK SLURM_JOB_ID

# shows EXPECTED ARGUMENT...: the lines' texts, with a space between each two.
shows() {
	local shown

	shown=$(gpuprintf log --bare "${@:2}" | paste -sd' ') || fail "status $? from log ${*:2}"
	assert_eq "$1" "$shown" "log ${*:2}"
}

# line TEXT TIME [MEMBERS]: later members take the place of earlier ones.
line() {
	printf '{"message":"%s","pid":5,"command":"app","api":"cuda","gpu":0,"time":%d,"priority":6,' "$1" "$2"
	printf '"block":[0,0,0],"thread":[0,0,0],"launch":0,"position":%d,"lane":0,"part":0%s}\n' "$2" "${3:+,$3}"
}

# record FILE: appends what the specs on stdin print, as selftests/cli/grid.c reads them.
record() {
	GPUPRINTF_OUTPUT=json:$1 "$GRID"
}

test_a_program_s_file_is_shown_with_its_origins() {
	printf 'kernel void ns::k<int>(int)\n1 7,0,0 65-65 4 src/a.cu 12 x is %%d\n' | RANK=3 record run.json
	assert_eq "grid rank 3 gpu 0 kernel ns::k block 7,0,0 thread 1,1,0 a.cu:12 warn: x is 65" \
		"$(gpuprintf log run.json | timeless)"
	shows "x is 65" - <run.json
	shows "x is 65" <(cat run.json)
	shows "x is 65" run.json ./run.json
}

test_selects_by_process() {
	{
		line long 1 '"command":"a-very-long-command-name","host":"n1","api":"host"'
		line r0 2 '"pid":6,"host":"n1","job":"j0","rank":0'
		line r1 3 '"pid":7,"host":"n2","job":"j1","rank":1,"gpu":4'
	} >run.json
	shows "long r1" run.json --pid 5,7
	shows long run.json --command ./a-very-long-command-name
	shows r0 run.json --job j0
	shows r1 run.json --rank 1-
	shows r1 run.json --gpu 4
	shows long run.json --api HOST
	shows "long r0" run.json --host n1
	shows "" run.json --host n1 --job j1
	shows r0 run.json --since @0.000000002 --until @0.000000002
}

test_kernel_is_any_part_of_the_name() {
	{
		line a 1 '"kernel":"void at::(anonymous namespace)::fill<float>(float*, int[2])"'
		line b 2 '"kernel":"Scale"'
		line none 3
	} >run.json
	shows a run.json --kernel fill
	shows a run.json -k 'at::*<float>'
	shows a run.json -k at::fill
	shows a run.json -k 'int[2]'
	shows "a b" run.json -k '*'
	shows "a b" run.json -k ' Sca ' -k fill
	shows "" run.json -k scale -k 'float*fill' -k 'Sc?le'
}

test_a_selector_that_a_file_cannot_answer_is_refused() {
	local option

	line a 1 >run.json
	for option in --unit=x --boot --user=0 --host=n1; do
		refuses "${option%=*} cannot be used on run.json" gpuprintf log run.json "$option"
	done
	line a 1 '"uid":0,"ring":"7","unit":"x.service"' >run.json
	shows a run.json --unit x --user 0
	shows "" run.json --unit y
}

test_files_merge_by_time_and_each_keeps_its_order() {
	{ line a 10 && line b 50 && line c 20; } >0.json
	{ line d 10 && line e 30 && line f 60; } >1.json
	shows "a d e b c f" 0.json 1.json
	shows "a d c e b f" 0.json - --sort time <1.json
	shows "c f" 0.json 1.json --tail 2
	shows "a d e b c f" 0.json 1.json --tail 7
	shows "" 0.json 1.json --tail 0
}

test_a_thousand_files_merge_with_few_descriptors() {
	local rank

	for rank in {0..999}; do
		line "$((999 - rank))" "$((1000 - rank))" "\"rank\":$rank" >"$rank.json"
		line "$((1000 + rank))" "$((2000 + rank))" "\"rank\":$rank" >>"$rank.json"
	done
	ulimit -n 64
	shows "$(seq -s ' ' 0 1999)" ./*.json
}

test_hosts_are_named_only_if_there_are_several() {
	line a 1 '"host":"n1"' >1.json
	line b 2 '"host":"n2"' >2.json
	assert_lacks "$(gpuprintf log 1.json)" n1
	assert_eq "n1 n2" "$(gpuprintf log 1.json 2.json | cut -d' ' -f4 | xargs)"
}

test_json_passes_everything_on_and_reads_back() {
	local call='"format":"%s %llu %f\n","args":["\u004eaN",18446744073709551615,"NaN",[1.0,null]]'

	line 'a\u001b\u0000é\\x' 1798718401000123001 "$call" >run.json
	GPUPRINTF_OUTPUT=json:run.json "$PRINTER" line=real
	gpuprintf log run.json --json >once
	assert_contains "$(<once)" "$call"
	assert_contains "$(<once)" '"time":1798718401000123001'
	cmp <(jq -Sc . run.json) <(jq -Sc . once)
	gpuprintf log once --json | cmp once
	gpuprintf log run.json --json --sort rank | sort | cmp <(sort once)
	shows 'a\x1b\x00é\x real' once
}

test_folded_lines_keep_only_arguments_that_they_share() {
	{
		line same 1 '"args":[1]' && line same 2 '"thread":[1,0,0],"args":[1]'
		line 0.1 3 '"args":[0.11]' && line 0.1 4 '"thread":[1,0,0],"args":[0.12]'
	} | gpuprintf log - --collapse --json >folded
	assert_eq "[1] null" "$(jq -c .args folded | xargs)"
	shows "same 0.1" folded --thread 1
	assert_contains "$(gpuprintf log folded)" "thread 0-1,0,0: same"
}

test_other_tools_spellings_change_nothing() {
	local rewrite

	{ line 'é😀\t\"' 1798718401000000000 '"kernel":"k","args":[1,[2]]' && line b 1798718402000000000; } >run.json
	gpuprintf log run.json --json | jq -c . >expected
	while read -r rewrite; do
		bash -c "$rewrite" <run.json | gpuprintf log - --json >out 2>&1
		has_lines 3 out && fail "$rewrite: $(<out)"
		jq -c . out | cmp expected
	done <<-'EOF'
		sed 's/$/\r/'
		printf '\xef\xbb\xbf'; cat
		echo; sed 's/$/\n \t/'
		head -c -1
		jq -Sac '.later = {"message": [1, {}]} | .rank = null'
		jq .
		jq --tab . | sed 's/$/\r/'
		python3 -c 'import json, sys; [print(json.dumps(json.loads(line))) for line in sys.stdin]'
	EOF
}

test_a_cut_line_costs_one_notice_and_nothing_else() {
	{ line a 1 && line cut 2 | head -c 50; } >run.json
	shows a run.json 2>err
	assert_eq "gpuprintf: run.json:2: skipped a line that was cut short, as by a kill" "$(<err)"
	GPUPRINTF_OUTPUT=json:run.json "$PRINTER" line=b line=c
	shows "a b c" run.json 2>again
	cmp err again
}

test_a_bad_line_is_named_and_the_rest_are_shown() {
	{ line a 1 && printf '\nhello\n' && line b 2 '"rank":"x"' && echo '{"message":"' && line c 3; } >run.json
	exits 1 gpuprintf log run.json --bare >out 2>err
	assert_eq "a c" "$(xargs <out)"
	diff - err <<-EOF
		gpuprintf: run.json:3: the line is not a JSON object
		gpuprintf: run.json:4: "rank" is not a whole number in its range
		gpuprintf: run.json:5: the line is cut short
	EOF
}

test_plain_text_gets_one_hint() {
	{ seq 5000 && echo '{1, 2}' && line a 1; } >run.txt
	exits 1 gpuprintf log run.txt --bare >out 2>err
	assert_eq a "$(<out)"
	assert_eq "gpuprintf: run.txt:1: this is plain text, not JSON or a driver's dump; record with \"-o json:PATH\"" "$(<err)"
}

test_many_bad_lines_do_not_flood_the_terminal() {
	{ line a 1 && seq 5000 && line b 2; } >run.txt
	exits 1 gpuprintf log run.txt --bare >out 2>err
	assert_eq "a b" "$(xargs <out)"
	assert_eq 21 "$(wc -l <err)"
	assert_contains "$(tail -n 1 err)" "run.txt:22-5001: "
}

test_a_terminal_is_told_that_nothing_was_selected() {
	{ line a 1 && line b 2; } >run.json
	: >empty.json
	assert_contains "$(on_terminal "gpuprintf log run.json -k x")" "none of the 2 lines was selected"
	assert_contains "$(on_terminal "gpuprintf log run.json -p 9")" "none of the 2 lines was selected"
	assert_lacks "$(on_terminal "gpuprintf log run.json -g a")" selected
	assert_eq "" "$(on_terminal "gpuprintf log empty.json -k x")"
	assert_eq "" "$(on_terminal "cat run.json | gpuprintf log - -f -k x")"
	assert_eq "" "$(gpuprintf log run.json -k x 2>&1)"
}

test_files_that_cannot_be_read_are_named() {
	line a 1 | tee run.json | gzip >run.gz
	exits 1 gpuprintf log run.json missing . >out 2>err
	assert_eq "" "$(<out)"
	assert_contains "$(<err)" "cannot read missing: No such file"
	assert_contains "$(<err)" "cannot read .: Is a directory"
	exits 1 gpuprintf log run.gz 2>err
	assert_eq "gpuprintf: run.gz:1: the file is compressed; unpack it with zcat" "$(<err)"
}

test_lines_are_never_written_over() {
	line a 1 | tee 0.json >1.json
	refuses "would write over the lines in 0.json" gpuprintf log --trace 0.json 1.json
	# shellcheck disable=SC2094
	refuses "the output goes to one of the files" gpuprintf log 0.json --json >>0.json
	cmp 0.json 1.json
	gpuprintf log 0.json --trace trace.json
	gpuprintf log 1.json --trace trace.json
	assert_eq '"a"' "$(jq '.traceEvents[0].name' trace.json)"
}

test_repeats_are_shown_once_but_a_later_run_with_the_same_pid_is_kept() {
	{
		line a 1 && line b 2 && line a 1 && line b 2 && line c 3
		line a 4 '"position":1' && line other 4 '"position":1'
		echo '{"message":"bare"}' && echo '{"message":"bare"}'
	} >run.json
	shows "a b c a other bare bare" run.json
}

test_lines_that_only_look_alike_are_all_kept() {
	local other

	line a 1 >run.json
	for other in '"host":"n2"' '"device":"d"' '"kernel":"k"' '"file":"f"' '"line":2' '"launch":1' '"lane":1'; do
		line a 1 "$other" >>run.json
	done
	shows "a a a a a a a a" run.json
	{ line a 1 && line a 2 '"position":1'; } | jq -c 'del(.time)' >timeless.json
	shows "a a" timeless.json
}

test_losses_are_told_whatever_is_selected() {
	local loss='{"message":"3 calls dropped","pid":5,"command":"app","api":"cuda","loss":"dropped","count":3}'

	{ line a 1798718401000000000 && echo "$loss" && echo "$loss"; } >run.json
	assert_eq "Dec 31 12:00:01.000000 app[5]: 3 calls dropped" "$(gpuprintf log run.json -n 1)"
	assert_eq 7 "$(gpuprintf log run.json --json | jq -s 'map(.count // 1) | add')"
	shows "" run.json --kernel none 2>err
	assert_eq 2 "$(grep -c dropped err)"
}

test_last_tells_kernels_apart_where_launches_have_no_number() {
	printf 'kernel %s\n0 0,0,0 0-1 6 shared.cl 1 %s\n' a a1 b b1 a a2 | record run.json
	shows "a2 a2 b1 b1" run.json --last
}

test_last_takes_ranks_with_no_job_for_one() {
	local rank

	for rank in 2 0 1; do
		RANK=$rank record "w-$rank.json" <<<"0 0,0,0 0-0 6 k.cu $((rank == 1 ? 5 : 9)) x"
	done
	cat >expected <<-EOF
		3 ranks: 3 threads
		  2 threads at k.cu:9
		    grid rank 0 gpu 0 block 0,0,0 thread 0,0,0: x
		    grid rank 2 gpu 0 block 0,0,0 thread 0,0,0: x
		  1 thread at k.cu:5  <-- fewest
		    grid rank 1 gpu 0 block 0,0,0 thread 0,0,0: x
	EOF
	gpuprintf log w-*.json --last | timeless | diff expected -
	# A later job appends to the same files.
	for rank in 0 1; do
		RANK=$rank record "w-$rank.json" <<<"0 0,0,0 0-0 6 k.cu 9 x"
	done
	assert_eq "3 ranks: 3 threads 2 ranks: 2 threads" "$(gpuprintf log w-*.json --last | grep '^\S' | xargs)"
}

test_last_keeps_a_rank_s_second_process_in_the_job() {
	{
		line a 1 '"rank":0,"pid":1' && line b 2 '"rank":1,"pid":2' && line c 3 '"rank":0,"pid":3'
		line a 4 '"rank":0,"pid":1' && line b 5 '"rank":1,"pid":2'
	} >run.json
	assert_eq "2 ranks: 3 threads" "$(gpuprintf log run.json --last | grep '^\S')"
}

test_last_leaves_out_old_launches_but_not_one_that_goes_on() {
	"$JSON_LINES" 640000 32 256 32 | gpuprintf log - --last >out
	assert_eq "job 7: 32 threads (19999 earlier launches left out)" "$(head -n 1 out)"
	{
		line a1 1 '"launch":1,"line":9' && line b1 2 '"launch":2,"line":9'
		line a2 3 '"launch":1,"line":9' && line b2 4 '"launch":2,"line":9'
	} >run.json
	shows "a2 b2" run.json --last
	line a3 5 '"launch":1,"line":9,"thread":[1,0,0]' | cat <(head -n 2 run.json) - >paused.json
	shows "a1 a3 b1" paused.json --last
	assert_lacks "$(gpuprintf log paused.json --last)" "left out"
}

test_last_leaves_out_launches_that_ran_side_by_side_or_have_one_time() {
	local i

	for i in {0..11}; do
		line "$i" $((i + 1)) "\"line\":9,\"launch\":$((1 + 2 * (i >> 2) + i % 2))" >>streams.json
		line "$i" $((i + 1)) "\"line\":9,\"launch\":$((1 + i)),\"time\":1" >>no-clock.json
	done
	shows "10 11" streams.json --last
	assert_contains "$(gpuprintf log streams.json --last)" "2 threads (4 earlier launches left out)"
	shows 11 no-clock.json --last
}

# follows EXPECTED: waits until the follower has shown as many lines.
follows() {
	wait_for has_lines "$(wc -w <<<"$1")" out
	assert_eq "$1" "$(xargs <out)"
}

test_follow_starts_with_the_last_ten_and_waits_for_whole_lines() {
	local i

	for i in {1..12}; do
		line "$i" "$i" >>$((i % 2)).json
	done
	line half 20 | head -c 30 >>0.json
	gpuprintf log --follow --bare 0.json 1.json later.json >out 2>err &
	follows "$(echo {3..12})"
	line one 13 >>1.json
	follows "$(echo {3..12}) one"
	line half 20 | tail -c +31 >>0.json
	follows "$(echo {3..12}) one half"
	line late 21 >later.json
	follows "$(echo {3..12}) one half late"
	assert_eq "gpuprintf: waiting for later.json, which does not exist yet" "$(<err)"
}

test_a_pattern_stands_for_the_files_that_come_to_match_it() {
	exits 1 gpuprintf log 'rank*.json' 2>err
	assert_contains "$(<err)" "cannot read rank*.json: No such file"
	gpuprintf log --follow --bare rank*.json >out 2>err &
	wait_for grep -q "waiting for rank" err
	line a 1 >rank1.json
	follows a
	line other 2 >other.json
	line b 3 >rank0.json
	follows "a b"
	shows "a b" 'rank[01].json'
	line itself 4 >'rank[01].json'
	shows itself 'rank[01].json'
}

test_follow_survives_truncation_rotation_and_deletion() {
	local pid

	line a 1 >run.json
	gpuprintf log -f --bare run.json >out 2>err &
	pid=$!
	follows a
	kill -STOP $pid
	wait_for in_state $pid T
	{ line b 2 && line c 3; } >run.json
	kill -CONT $pid
	follows "a b c"
	assert_eq "gpuprintf: run.json was truncated; reading it from its start" "$(<err)"
	mv run.json old.json
	line new 4 >run.json
	follows "a b c new"
	line old 5 >>old.json
	follows "a b c new old"
	rm run.json
	line again 6 >run.json
	follows "a b c new old again"
}

test_a_pipe_s_lines_show_as_they_come_and_it_ends_the_command() {
	local option

	mkfifo pipe
	for option in --follow --level=info; do
		: >out
		gpuprintf log - --bare $option <pipe >out &
		{
			line a 1
			follows a
			"$JSON_LINES" 32 32
		} >pipe
		wait $!
		assert_eq 33 "$(wc -l <out)"
	done
}

test_a_named_pipe_with_no_writer_holds_up_no_other_file() {
	mkfifo first second third
	line a 1 >run.json
	gpuprintf log -f --bare first second run.json >out &
	follows a
	line b 2 >second
	follows "a b"
	line c 3 >first
	follows "a b c"
	line d 4 >third &
	shows d third
}

test_no_file_takes_the_place_of_a_closed_descriptor() {
	line a 1 >run.json
	exits 1 gpuprintf log run.json >&- 2>err
	assert_eq "gpuprintf: cannot write the output: Bad file descriptor" "$(<err)"
	exits 1 gpuprintf log run.json - <&- 2>err
	assert_eq "gpuprintf: cannot read stdin: Bad file descriptor" "$(<err)"
	gpuprintf log run.json --trace trace.json >&-
	assert_eq '"a"' "$(jq '.traceEvents[0].name' trace.json)"
}

test_follow_ends_with_its_reader() {
	line a 1 >run.json
	{ timeout 30 gpuprintf log -f --bare run.json || touch timed-out; } | head -1 >out
	assert_eq a "$(<out)"
	assert_fails test -e timed-out
}

tap_main
