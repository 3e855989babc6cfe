#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf log on the dumps of drivers' logs, and its views of a driver's lines.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

export LC_ALL=C TZ=UTC
MAKE_DUMP=$GPF_SRC/selftests/cli/make-dump
ALL='reset,tick,tick,fence 7,slow,GPU HANG'

# The urgent lines come first, as they do from the module.
setup() {
	"$MAKE_DUMP" >hang <<-'EOF'
		6 2 1 kworker/1:0:33 GPU HANG
		5 4 0 Xorg:215 slow
		0 5 1 Xorg:215 reset
		1 7 0 hardirq tick
		2 7 1 hardirq tick
		3 device 0 fence
		4 device 7 %2u\n
	EOF
}

# shows EXPECTED ARGUMENT...: the lines' texts, with a comma between each two.
shows() {
	assert_eq "$1" "$(gpuprintf log --bare "${@:2}" | paste -sd,)" "log ${*:2}"
}

# suffers EXPECTED PROBLEM FILE: the command fails, names the problem, and shows those lines.
suffers() {
	exits 1 gpuprintf log --bare "$3" >out 2>err
	assert_eq "$1" "$(paste -sd, out)"
	assert_contains "$(<err)" "gpuprintf: $3: $2"
}

# as_text PREFIX: what a drm_printer makes of the dump on stdin.
as_text() {
	od -An -v -w64 -tx1 | tr -d ' ' | sed "s/^/${1}gpuprintf-dump: /"
}

# patch FILE OFFSET BYTES
patch() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_lines_come_in_order_with_their_callers_as_the_manual_shows() {
	blocks console driver-dumps.md | sed -n 2,7p | diff - <(gpuprintf log hang 2>&1)
	replay driver-dumps.md true
}

test_json_has_the_device_and_the_caller_and_can_be_read_again() {
	gpuprintf log hang --json >json
	assert_eq '["kernel","0000:03:00.0","pci","+pci:0000:03:00.0","7",0,"Xorg",215,4,5]' \
		"$(jq -c 'select(.message == "slow") | [.api, .device, .kernel_subsystem, .kernel_device,
			.ring, .cpu, .task, .thread[0], .priority, .position]' json)"
	assert_eq '[false,false]' "$(jq -c 'select(.message == "fence 7") | [has("cpu"), has("task")]' json)"
	cmp <(gpuprintf log hang) <(gpuprintf log json)
}

test_selectors() {
	shows tick,slow hang --cpu 0
	shows "reset,tick,tick,slow,GPU HANG" hang --cpu 0-1
	shows reset,tick,tick,slow hang --task Xorg --task hardirq
	shows reset,slow hang --thread 215
	shows "fence 7" hang --block 0
	shows "reset,slow,GPU HANG" hang --level Notice
	shows "GPU HANG" hang --level error
	shows "" hang --level alert
	shows "$ALL" hang --device 0000:03:00.0 --command mydrv --api kernel --user root
	shows "$ALL" hang --device +pci:0000:03:00.0
	shows "" hang --device 0000:04:00.0
	shows "slow,GPU HANG" hang --tail 2
	refuses '--cpu: "x"' gpuprintf log hang --cpu x
	refuses '--task: give' gpuprintf log hang --task ''
	refuses '--drivers cannot' gpuprintf log hang --drivers
}

test_views_keep_each_task_and_each_cpus_interrupts_apart() {
	assert_eq "GPU HANG,fence 7,slow,tick,tick" "$(gpuprintf log hang --last --bare | sort | paste -sd,)"
	assert_contains "$(gpuprintf log hang --last)" "mydrv 0000:03:00.0: 5 threads"
	shows "fence 7,tick,tick,GPU HANG,reset,slow" hang --sort thread
	printf '%s\n' "0 6 0 a:10 same" "1 6 1 b:11 same" | "$MAKE_DUMP" >twins
	assert_eq 2 "$(gpuprintf log twins --collapse | wc -l)"
	assert_eq "cpu 0,cpu 1,block 0,0,0" "$(gpuprintf log hang --trace - |
		jq -r '.traceEvents[] | select(.name == "thread_name").args.name' | paste -sd,)"
	refuses "would write over" gpuprintf log --trace hang twins
}

test_last_keeps_many_cpus_interrupts_apart() {
	seq 0 59999 | awk '{ print $1, 6, $1 % 30000, "hardirq tick" }' | "$MAKE_DUMP" >many
	assert_eq 30000 "$(gpuprintf log many --last --bare | wc -l)"
}

test_losses_stand_where_the_lines_are_missing() {
	printf '%s\n' "3 3 0 a:1 error" "5000 6 0 a:1 newest" "5001 junk" 5003 | "$MAKE_DUMP" mydrv 7 4 >lossy
	gpuprintf log lossy | sed 's/.*0000:03:00.0//' | diff - <(cat <<-'EOF'
		: 3 calls overwritten by newer ones
		 cpu 0 a[1] gpu.c:13 error: error
		: 4996 calls overwritten by newer ones
		 cpu 0 a[1] gpu.c:16: newest
		: 1 record skipped as corrupt
		: 2 calls still being written when the dump was made
		: 4 calls dropped: the buffer was full
	EOF
	)
	assert_eq 4999 "$(gpuprintf log lossy --json | jq -s 'map(select(.loss == "overwritten").count) | add')"
}

test_text_stays_text() {
	printf '0 6 0 a\033"\377:1 \033[2J"\\\377\n' | "$MAKE_DUMP" $'x\ny' >odd
	assert_eq 'x\x0ay 0000:03:00.0 cpu 0 a\x1b"\xff[1] gpu.c:16: \x1b[2J"\\xff' "$(gpuprintf log odd | timeless)"
}

test_a_task_or_a_line_cannot_pose_as_the_start_of_a_dump() {
	local pad

	# Each length moves the magic, so that it also comes first on a line of the text form.
	for pad in $(seq 64); do
		printf '%d 6 0 MAGIC...\1:1 %0*dMAGIC...\1\n' $((pad - 1)) "$pad" 0
	done | cat - <(echo "64 3 0 a:1 GPU HANG") | "$MAKE_DUMP" | sed 's/MAGIC\.\.\./\x89GPFLOG\n/g' >binary
	as_text '' <binary >text
	for file in binary text; do
		gpuprintf log --bare $file >out
		assert_eq "64 GPU HANG" "$(grep -c GPFLOG out) $(tail -n 1 out)" $file
	done
}

test_pipes_folders_and_several_logs() {
	dd if=hang bs=1 status=none | shows "$ALL" -
	mkdir devcd1
	cp hang devcd1/data
	touch devcd1/failing_device
	shows "$ALL" devcd1
	printf '%s\n' 0 "1 6 0 a:1 other" | "$MAKE_DUMP" other 8 >second
	shows "reset,tick,other,tick,fence 7,slow,GPU HANG" hang second
	cat hang second | shows "$ALL,other" -
	"$MAKE_DUMP" </dev/null >empty
	assert_eq "" "$(gpuprintf log empty 2>&1)"
}

test_dump_inside_a_drivers_own_file() {
	{ printf '**** Device Coredump ****\n[ring]\nodd' && cat hang && echo end; } >binary
	{ head -c 17M /dev/zero && cat hang; } >zeroes
	{ echo "registers: 0" && as_text '' <hang && echo end; } >text
	as_text '[  12.5] mydrv: [drm] ' <hang | sed '3a[  12.6] usb 1-1: new device' | sed 's/$/\r/' >kmsg
	for file in binary zeroes text kmsg; do
		assert_eq "$ALL" "$(gpuprintf log --bare $file 2>&1 | paste -sd,)" $file
	done
	dd if=kmsg bs=7 status=none | shows "$ALL" -
}

test_json_that_quotes_a_dump_is_json() {
	as_text '' <hang | jq -Rc '{message: .}' >quoted
	gpuprintf log --bare quoted | cmp - <(as_text '' <hang)
}

test_cut_dump_keeps_its_whole_entries() {
	local size

	size=$(wc -c <hang)
	head -c 500 hang >part
	suffers "slow,GPU HANG" "the dump is cut short, after 500 of its $size bytes" part
	assert_contains "$(<err)" "5 calls overwritten, or lost with a part of the dump"
	head -c 100 hang >part
	suffers "" "a dump is cut short in its header" part
	echo "0 6 0 a:1 whole" | "$MAKE_DUMP" other 8 >second
	{ head -c 560 hang && cat second; } >joined
	suffers "slow,GPU HANG,whole" "the dump is cut short, after 560 of" joined
	{ head -c 512 hang | as_text '' && as_text '' <second; } >joined
	suffers "slow,GPU HANG,whole" "the dump is cut short, after 512 of" joined
}

test_a_dump_is_whole_after_one_that_was_cut_anywhere() {
	local size

	echo "0 6 0 a:1 whole" | "$MAKE_DUMP" other 8 >second
	# Through the header and the first entry
	for size in {12..360..3}; do
		{ head -c "$size" hang && cat second; } >joined
		exits 1 gpuprintf log --bare --command other joined >out 2>err
		assert_eq whole "$(<out)" "cut after $size"
	done
}

test_damage_costs_only_the_entries_that_it_touches() {
	cp hang entry
	patch entry 216 '\377\377\377\377'
	suffers "${ALL%,*}" "136 of the dump's" entry
	cp hang header
	patch header 16 '\1\0\0'
	suffers "$ALL" "the dump's header is damaged" header
}

test_newer_version_is_refused_and_a_longer_header_is_not() {
	cp hang newer
	patch newer 8 '\2'
	suffers "" "a dump has version 2, and this gpuprintf reads only version 1; use a newer release" newer
	cat newer hang >both
	suffers "$ALL" "a dump has version 2" both
	echo "0 6 0 a:1 12345678" | "$MAKE_DUMP" >short
	{ head -c 208 short && echo -n 'new part' && tail -c +209 short; } >longer
	patch longer 12 '\330\0\0\0\140\1'
	shows 12345678 longer
}

test_large_dump_takes_little_memory() {
	local count=300000

	seq $((count - 1)) -1 0 | awk '{ printf "%d 6 0 a:1 %0100d\n", $1, $1 }' | "$MAKE_DUMP" >large
	(($(wc -c <large) > 64 << 20))
	[[ ${GPF_SANITIZER:-} ]] || ulimit -d $((40 << 10))
	gpuprintf log --bare - <large | cmp - <(seq -f %0100.0f 0 $((count - 1)))
}

tap_main
