#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf log, behind the real daemon and a real journald.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=socket GPUPRINTF_OUTPUT=journal TZ=UTC
unset RANK SLURM_JOB_ID

setup() {
	journalctl -q --rotate --vacuum-time=1us
	start_daemon
}

# shows EXPECTED OPTION...: the lines' texts, with a space between each two.
shows() {
	assert_eq "$1" "$(gpuprintf log --bare "${@:2}" | paste -sd' ')" "log ${*:2}"
}

log() {
	gpuprintf log "$@" | timeless
}

# entry NAME=VALUE...: an entry of one ring, that did not come from the daemon.
entry() {
	"${sender[@]}" "$GPF_BUILD/selftests/cli/entry" GPUPRINTF_FORMAT=1 PRIORITY=6 \
		GPUPRINTF_UID="${claim:-0}" GPUPRINTF_RING=7 GPUPRINTF_BLOCK=0,0,0 \
		GPUPRINTF_THREAD=0,0,0 "$@"
}

test_shared_entries_unpack_to_what_the_json_output_has() {
	local keys='{message, time, pid, command, api, gpu, device, priority, block, thread, launch,
		position, lane, part, file, line}'

	for block in {0..39}; do
		echo "$((block % 3)) $block,1,2 3-190 $((3 + block % 2)) f$((block % 5)).cu $block t%d"
	done | GPUPRINTF_OUTPUT=journal,json:direct "$GRID"
	settle
	assert_contains "$(journalctl -q -o verbose)" GPUPRINTF_ORIGINS
	assert_eq 7520 "$(wc -l <direct)"
	cmp <(jq -c "$keys" direct) <(gpuprintf log --json | jq -c "$keys")
}

test_every_view_of_the_json_output_is_that_of_the_journal() {
	local options block

	for block in {0..39}; do
		echo "kernel k$((block % 2))(int)"
		echo "$((block % 3)) $((block % 7)),1,2 3-190 $((3 + block % 2)) f$((block % 5)).cu $block t"
		echo "$((block % 3)) $((block % 7)),1,2 0-9 6 - 0 n%d"
	done | RANK=2 GPUPRINTF_OUTPUT=journal,json:direct "$GRID"
	settle
	gpuprintf log --json >exported
	for options in "" --bare --collapse --last --sort={time,rank,thread} "-n 77" "-k k1" "-l error" \
		"-B 2-3 -T 5" "-s f1.cu:0-20" "--launch 1 -g n" "-c grid -r 2 --host $HOSTNAME"; do
		# shellcheck disable=SC2086
		{
			gpuprintf log $options >expected
			gpuprintf log $options direct | cmp expected
			gpuprintf log $options exported | cmp expected
		}
		has_lines 20 expected || fail "$options shows too little"
	done
	gpuprintf log --trace - direct | cmp <(gpuprintf log --trace -)
	gpuprintf log --json --boot --user 0 exported | cmp exported
	assert_eq '"k1(int)"' "$(gpuprintf log --json --kernel '1*int' | jq .kernel | uniq)"
}

test_text_names_where_each_line_came_from() {
	RANK=3 "$GRID" 1 <<<"0 7,0,0 65-65 4 src/saxpy.cu 12 x is %d"
	settle
	assert_eq "grid rank 3 gpu 1 block 7,0,0 thread 1,1,0 saxpy.cu:12 warn: x is 65" "$(log)"
}

test_selects_by_process() {
	local pid

	cp "$PRINTER" a-very-long-command-name
	LD_LIBRARY_PATH=$GPF_BUILD/lib:${LD_LIBRARY_PATH:-} ./a-very-long-command-name line=long &
	pid=$!
	wait "$pid"
	settle
	for rank in 0 1 2; do
		RANK=$rank SLURM_JOB_ID=j$((rank / 2)) "$GRID" $((rank + 4)) <<<"0 0,0,0 0-0 6 - 0 r$rank"
		settle
	done
	entry GPUPRINTF_POSITION=0.0.0 GPUPRINTF_UNIT=train.service GPUPRINTF_PID=5 \
		GPUPRINTF_INNER_PID=1 MESSAGE=service
	settle

	shows long --pid "$pid"
	shows "long service" --pid "$pid 1"
	shows long --command ./a-very-long-command-name
	shows "r0 r1 r2" -c grid
	shows service --unit train
	shows service -u train.service
	shows "r0 r1" --job j0
	shows "r0 r2" --rank 0,2
	shows "r1 r2" --rank 1-
	shows r1 --job j0 --rank 1-2 -c grid
	shows r2 --gpu 6
	shows long --api HOST
	shows "" --job j0 --pid "$pid"
	shows "" --user 12345
	shows long --user root --boot --host "$(uname -n)" --api host
	shows "" --host elsewhere
}

test_selects_lines_inside_shared_entries() {
	"$GRID" <<-EOF
		1 0,0,0 0-63 7 /src/app/a.cu 10 a%d
		1 1,0,0 0-127 6 /src/app/a.cu 20 b%d
		2 1,5,0 0-1 4 /src/data.cu 20 c%d
		2 2,0,3 0-1 3 b.cu 30 é%d
	EOF
	"$PRINTER" line=host
	settle
	shows "b3 b67" --block 1 --thread 3
	shows "b66 b67" --thread "2 - 3, 1"
	shows "c0 c1" --block '*,5'
	shows "a1 é1" --block 0 --block '*,*,3' -T 1
	shows "c0 é0" --launch 2 -T 0
	shows "c0 c1 é0 é1" --level WARN
	shows "b0 b64 c0 é0" --level info -T 0
	shows "a0 b0" --site a.cu -T 0,0
	shows "b0" --site app/a.cu:15-25 -T 0,0
	shows "b0 c0" --site :20 -T 0,0
	shows "é0" --site ./lib/b.cu -T 0
	shows "b120 b121 host" --grep '^b12[01]$' -g st
	shows "é1" --grep '^É.$' -i -T 1
	shows "" --grep HOST
}

test_a_pattern_matches_characters_and_not_bytes() {
	entry GPUPRINTF_POSITION=0.0.0 "MESSAGE=it took 5 µs"
	entry GPUPRINTF_POSITION=1.0.0 "MESSAGE=it took 6 MS"
	entry GPUPRINTF_POSITION=2.0.0 "MESSAGE=éé is 7"
	settle
	shows "it took 5 µs it took 6 MS" -ig '[0-9] .s$'
	shows "" -g '[0-9] ..s$'
	shows "éé is 7" -ig '^É. '
	shows "éé is 7" -g '^.. is'
}

test_labels_that_come_late_apply_from_then_on() {
	entry GPUPRINTF_POSITION=0.0.0 MESSAGE=a
	entry GPUPRINTF_POSITION=1.0.0 MESSAGE=b GPUPRINTF_RANK=3
	entry GPUPRINTF_POSITION=2.0.0 MESSAGE=c GPUPRINTF_RANK=3 GPUPRINTF_JOB=j
	settle
	assert_eq '[null,null] [3,null] [3,"j"]' \
		"$(gpuprintf log --json | jq -c '[.rank, .job]' | paste -sd' ')"
	shows "b c" --rank 3
	shows "b c" --rank 0-1000
}

test_selects_by_the_time_of_the_call() {
	local time

	"$PRINTER" line=a sleep=5 line=b sleep=5 line=c
	settle
	time=$(gpuprintf log --json -g b | sed -E 's/.*"time":([0-9]{10})([0-9]{9}).*/@\1.\2/')
	shows "b c" --since "$time"
	shows "a b" --until "$time"
	shows b -S "$(date -d "$time" '+%F %T.%N')" -U "$(TZ=EST5 date -d "$time" +%FT%T.%N%:z)"
	TZ=JST-9 shows "b c" --since "$(TZ=JST-9 date -d "$time" '+%F %T.%N')"
	for time in yesterday "10 min ago" -1h30m 1.5h 2001-02-03 "2001-02-03 04:05 UTC"; do
		shows "a b c" --since "$time" --until now
		shows "" --until "$time"
	done
}

test_tail_counts_selected_lines() {
	"$PRINTER" line=first flood=3000
	settle
	shows "thread 0 line 2998 thread 0 line 2999" -n 2
	shows "thread 0 line 1777 thread 0 line 2777" -n 2 -g 777
	shows first -n 5 -g first
	shows "" -n 0
	shows "" -n 5 --job none
	assert_eq 3000 "$(gpuprintf log -n 3000 | wc -l)"
}

test_bad_options_are_refused_by_name() {
	refuses '--pid: "12x"' gpuprintf log --pid 12x
	refuses '--block: "1,2,3,4"' gpuprintf log --block 1,2,3,4
	refuses '--thread: "9-1"' gpuprintf log --thread 9-1
	refuses '--rank: "99999999999"' gpuprintf log --rank 99999999999
	refuses '--level: "loud"' gpuprintf log --level loud
	refuses '--stage: "pixel"' gpuprintf log --stage pixel
	refuses '--site: "a.cu:x"' gpuprintf log --site a.cu:x
	refuses '--since: "2026-02-30"' gpuprintf log --since 2026-02-30
	refuses '--until: "5"' gpuprintf log --until 5
	refuses '--grep: "("' gpuprintf log --grep "("
	refuses "only one of" gpuprintf log --last -f
	refuses "--kernel: give a part" gpuprintf log --kernel ' '
	refuses "either files or --directory" gpuprintf log --directory . run.json
	exits 1 gpuprintf log --directory . 2>err
	assert_contains "$(<err)" "no journal file"
}

test_output_that_cannot_be_written_is_an_error() {
	"$PRINTER" line=a
	settle
	exits 1 gpuprintf log >/dev/full
	exits 1 gpuprintf log --trace /dev/full
}

test_follow_shows_the_last_ten_and_then_each_new_line_once() {
	"$PRINTER" flood=25
	settle
	gpuprintf log -f --bare >out &
	wait_for has_lines 10 out
	"$PRINTER" line=before
	wait_for has_lines 11 out
	journalctl --rotate
	"$PRINTER" flood=2000
	wait_for has_lines 2011 out
	cmp out <(seq -f "thread 0 line %g" 15 24 && echo before && seq -f "thread 0 line %g" 0 1999)
}

test_follow_starts_from_nothing_and_ends_with_its_reader() {
	{ timeout 30 gpuprintf log -f --bare --job late || touch timed-out; } | head -1 >out &
	sleep 0.2
	SLURM_JOB_ID=late "$PRINTER" line=hello
	wait $!
	assert_eq hello "$(<out)"
	assert_fails test -e timed-out
}

test_follow_waits_only_where_a_journal_can_appear() {
	exits 1 unshare -m sh -c 'mount -t tmpfs none /run && mount -t tmpfs none /var/log &&
		exec timeout 30 gpuprintf log --follow' 2>err
	assert_contains "$(<err)" "there is no journal file"
	mkdir remote
	gpuprintf log --follow --directory remote 2>waiting &
	wait_for grep -q "waiting for a journal file" waiting
	kill $!
}

test_colour_is_for_terminals_only() {
	"$PRINTER" levels=x
	settle
	assert_contains "$(on_terminal "env -u NO_COLOR gpuprintf log")" $'\e[1;31merror x'
	assert_lacks "$(on_terminal "NO_COLOR=1 gpuprintf log")" $'\e'
	assert_lacks "$(on_terminal "gpuprintf log --json")" $'\e'
	assert_lacks "$(TERM=xterm gpuprintf log)" $'\e'
}

test_text_never_carries_controls() {
	local text=$'\e[2J\r\xc2\x9b\xff "q"' shown='\x1b[2J\x0d\xc2\x9b\xff "q"'

	SLURM_JOB_ID=$text "$PRINTER" line="$text"
	settle
	entry GPUPRINTF_POSITION=0.0.0 {MESSAGE,GPUPRINTF_COMM,GPUPRINTF_FILE}="$text"
	settle
	shows "$shown $shown"
	shows "$shown" --job "$text"
	assert_eq "$shown" "$(gpuprintf log --json | jq -r .message | uniq)"
	assert_eq "" "$({ log && log --last && log --trace -; } | tr -d '\n -~')"
}

test_a_line_in_pieces_is_joined() {
	"$PRINTER" line="$(head -c 60000 /dev/zero | tr '\0' '\1')" line=next
	settle
	assert_contains "$(journalctl -q -o verbose)" GPUPRINTF_PIECE=2
	assert_eq "240000 4" "$(gpuprintf log --bare | awk '{ print length }' | xargs)"
}

# piece RING NUMBER TOTAL TEXT
piece() {
	"$GPF_BUILD/selftests/cli/entry" GPUPRINTF_{FORMAT=1,UID=0,POSITION=1.0.0} PRIORITY=6 \
		GPUPRINTF_{BLOCK,THREAD}=0,0,0 GPUPRINTF_{RING="$1",PIECE="$2",PIECES="$3"} MESSAGE="$4"
}

test_pieces_are_joined_across_other_entries() {
	piece 7 1 3 a
	entry GPUPRINTF_LOSS=dropped GPUPRINTF_COUNT=1 MESSAGE=lost
	piece 8 1 2 x
	piece 7 2 3 b
	piece 7 1 3 a
	piece 8 2 2 y
	piece 7 3 3 c
	piece 9 1 2 half
	settle
	shows "xy abc half" 2>err
	assert_contains "$(<err)" lost
	shows "abc half" --tail 2 2>err
}

test_a_follower_waits_for_the_rest_of_a_line() {
	piece 8 1 2 be
	entry GPUPRINTF_POSITION=2.0.0 MESSAGE=first
	gpuprintf log --bare --follow >out &
	wait_for grep -q first out
	piece 8 2 2 gun
	wait_for grep -q gun out
	assert_eq $'first\nbegun' "$(<out)"
}

test_repeats_are_shown_once_and_late_lines_are_kept() {
	entry GPUPRINTF_LINES=3 GPUPRINTF_ORIGINS=$'p10 v6 n2\np10 l0' MESSAGE=$'a\nb\nd'
	entry GPUPRINTF_POSITION=15.0.0 MESSAGE=c
	entry GPUPRINTF_POSITION=30.0.0 GPUPRINTF_UNFINISHED=1 MESSAGE=par
	entry GPUPRINTF_LINES=6 GPUPRINTF_ORIGINS=$'p10 l1 v6 n2\np5 l0\np5\nk1 z9\np10 k0' \
		MESSAGE=$'b\nnew\nc\nd\nd\npart'
	settle
	shows "a b d c par new d part"
}

test_killing_the_daemons_worker_repeats_no_line() {
	local pid

	"$PRINTER" line=start await=go flood=100000 flush &
	pid=$!
	wait_for pgrep -P "$GPF_DAEMON_PID" >/dev/null
	touch go
	for _ in 1 2 3; do
		sleep 0.05
		pgrep -P "$GPF_DAEMON_PID" | xargs -r kill -KILL || true
	done
	wait "$pid"
	settle
	cmp <(gpuprintf log --bare) <(echo start && seq -f "thread 0 line %g" 0 99999)
}

test_a_process_cannot_pose_as_a_driver() {
	"$GPF_BUILD/selftests/daemon/client" pose-as-driver
	settle
	assert_eq "posing" "$(journal)"
	assert_eq "[]" "$(journal -o json | jq -c 'keys | map(select(test("TASK|CPU|API|^KERNEL_")))')"
}

test_a_drivers_entries_are_believed_only_from_root() {
	local sender=() claim=0 field fields=(GPUPRINTF_API=kernel KERNEL_DEVICE=+pci:0000:03:00.0 GPUPRINTF_TASK=Xorg)

	need_root
	entry "${fields[@]}" GPUPRINTF_COMM=mydrv GPUPRINTF_CPU=0 GPUPRINTF_POSITION=1.0.0 MESSAGE=real
	entry "${fields[@]}" GPUPRINTF_LINES=2 GPUPRINTF_ORIGINS=$'p2 h215,0,0 v6 a1 x3\np1' MESSAGE=$'a\nb'
	# As release 0.1.0 stored it.
	entry GPUPRINTF_API=kernel GPUPRINTF_LINES=2 GPUPRINTF_ORIGINS=$'p4 h215,0,0 v6\np1' MESSAGE=$'c\nd'
	sender=(setpriv --reuid 4242 --regid 4242 --clear-groups) claim=4242
	"${sender[@]}" test -x "$GPF_BUILD/selftests/cli/entry" || skip "other users cannot read the build"
	for field in "${fields[@]}"; do
		entry "$field" GPUPRINTF_POSITION=1.0.0 MESSAGE=forged
	done
	settle
	log 2>err | diff - <(printf 'mydrv %s\n' "cpu 0 Xorg: real" "cpu 3 Xorg[215]: "{a,b} "thread 215: "{c,d})
	assert_contains "$(<err)" "passed over 3 entries"
	shows "a b" --device +pci:0000:03:00.0 --cpu 3 2>err
}

test_entries_in_another_users_name_are_not_believed() {
	local sender=(setpriv --reuid 4242 --regid 4242 --clear-groups) claim

	need_root
	"${sender[@]}" test -x "$GPF_BUILD/selftests/cli/entry" || skip "other users cannot read the build"
	claim=0 entry GPUPRINTF_POSITION=1.0.0 MESSAGE=forged
	claim=4242 entry GPUPRINTF_POSITION=1.0.0 GPUPRINTF_UID=0 MESSAGE=both
	# The same ring and position must not hide root's line as a repeat.
	claim=4242 entry GPUPRINTF_POSITION=1.0.0 MESSAGE=own
	sender=()
	entry GPUPRINTF_POSITION=1.0.0 MESSAGE=real
	settle
	shows "own real" 2>err
	assert_contains "$(<err)" "sent in another user's name"
	shows real --user 0
}

test_malformed_entries_are_counted_and_passed_over() {
	entry GPUPRINTF_LINES=2 GPUPRINTF_ORIGINS=n3 MESSAGE=$'a\nb'
	entry GPUPRINTF_LINES=2 GPUPRINTF_ORIGINS=n2 MESSAGE=a
	entry GPUPRINTF_LINES=2 GPUPRINTF_ORIGINS="f1 n2" MESSAGE=$'a\nb'
	entry GPUPRINTF_POSITION=1.64.0 MESSAGE=a
	entry GPUPRINTF_POSITION=1.0.0 MESSAGE=$'a\nb'
	entry GPUPRINTF_POSITION=1.0.0 MESSAGE=good
	settle
	shows good 2>err
	assert_contains "$(<err)" "passed over 5 entries"
}

test_losses_are_told_whatever_is_selected() {
	kill -STOP "$GPF_JOURNALD_PID"
	defer kill -CONT "$GPF_JOURNALD_PID"
	GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K "$PRINTER" flood=100000
	kill -CONT "$GPF_JOURNALD_PID"
	settle
	assert_eq 100000 "$(gpuprintf log --json | jq -s 'map(.count // 1) | add')"
	assert_contains "$(gpuprintf log)" "dropped: the buffer was full"
	shows "" --grep nothing 2>err
	assert_contains "$(<err)" "dropped: the buffer was full"
}

test_collapse_folds_warps_that_come_in_any_order() {
	"$GRID" <<-EOF
		1 0,0,0 64-95 6 k.cu 1 same
		1 1,0,0 0-127 6 k.cu 1 same
		1 0,0,0 0-31 6 k.cu 1 same
		1 0,0,0 96-127 6 k.cu 1 same
		1 0,0,0 32-63 6 k.cu 1 same
		1 2,0,0 0-4 6 k.cu 1 same
		1 2,0,0 6-7 6 k.cu 1 same
		1 2,0,0 8-9 6 k.cu 1 n%d
	EOF
	settle
	diff - <(log --collapse) <<-EOF
		grid gpu 0 block 0-1,0,0 thread 0-63,0-1,0 k.cu:1: same
		grid gpu 0 block 2,0,0 thread 0-4,0,0 k.cu:1: same
		grid gpu 0 block 2,0,0 thread 6-7,0,0 k.cu:1: same
		grid gpu 0 block 2,0,0 thread 8,0,0 k.cu:1: n8
		grid gpu 0 block 2,0,0 thread 9,0,0 k.cu:1: n9
	EOF
}

test_collapse_keeps_every_threads_lines_and_their_order() {
	local unfold='[inputs | (.last_block // .block) as $b | (.last_thread // .thread) as $t |
		range(.block[0]; $b[0] + 1) as $block | range(.thread[1]; $t[1] + 1) as $y |
		range(.thread[0]; $t[0] + 1) as $x | {at: [.launch, $block, $y, $x], message}] |
		group_by(.at)[] | [.[0].at, map(.message)]'

	RANDOM=1
	for _ in {1..600}; do
		first=$((RANDOM % 16 * 8))
		echo "$((RANDOM % 2)) $((RANDOM % 3)),0,0 $first-$((first + 7)) 6 k.cu 1 t$((RANDOM % 2))"
	done >script
	"$GRID" <script
	settle
	gpuprintf log --json --collapse >folded
	(($(wc -l <folded) < 500)) || fail "little was folded"
	gpuprintf log --json | jq -nc "$unfold" >expected
	jq -nc "$unfold" folded | cmp expected -
}

test_last_makes_the_stuck_warp_stand_out() {
	"$GRID" <<-EOF
		1 0,0,0 0-63 6 k.cu 10 start
		1 0,0,0 0-63 6 k.cu 40 done
		2 0,0,0 0-63 6 k.cu 10 start
		2 1,0,0 0-63 6 k.cu 10 start
		2 2,0,0 0-63 6 k.cu 10 start
		2 2,0,0 32-63 6 k.cu 20 spinning
		2 0,0,0 0-63 6 k.cu 30 at the barrier
		2 1,0,0 0-63 6 k.cu 30 at the barrier
		2 2,0,0 0-31 6 k.cu 30 at the barrier
		3 2,0,0 0-63 6 other.cu 5 another stream
	EOF
	settle
	diff - <(log --last) <<-EOF
		grid: 256 threads (1 earlier launch left out)
		  160 threads at k.cu:30
		    gpu 0 launch 2 block 0-1,0,0 thread 0-63,0,0: at the barrier
		    gpu 0 launch 2 block 2,0,0 thread 0-31,0,0: at the barrier
		  64 threads at other.cu:5
		    gpu 0 launch 3 block 2,0,0 thread 0-63,0,0: another stream
		  32 threads at k.cu:20  <-- fewest
		    gpu 0 launch 2 block 2,0,0 thread 32-63,0,0: spinning
	EOF
	assert_contains "$(log --last --launch 1)" "64 threads at k.cu:40"
	assert_eq '[256,32]' "$(gpuprintf log --last --json | jq -sc '[length, last.threads_at_site]')"
}

test_last_compares_a_jobs_ranks_even_with_no_call_sites() {
	"$GRID" <<<"0 0,0,0 0-0 6 - 0 an earlier run"
	for rank in 0 1 2; do
		((rank == 1)) && text="loading 5" || text="step $((rank * 50 - 7)) done"
		RANK=$rank SLURM_JOB_ID=77 "$GRID" <<<"0 0,0,0 0-0 6 - 0 $text"
	done
	settle
	diff - <(log --last | tail -n 6) <<-EOF
		job 77: 3 threads
		  2 threads at an unnamed call
		    grid rank 0 gpu 0 block 0,0,0 thread 0,0,0: step -7 done
		    grid rank 2 gpu 0 block 0,0,0 thread 0,0,0: step 93 done
		  1 thread at an unnamed call  <-- fewest
		    grid rank 1 gpu 0 block 0,0,0 thread 0,0,0: loading 5
	EOF
}

test_last_puts_each_run_s_ranks_in_order_where_they_have_no_job() {
	local text

	for text in old1 old0 new2 new0 new1; do
		RANK=${text: -1} "$GRID" <<<"0 0,0,0 0-0 6 k.cu 1 $text"
	done
	settle
	shows "old0 old1 new0 new1 new2" --last
}

test_trace_has_a_track_per_block_and_exact_times() {
	local times

	"$GRID" <<-EOF
		0 10,0,0 0-1 6 k.cu 1 "a%d"
		0 2,0,0 0-0 6 k.cu 2 b
		0 10,0,0 5-5 6 k.cu 3 c
	EOF
	settle
	gpuprintf log --trace trace.json
	assert_eq '[["block 2,0,0",["b"]],["block 10,0,0",["\"a0\"","\"a1\"","c"]]]' \
		"$(jq -c '.traceEvents | . as $all | map(select(.name == "thread_name") | .tid as $tid |
			[.args.name, [$all[] | select(.ph == "i" and .tid == $tid).name]])' trace.json)"
	mapfile -t times < <(gpuprintf log --json | grep -oP '"time":\K\d+')
	assert_eq "${times[0]} $((times[3] - times[0]))" "$(jq -r '[.otherData.start_ns,
		(.traceEvents[3].ts * 1000 | round)] | join(" ")' trace.json)"
	assert_eq "[]" "$(gpuprintf log --trace - --job none | jq -c .traceEvents)"
}

test_sort_orders_by_rank_thread_or_time() {
	printf '0 1,0,0 0-0 6 - 0 %s\n' a b | RANK=10 "$GRID"
	settle
	printf '0 %s,0,0 0-0 6 - 0 %s\n' 1 c 0 d | RANK=9 "$GRID"
	entry GPUPRINTF_POSITION=0.0.0 GPUPRINTF_RANK=11 GPUPRINTF_TIME=1 MESSAGE=old
	settle
	shows "c d a b old" --sort rank
	shows "d c a b old" --sort thread
	shows "old a b c d" --sort time
}

test_run_waits_for_a_journal_that_was_asked_for() {
	kill -STOP "$GPF_JOURNALD_PID"
	defer kill -CONT "$GPF_JOURNALD_PID"
	GPUPRINTF_RING_SIZE=64M gpuprintf run --output journal "$PRINTER" flood=150000 touch=printed &
	wait_for test -e printed
	sleep 0.3
	assert_fails is_gone $!
	kill -CONT "$GPF_JOURNALD_PID"
	wait $!
	journalctl --sync
	assert_eq 150000 "$(gpuprintf log --bare | wc -l)"
}

test_run_gives_up_on_a_stalled_journal_and_nothing_is_lost() {
	kill -STOP "$GPF_JOURNALD_PID"
	defer kill -CONT "$GPF_JOURNALD_PID"
	GPUPRINTF_RING_SIZE=64M gpuprintf run "$PRINTER" flood=150000 2>err
	assert_contains "$(<err)" "the journal has stalled"
	kill -CONT "$GPF_JOURNALD_PID"
	settle
	assert_eq 150000 "$(gpuprintf log --bare | wc -l)"
}

tap_main
