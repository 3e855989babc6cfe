#!/bin/bash
# SPDX-License-Identifier: MIT
# Filters on host calls.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

# keeps FILTER EXPECTED STEP...
keeps() {
	assert_eq "$2" "$(GPUPRINTF_FILTER=$1 printer "${@:3}" 2>&1 | paste -sd,)" "$1"
}

test_a_level_keeps_itself_and_the_more_urgent() {
	keeps "" "debug x,info x,warn x,error x" levels=x
	keeps level=info "info x,warn x,error x" levels=x
	keeps level=error "error x" levels=x line=plain
}

test_files_and_lines_select_calls() {
	local line

	line=$(grep -n gpuprintf_info "$GPF_SRC/selftests/core/printer.c" | cut -d: -f1)
	keeps "file=printer.c:$line" "info x" levels=x
	keeps "file=other.c,file=core/printer.c:$line-$((line + 1))" "info x,warn x" levels=x
	keeps "file=printer.c level=error" "error x" levels=x
	keeps file=other.c "" levels=x
}

test_first_and_every_count_each_site() {
	keeps first=2 "a,b,thread 0 line 0,thread 0 line 1" line=a line=b line=c flood=9
	keeps every=4 "thread 0 line 0,thread 0 line 4,thread 0 line 8" flood=9
	keeps every=3,first=2 "thread 0 line 0,thread 0 line 3" flood=9
	assert_eq 1000 "$(GPUPRINTF_FILTER=first=1000 printer threads=8 flood=1000 | wc -l)"
}

test_many_sites_each_have_their_count() {
	GPUPRINTF_FILTER=first=1 printer sites=20000 | diff <(seq -f 'site %g' 0 19999) -
}

test_a_file_s_name_is_not_known_by_its_address() {
	keeps file=b.c "from b.c" from=a.c from=b.c
}

test_block_and_thread_terms_leave_host_calls_alone() {
	keeps block=5,thread=7 a line=a
}

test_a_format_selects_or_mutes_its_calls() {
	keeps '!format=warn' "debug x,info x,error x" levels=x
	keeps '!format=warn !format=de*g' "info x,error x" levels=x
	keeps "format='warn %s',format=inf" "info x,warn x" levels=x
	keeps '!format=WARN !format=x' "debug x,info x,warn x,error x" levels=x
}

test_formats_made_at_run_time_each_have_their_verdict() {
	keeps '!format=one' "two,two" format={one,two,one,two}
	keeps '!format=two first=2' "one,three" format={one,two,two,three,one}
}

test_sites_past_the_tables_room_are_filtered_but_not_counted() {
	assert_eq "" "$(GPUPRINTF_FILTER='!format=site' printer sites=70000)"
	assert_eq "" "$(GPUPRINTF_FILTER='!file=many.c' printer sites=70000)"
	# Each has three calls, so this keeps just those that are not counted.
	assert_match "$(GPUPRINTF_FILTER='!first=3' printer sites=70000 | wc -l)" '^[1-9][0-9]{4}$'
}

test_a_negated_term_keeps_the_rest() {
	keeps '!level=warn' "debug x,info x" levels=x
	keeps 'level=info !level=error' "info x,warn x" levels=x
	keeps '!file=b.c' "from a.c" from=a.c from=b.c
	keeps '!first=7' "thread 0 line 7,thread 0 line 8" flood=9
	keeps '!every=2' "thread 0 line 1,thread 0 line 3" flood=5
}

test_a_rank_selects_or_mutes_its_process() {
	RANK=3 keeps "rank=0 rank=2-3" a line=a
	RANK=3 keeps rank=0-2 "" levels=x
	RANK=3 keeps '!rank=3' "" levels=x
	RANK=3 keeps '!rank=0 level=error' "error x" levels=x
}

test_terms_leave_alone_what_they_cannot_identify() {
	keeps 'kernel=k rank=1' a line=a
	keeps '!kernel=* !rank=0-9 !block=0 !thread=0-4294967295' a line=a
}

test_a_mute_can_be_set_and_lifted_in_a_running_process() {
	printer levels=a await=1 levels=b await=2 levels=c await=3 levels=d >out &
	wait_for has_lines 4 out
	gpuprintf filter $! '!format=r' '!format="info %"'
	touch 1
	wait_for has_lines 5 out
	gpuprintf filter $! '!format=e'
	touch 2
	wait_for has_lines 7 out
	gpuprintf filter $! format=error
	touch 3
	wait $!
	assert_eq "debug b,info c,warn c,error d" "$(tail -n +5 out | paste -sd,)"
}

# set_filter PID SEQUENCE TEXT: through the page of lib/core/filter.h
set_filter() {
	local page

	page=$(find "$(library_fds "$1")" -lname '*gpuprintf-filter*')
	printf '%s\0' "$3" | dd of="$page" bs=8 seek=1 conv=notrunc status=none
	printf '%b' "\\x$2" 1<>"$page"
}

test_the_filter_of_a_running_process_can_be_changed() {
	GPUPRINTF_FILTER=level=error printer levels=a await=1 levels=b await=2 levels=c await=3 \
		levels=d >out &
	wait_for has_lines 1 out
	set_filter $! 04 level=warn
	touch 1
	wait_for has_lines 3 out
	set_filter $! 06 "level=nonsense"
	touch 2
	wait_for has_lines 5 out
	set_filter $! 08 ""
	touch 3
	wait $!
	assert_eq "error a,warn b,error b,warn c,error c,debug d,info d,warn d,error d" "$(paste -sd, out)"
}

test_a_child_starts_with_its_idle_parent_s_new_filter() {
	printer line=a flush sleep=100 touch=ready await=go child=b >out &
	wait_for test -e ready
	gpuprintf filter $! level=error
	touch go
	wait $!
	assert_eq a "$(<out)"
}

test_a_process_whose_main_thread_has_left_can_be_filtered() {
	no_sanitizer "it has threads and rules of its own"
	printer line=a flush leave-thread=go >out &
	wait_for grep -q '^State:.Z' "/proc/$!/status"
	gpuprintf filter $! level=error
	touch go
	wait $!
	assert_eq a "$(<out)"
}

test_a_flood_can_be_turned_off() {
	printer flood=2000000000000 > >(awk 'NR % 1000 == 0 { print; fflush() }' >out) &
	wait_for has_lines 1 out
	set_filter $! 04 level=error
	wait_for is_steady 0.3 stat -c %s out
	kill -0 $!
}

tap_main
