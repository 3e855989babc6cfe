#!/bin/bash
# SPDX-License-Identifier: MIT
# What the real journalctl and the real rsyslog, with their default limits, make of the entries.
# shellcheck disable=SC2016

# Fetched first, since the private journald comes with no network.
RSYSLOG=${RSYSLOG:-$("$(dirname "$0")/../../scripts/log-tools" rsyslog)} || exit
# As Debian sets it.
export RSYSLOG GPF_JOURNALD_CONF=ForwardToSyslog=yes
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/common.sh"

GRID=$GPF_BUILD/selftests/cli/grid

# start_rsyslog INPUT: Debian's settings, with that input module alone. It writes /var/log/syslog.
start_rsyslog() {
	local libraries=("$RSYSLOG"/usr/lib/*-linux-gnu*) input='"imjournal" StateFile="state"'

	if [[ $1 == imuxsock ]]; then
		# Under systemd, syslog.socket is there, and journald's unit has this SendBuffer=.
		input='"imuxsock" SysSock.Name="/run/systemd/journal/syslog"'
		sndbuf "$GPF_JOURNALD_PID" $((8 << 20)) || skip "cannot enlarge journald's buffers"
		(($(</proc/sys/net/unix/max_dgram_qlen) >= 512)) || skip "cannot lengthen queues"
	fi
	sed -E -e "s|\"imuxsock\"|$input|" -e "s|/var/spool/rsyslog|$PWD|" \
		-e '/imklog|\$IncludeConfig|\$File(Owner|Group)|omusrmsg/d' \
		"$RSYSLOG/etc/rsyslog.conf" >rsyslog.conf
	: >/var/log/syslog
	LD_LIBRARY_PATH=${libraries[0]} "$RSYSLOG/usr/sbin/rsyslogd" -n -iNONE -f "$PWD/rsyslog.conf" \
		-M "${libraries[0]}/rsyslog" &
	RSYSLOG_PID=$!
	wait_for syslog_gets "$EPOCHREALTIME"
}

syslog_gets() {
	printf 'SYSLOG_IDENTIFIER=mark\nMESSAGE=%s\n' "$1" | logger --journald
	grep -q " mark.*: $1\$" /var/log/syslog
}

# syslog COMMAND: the lines of that program, once rsyslog has written all that the journal has.
syslog() {
	wait_drained
	journalctl --sync
	wait_for syslog_gets "$EPOCHREALTIME"
	sed -nE "s|^[^ ]+ [^ ]+ $1/[0-9]+\[[0-9]+\]: ||p" /var/log/syslog | sed 's/#012/\n/g; s/#011/\t/g'
}

# What a log shipper reads. Without --all, journalctl has null for a field of 4 KiB.
shipped() {
	wait_drained
	journalctl --sync
	journalctl -q -o json GPUPRINTF_FORMAT=1
}

assert_no_field_is_left_out() {
	assert_eq "" "$(shipped | jq -r 'to_entries[] | select([.value] | flatten | any(. == null)) | .key')"
}

burst() {
	printer -e 1000 burst 20000
}

test_journalctl_s_json_has_all_of_a_burst() {
	start_daemon
	burst
	assert_eq "$WHOLE" "$(shipped | jq -r .MESSAGE | tally burst 20000)"
	assert_no_field_is_left_out
}

test_journalctl_s_priorities_have_just_their_lines() {
	start_daemon
	burst
	wait_drained
	assert_eq "$(seq 999 1000 19999)" "$(journal -p err | cut -d' ' -f2)"
	assert_eq 19980 "$(journal PRIORITY=6 | wc -l)"
}

test_rsyslog_has_all_of_a_burst_that_journald_forwards() {
	start_rsyslog imuxsock
	start_daemon
	# journald drops what rsyslog's socket has no room for, so this is the worst case.
	kill -STOP "$RSYSLOG_PID"
	# The worker finds whole bursts in the rings, as it does after a GPU's launch.
	hold client rings 1
	wait_for worker_pid >/dev/null
	pkill -STOP -P "$GPF_DAEMON_PID"
	kill $!
	GPUPRINTF_RING_SIZE=8M burst
	hold client print-and-hold 20000
	kill $!
	pkill -CONT -P "$GPF_DAEMON_PID"
	wait_drained
	journalctl --sync
	kill -CONT "$RSYSLOG_PID"
	assert_eq "$WHOLE" "$(syslog printer | tally burst 20000)"
	assert_eq "$WHOLE" "$(syslog client | tally raw 20000)"
}

test_rsyslog_has_all_of_a_burst_that_it_reads_from_the_journal() {
	start_rsyslog imjournal
	start_daemon
	burst
	client warps 1000000
	assert_eq "$WHOLE" "$(syslog printer | tally burst 20000)"
	assert_eq "$WHOLE" "$(syslog client | tally raw 1000000)"
}

# repeat COUNT TEXT
repeat() {
	awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

test_rsyslog_cuts_off_no_tabs_and_no_long_line() {
	local input

	printf '0 0,0,0 0-2047 6 a.cu 1 %s\n' "%d$(repeat 11 '\t')." "%d$(repeat 900 '\t')." >tabs.in
	sed -i '2s/2047/63/' tabs.in
	{ repeat 9000 'a\t' && repeat 9000 é; } >long
	for input in imuxsock imjournal; do
		setup
		start_rsyslog $input
		start_daemon
		GPUPRINTF_OUTPUT=journal,file:$input "$GRID" <tabs.in
		printer -s <long
		syslog grid | cmp - $input
		syslog printer | tr -d '\n' | cmp - long
		stop_daemon
		kill "$RSYSLOG_PID"
		wait "$RSYSLOG_PID"
	done
}

test_lines_near_the_limit_are_whole_or_in_pieces_of_whole_characters() {
	local size character

	start_daemon
	for character in é € 😀 '\001'; do
		for size in {4080..4089}; do
			{ repeat "$size" a && repeat 2 "$character"; } >line
			printer -s <line
			wait_drained
			{ sed 's/\x01/\\x01/g' line && echo; } >>expected
		done
	done
	assert_no_field_is_left_out
	# A message that is not UTF-8 would be an array of bytes.
	assert_eq '"string"' "$(shipped | jq '.MESSAGE | type' | sort -u)"
	assert_eq 4087 "$(shipped | jq '.MESSAGE | utf8bytelength' | sort -n | tail -n1)"
	gpuprintf log --bare | cmp - expected
}

test_long_names_and_scattered_origins_fit_their_fields() {
	local keys='{message, kernel, file, block, thread, launch, position}' i name

	start_daemon
	name=$(repeat 1500 k)
	{
		for ((i = 0; i < 3000; i++)); do
			echo "$((i * 999983)) $((i * 999979)),$((i * 99991)),$i 7-7 6 a.cu $i ."
		done
		for ((i = 0; i < 3000; i++)); do
			echo "0 0,0,0 0-0 6 ${name:0:200}$((i % 30)).cu 1 ."
		done
		for ((i = 0; i < 3000; i++)); do
			printf 'kernel %s\n0 0,0,0 0-3 6 a.cu 1 .\n' "$name$((i % 5))"
		done
	} >input
	GPUPRINTF_OUTPUT=journal,json:direct "$GRID" <input
	assert_no_field_is_left_out
	cmp <(jq -c "$keys" direct) <(gpuprintf log --json | jq -c "$keys")
	# The input does fill each of them.
	for name in ORIGINS FILES KERNELS; do
		(($(shipped | jq ".GPUPRINTF_$name | length" | sort -n | tail -n1) > 3000)) ||
			fail "no long GPUPRINTF_$name"
	done
}

test_a_name_of_control_bytes_is_cut_to_fit() {
	start_daemon
	printf 'kernel %s\n0 0,0,0 0-2000 6 a.cu 1 .\n' "$(repeat 2048 '\001')" | "$GRID"
	assert_no_field_is_left_out
	assert_eq "2001 $(repeat 1019 '\\x01')" "$(gpuprintf log --json | jq -r .kernel | uniq -c | sed 's/^ *//')"
}

test_lines_per_entry_bounds_every_entry() {
	start_daemon LinesPerEntry=1
	burst
	assert_eq 20000 "$(shipped | jq -r .GPUPRINTF_POSITION | sort -u | wc -l)"
	assert_eq "$WHOLE" "$(shipped | jq -r .MESSAGE | tally burst 20000)"
	stop_daemon
	setup
	start_daemon LinesPerEntry=10
	burst
	assert_eq 10 "$(shipped | jq '.MESSAGE | split("\n") | length' | sort -n | tail -n1)"
	assert_eq "$WHOLE" "$(journal | tally burst 20000)"
}

tap_main
