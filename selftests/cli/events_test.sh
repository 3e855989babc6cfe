#!/bin/bash
# SPDX-License-Identifier: MIT
# Kernels' names, asserts and faults, from a ring to each output and to gpuprintf log.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=socket GPUPRINTF_OUTPUT=journal
unset RANK SLURM_JOB_ID

ASSERTION="Assertion \`x < n' failed in check"
FAULT="an illegal memory access was encountered"

setup() {
	journalctl -q --rotate --vacuum-time=1us
	start_daemon
	cat >crash <<-EOF
		kernel void app::check<float>(float*, int)
		1 2,0,0 4-4 6 a.cu 8 whole
		1 2,0,0 5-5 6 a.cu 9 half\\
		event assert
		1 2,0,0 5-5 6 a.cu 10 $ASSERTION
		event fault
		kernel
		0 0,0,0 0-0 6 - 0 $FAULT
	EOF
}

# turns COUNT NAME...: each kernel in turn prints its name and a number, for COUNT rounds.
turns() {
	local round name

	for ((round = 0; round < $1; round++)); do
		for name in "${@:2}"; do
			printf 'kernel %s\n%d 0,0,0 0-2 6 a.cu 1 %s %%d\n' "$name" $round "${name:0:9}"
		done
	done
}

same_in_json_and_journal() {
	local keys='{message, kernel, event, priority, block, thread, launch, position, unfinished}'

	settle
	cmp <(jq -c "$keys" direct) <(gpuprintf log --json | jq -c "$keys")
}

test_events_are_lines_of_their_own() {
	GPUPRINTF_OUTPUT=journal,json:direct "$GRID" <crash
	diff - <(jq -c '[.message[:9], .event, .priority, .kernel, .thread[0], .line, .unfinished]' direct) <<-EOF
		["whole",null,6,"void app::check<float>(float*, int)",4,8,null]
		["half",null,6,"void app::check<float>(float*, int)",5,9,true]
		["Assertion","assert",3,"void app::check<float>(float*, int)",5,10,null]
		["an illega","fault",3,null,null,null,null]
	EOF
	assert_eq false "$(tail -n 1 direct | jq 'has("block") or has("thread") or has("kernel")')"
	same_in_json_and_journal
	assert_eq "$ASSERTION" "$(journal GPUPRINTF_EVENT=assert)"
	assert_lacks "$(journal -o verbose GPUPRINTF_EVENT=fault)" GPUPRINTF_THREAD
	diff - <(gpuprintf log --level error | timeless) <<-EOF
		grid gpu 0 kernel app::check block 2,0,0 thread 5,0,0 a.cu:10 assert: $ASSERTION
		grid gpu 0 fault: $FAULT
	EOF
}

test_a_fault_is_no_thread_s_line() {
	"$GRID" <crash
	settle
	assert_eq "" "$(gpuprintf log --block 0)"
	assert_contains "$(gpuprintf log --last 2>stderr)" ": 2 threads"
	assert_contains "$(<stderr)" "fault: $FAULT"
}

test_events_stay_off_the_program_s_streams() {
	local output

	for output in stdout stderr stdout,stderr; do
		GPUPRINTF_OUTPUT=$output "$GRID" <crash >out 2>&1
		assert_contains "$(<out)" half
		assert_eq "" "$(grep -e Assertion -e illegal out)" "$output"
		GPUPRINTF_LINES=1 GPUPRINTF_OUTPUT=$output "$GRID" <crash >out 2>&1
		assert_eq "" "$(grep -e Assertion -e illegal out)" "$output, in lines"
	done
}

test_a_file_gets_events() {
	local lines

	for lines in 0 1; do
		assert_eq "" "$(GPUPRINTF_LINES=$lines GPUPRINTF_OUTPUT=file:$lines "$GRID" <crash 2>&1)"
		assert_eq $'whole\nhalf\n'"$ASSERTION"$'\n'"$FAULT" "$(<$lines)"
	done
}

test_a_fault_is_told_once_to_a_terminal_or_with_prefixes() {
	local output

	for output in stdout stderr stdout,stderr; do
		GPUPRINTF_OUTPUT=$output on_terminal "'$GRID' <crash >/dev/null" | tr -d '\r' >seen
		assert_eq "gpuprintf: $FAULT" "$(grep -e Assertion -e illegal seen)" "$output"
	done
	GPUPRINTF_OUTPUT=stdout on_terminal "'$GRID' <crash" | tr -d '\r' >seen
	assert_eq $'whole\nhalf\n'"gpuprintf: $FAULT" "$(<seen)"
	assert_eq "" "$(GPUPRINTF_OUTPUT=file:text on_terminal "'$GRID' <crash")"
	GPUPRINTF_OUTPUT=stdout GPUPRINTF_PREFIX=1 "$GRID" <crash >out 2>err
	assert_eq 2 "$(wc -l <out)"
	assert_match "$(<err)" "^\[[0-9:.]+ pid [0-9]+ gpu 0 fault\] $FAULT\$"
}

test_events_are_not_left_to_stdout_past_the_budget() {
	stop_daemon
	start_daemon UserJournalBudget=1M UserJournalRate=256K
	{
		seq -f "0 %g,0,0 0-1023 6 a.cu 1 a line that is long enough to use up the budget" 100
		cat crash
	} >flood
	GPUPRINTF_OUTPUT=stdout,journal "$GRID" <flood >out
	settle
	assert_contains "$(journal GPUPRINTF_LOSS=suppressed)" "past the journal budget"
	assert_eq "$ASSERTION"$'\n'"$FAULT" "$(journal GPUPRINTF_EVENT={assert,fault})"
}

test_shared_entries_hold_one_kind_of_event() {
	GPUPRINTF_OUTPUT=journal,json:direct "$GRID" <<-EOF
		0 0,0,0 0-4000 6 a.cu 1 plain
		event assert
		0 0,0,0 0-4000 6 a.cu 2 failed
		event none
		0 0,0,0 0-9 6 a.cu 1 plain
	EOF
	same_in_json_and_journal
	assert_eq "4001 failed" "$(journal GPUPRINTF_EVENT=assert | uniq -c | xargs)"
}

test_journalctl_finds_just_the_lines_of_a_kernel_that_follows_another() {
	printf 'kernel %s\n0 0,0,0 0-4000 6 a.cu 1 %s\n' first{,} second{,} | "$GRID"
	settle
	assert_contains "$(journal -o verbose)" GPUPRINTF_ORIGINS
	assert_eq "4001 first" "$(journal GPUPRINTF_KERNEL=first | uniq -c | xargs)"
	assert_eq "4001 second" "$(journal GPUPRINTF_KERNEL=second | uniq -c | xargs)"
}

test_kernels_that_take_turns_share_entries_and_keep_their_names() {
	turns 1000 one two "" three >input
	GPUPRINTF_OUTPUT=journal,json:direct "$GRID" <input
	same_in_json_and_journal
	assert_eq true "$(jq '(.message | sub(" ?[0-9]$"; "")) == (.kernel // "")' direct | uniq)"
	assert_contains "$(journal -o verbose)" GPUPRINTF_KERNELS
	assert_eq 3000 "$(journal GPUPRINTF_KERNEL=two | grep -c ^two)"
}

test_the_longest_names_arrive_whole() {
	local rest names=()

	rest=$(printf '%02047d' 0)
	names=({a..j}"$rest")
	turns 50 "${names[@]}" >input
	GPUPRINTF_OUTPUT=journal,json:direct "$GRID" <input
	same_in_json_and_journal
	assert_eq "${names[*]}" "$(jq -r .kernel direct | sort -u | xargs)"
}

test_a_name_stays_text() {
	printf 'kernel a\033[2J\xff"é\n0 0,0,0 0-0 6 - 0 x\n' | GPUPRINTF_OUTPUT=journal,json:direct "$GRID"
	settle
	assert_eq $'a\033[2J\\xff"é' "$(jq -r .kernel direct)"
	assert_eq x "$(journal 'GPUPRINTF_KERNEL=a\x1b[2J\xff"é')"
	assert_contains "$(gpuprintf log)" 'kernel a\x1b block'
}

test_text_has_short_names() {
	local short name

	while read -r short name; do
		printf 'kernel %s\n0 0,0,0 0-0 6 - 0 %s\n' "$name" "$short"
	done <<-EOF | "$GRID"
		plain plain
		saxpy saxpy(int, float, float*)
		at::native::fill void at::native::(anonymous namespace)::fill<4, at::f(at::T&)::{lambda(int)#1}>(int)
		k (anonymous namespace)::k()
		ns::k std::enable_if<(sizeof (int))==(4), void>::type ns::k<unsigned int>(void (*)(int))
		cut void cut<std::array<char*, 2ul>, at::nat
		clone clone(int) [clone .constprop.0]
		<odd> <odd>
		a$(printf 'é%.0s' {1..39})... a$(printf 'é%.0s' {1..50})
	EOF
	settle
	assert_eq 9 "$(gpuprintf log | grep -cE ' kernel (.*) block 0,0,0 thread 0,0,0: \1$')" "$(gpuprintf log)"
}

test_collapse_keeps_kernels_apart() {
	printf 'kernel %s\n0 0,0,0 %s 6 a.cu 1 same\n' one 0-31 two 32-63 | "$GRID"
	settle
	assert_eq "one two" "$(gpuprintf log --collapse --json | jq -r .kernel | xargs)"
}

test_entries_whose_kernels_do_not_add_up_are_passed_over() {
	local entry=("$GPF_BUILD/selftests/cli/entry" GPUPRINTF_FORMAT=1 GPUPRINTF_UID=0 GPUPRINTF_RING=7
		GPUPRINTF_LINES=2 $'MESSAGE=a\nb')

	"${entry[@]}" $'GPUPRINTF_ORIGINS=e1\np1 e2' GPUPRINTF_KERNEL={k,l}
	"${entry[@]}" $'GPUPRINTF_ORIGINS=e1\np1 e2' GPUPRINTF_KERNEL=k GPUPRINTF_KERNELS=k
	"${entry[@]}" GPUPRINTF_ORIGINS=n2
	settle
	assert_eq "null null" "$(gpuprintf log --json 2>stderr | jq .kernel | xargs)"
	assert_contains "$(<stderr)" "passed over 2 entries"
}

test_an_event_from_a_later_release_is_shown_by_its_name() {
	"$GPF_BUILD/selftests/cli/entry" MESSAGE=a GPUPRINTF_{FORMAT=1,UID=0,RING=7,POSITION=1.0.0} \
		GPUPRINTF_{BLOCK=0,THREAD=5},0,0 GPUPRINTF_EVENT=trap
	settle
	assert_eq '["trap",5]' "$(gpuprintf log --json | jq -c '[.event, .thread[0]]')"
	assert_contains "$(gpuprintf log)" " trap: a"
}

tap_main
