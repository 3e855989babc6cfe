#!/bin/bash
# SPDX-License-Identifier: MIT
# The CUDA writer, run by simulated warps into a real ring. GPF_SEED picks other schedules.
. "$(dirname "$0")/../lib/tap.sh"

export GPUPRINTF_OUTPUT=stdout GPUPRINTF_RING_SIZE=1M LC_ALL=C

# on_each_gpu COMMAND...: lanes are scheduled freely from sm_70 on, and in lockstep before. The
# writer is compiled in, or else the library's.
on_each_gpu() {
	for gpu in free lockstep library-free library-lockstep; do
		echo "$gpu: $*"
		"$@"
	done
}

launch() {
	local program=launch

	[[ $gpu != library-* ]] || program=launch-library
	"$GPF_BUILD/selftests/wave/$program" "${gpu#library-}" "$@"
}

count() {
	grep -oP "$1=\\K\\d+" counts
}

# A stable sort by thread keeps each thread's own order.
same_by_thread() {
	[[ -s expected ]] || fail "nothing was expected"
	diff <(sort -snk1,1 expected) <(sort -snk1,1 "$1") | cut -c-200 | head
}

prints_as_glibc() {
	launch "$@" >out
	assert_eq 0 "$(count drops)"
	same_by_thread out
}

test_full_waves() {
	on_each_gpu prints_as_glibc scalars 3 128
}

test_partial_waves() {
	on_each_gpu prints_as_glibc scalars 3 1
	on_each_gpu prints_as_glibc scalars 3 97
}

test_divergent_waves() {
	on_each_gpu prints_as_glibc divergent 4 200
}

test_different_sites_arriving_together() {
	on_each_gpu prints_as_glibc sites 4 200
}

# The ring is large, since calls that find it full are not sealed.
seals_most() {
	GPUPRINTF_RING_SIZE=8M prints_as_glibc numbers 3 96
	(($(count sealed) > 200)) || fail "only $(count sealed) records were sealed"
}

test_numbers_from_a_known_site_are_sealed() {
	for gpu in library-free library-lockstep; do
		GPUPRINTF_RING_SIZE=64K prints_as_glibc numbers 3 96
		seals_most
		GPUPRINTF_FILTER=level=info seals_most
		UNTYPED=1 seals_most
	done
}

test_calls_that_were_not_rebuilt() {
	gpu=library-free
	for kernel in scalars divergent sites formats flood; do
		UNTYPED=1 prints_as_glibc $kernel 2 100
	done
}

test_a_wave_shares_one_record() {
	gpu=lockstep
	GPUPRINTF_OUTPUT=json:json launch where 2 64
	assert_eq "128 4" "$(jq -sr '"\(length) \(map(.position) | unique | length)"' json)"
}

test_strings_are_read_no_further_than_their_precision() {
	# Its check of the reference fprintf() ignores a "*" precision.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:check_printf=0
	on_each_gpu prints_as_glibc strings 2 100
}

test_formats_made_at_run_time() {
	on_each_gpu prints_as_glibc formats 2 100
}

test_argument_blocks_aligned_and_packed() {
	on_each_gpu prints_as_glibc varargs 2 100
}

test_large_records_are_split_by_lanes() {
	GPUPRINTF_RING_SIZE=64K on_each_gpu prints_as_glibc large 2 128
}

marks_limits() {
	launch limits 1 3 >out
	assert_eq 3 "$(grep -c "x<gpuprintf: $1>$" out)"
	assert_eq 3 "$(grep -o "x<gpuprintf: $2>" out | wc -l)"
	assert_eq 9 "$(grep -c '<gpuprintf: more than 64 arguments>' out)"
}

test_limits_are_marked() {
	GPUPRINTF_RING_SIZE=64K on_each_gpu marks_limits "string cut" "format cut"
}

wraps() {
	prints_as_glibc flood 4 128
	(($(count slots) > 5 * 512)) || fail "too few laps"
}

test_a_small_ring_wraps_and_loses_nothing() {
	GPUPRINTF_RING_SIZE=64K on_each_gpu wraps
}

overfills_table() {
	prints_as_glibc long_sites 1 33
	(($(count table) > 244 * 1024)) || fail "the table did not fill"
}

test_a_full_format_table_loses_nothing() {
	on_each_gpu overfills_table
}

test_more_sites_than_keys_lose_nothing() {
	on_each_gpu prints_as_glibc short_sites 22 5
}

# Nothing reads the pipe until the kernel has ended.
counts_drops() {
	rm -f counts
	launch flood 4 128 | {
		wait_for test -s counts
		cat >out
	}
	(($(count drops) > 0)) || fail "nothing was dropped"
	assert_eq "$(count drops)" "$(awk '/^gpuprintf: .*dropped/ { n += $2 } END { print n }' out)"
	grep -v ^gpuprintf: out >kept
	same_by_thread kept
}

test_every_dropped_call_is_counted() {
	GPUPRINTF_RING_SIZE=64K GPUPRINTF_FULL=drop on_each_gpu counts_drops
}

test_a_recorder_seals_every_kind_of_call() {
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:check_printf=0 GPUPRINTF_FULL=overwrite GPUPRINTF_RING_SIZE=16M
	for kernel in scalars divergent strings formats large; do
		on_each_gpu prints_as_glibc $kernel 2 35
	done
	on_each_gpu prints_as_glibc numbers 2 64
	on_each_gpu overfills_table
	gpu=library-free UNTYPED=1 prints_as_glibc formats 2 35
}

# The ring holds only a few of these records, so waves write over each other.
keeps_only_whole_records() {
	launch "$@" >out
	grep -v ^gpuprintf: out >kept
	assert_eq "" "$(comm -13 <(sort expected) <(sort kept) | cut -c-200 | head)"
	assert_eq "$(wc -l <expected)" \
		$(($(wc -l <kept) + $(awk '/^gpuprintf: .*overwritten/ { n += $2 } END { print n }' out)))
}

test_a_recorder_delivers_nothing_torn_and_counts_the_rest() {
	export GPUPRINTF_FULL=overwrite GPUPRINTF_RING_SIZE=64K
	on_each_gpu keeps_only_whole_records flood 4 128
	on_each_gpu keeps_only_whole_records large 4 128
}

has_origins() {
	rm -f json
	GPUPRINTF_OUTPUT=json:json launch where 2,3,2 5,7,3
	assert_eq 1260 "$(jq -r 'select(.priority == 4 and (.file | endswith("kernels.cpp")) and
		.message == "\(.block | join(",")) \(.thread | join(",")) \(.line)") | .message' json |
		sort -u | wc -l)"
}

test_lines_carry_their_origin() {
	on_each_gpu has_origins
}

has_own_levels() {
	rm -f json
	GPUPRINTF_OUTPUT=json:json launch own_levels 1 90
	assert_eq "30 3 3 60 6 6" "$(jq -r '"\(.priority) \(.message)"' json | sort | uniq -c | xargs)"
}

test_lanes_of_one_site_keep_their_own_levels() {
	on_each_gpu has_own_levels
}

# keeps FILTER COUNTS: of 400 threads' calls.
keeps() {
	assert_eq "$2" "$(GPUPRINTF_FILTER=$1 launch levels 4 100 | sort | uniq -c | xargs)"
}

test_filter_by_level() {
	on_each_gpu keeps level=warn "400 error 400 warn"
}

test_filter_by_file_and_line() {
	on_each_gpu keeps "file=levels.cu:1002-1003 file=levels.cu:1005" "400 debug 400 error 400 info"
	on_each_gpu keeps file=other.cu ""
}

test_filter_by_first_and_every() {
	on_each_gpu keeps first=70 "70 debug 70 error 70 info 70 warn"
	on_each_gpu keeps every=7 "58 debug 58 error 58 info 58 warn"
	on_each_gpu keeps first=9,every=30,thread=0-49,level=warn "7 error 7 warn"
}

test_filter_by_format() {
	on_each_gpu keeps '!format=r' "400 debug 400 info"
	on_each_gpu keeps "format=e*r format=inf !format=bug first=3" "3 error 3 info"
	gpu=library-free UNTYPED=1 keeps '!format=r' "400 debug 400 info"
}

# One block in each of the two named kernels, and two in one that has no name.
test_filter_by_kernel() {
	export NAMED=1
	on_each_gpu keeps "level=error kernel='ns::*<float, 2>'" "300 error"
	on_each_gpu keeps 'level=error !kernel=ward' "200 error"
	on_each_gpu keeps 'level=error !kernel=back block=1-2' "100 error"
	gpu=library-free UNTYPED=1 keeps 'format=error !kernel=back' "300 error"
}

test_negated_terms_keep_the_rest() {
	on_each_gpu keeps '!level=warn !file=levels.cu:1002' "400 info"
	on_each_gpu keeps 'level=error !block=1 !block=3 !thread=0-9' "180 error"
	on_each_gpu keeps 'level=error !first=70' "330 error"
	on_each_gpu keeps 'level=error !every=7' "342 error"
	RANK=1 on_each_gpu keeps '!rank=1' ""
}

mutes_before_storing() {
	assert_eq "" "$(GPUPRINTF_FILTER='!format=overflow !format=fine' launch repeated 3 70)"
	assert_eq "0 0" "$(count slots) $(count table)"
	assert_eq "1035 fine text" \
		"$(GPUPRINTF_FILTER='!format=overflow !thread=3' launch repeated 3 70 | uniq -c | xargs)"
}

test_a_muted_call_stores_nothing() {
	on_each_gpu mutes_before_storing
	gpu=library-lockstep UNTYPED=1 mutes_before_storing
}

# In the simulator a quarter of the threads make that test: 2 of their 3 calls have literals.
test_a_literal_that_is_known_to_be_muted_stops_short_of_the_writer() {
	gpu=library-lockstep
	GPUPRINTF_FILTER='!format=overflow !format=fine' launch repeated 2 64
	(($(count printfs) <= 128 * 15 - 32 * 8)) || fail "$(count printfs) calls reached it"
}

test_no_verdict_outlasts_its_filter_or_reaches_another_kernel() {
	export NAMED=1
	NEXT_FILTER='format=error !kernel=ward' on_each_gpu keeps '!format=error !format=n' "400 debug 200 error"
	assert_eq "1050 fine text" \
		"$(gpu=library-free GPUPRINTF_FILTER='format=fine !kernel=forward' launch repeated 4 70 | uniq -c | xargs)"
}

mutes_made_formats() {
	GPUPRINTF_FILTER='!format="made 2" !format=odd' launch formats 2 70 >out
	sed -i '/made 2\|odd/d' expected
	same_by_thread out
}

test_formats_made_at_run_time_are_filtered() {
	on_each_gpu mutes_made_formats
}

# There are more of them than there are slots, or words for verdicts.
mutes_many_sites() {
	GPUPRINTF_FILTER='!format=77' launch own_formats 2 100 | sort -nk2 |
		diff <(seq -f 'site %g' 0 7999 | grep -v 77) -
	GPUPRINTF_FILTER='!format=77' launch short_sites 2 100 >out
	sed -i '/site .*77/d' expected
	same_by_thread out
	# Each has one call, so this keeps just those that have no slot to count in.
	GPUPRINTF_FILTER='!first=1' launch short_sites 2 100 >out
	assert_match "$(wc -l <out)" '^(39|[4-7][0-9])[0-9][0-9]$'
}

test_sites_past_the_tables_room_are_filtered() {
	on_each_gpu mutes_many_sites
}

keeps_threads() {
	GPUPRINTF_FILTER="block=1 block.y=1-2 block.z=0 thread.x=4 thread.y=6 thread.z=1-2" \
		launch where 2,3,2 5,7,3 >out
	assert_eq "1,1,0 4,6,1 1,1,0 4,6,2 1,2,0 4,6,1 1,2,0 4,6,2" "$(cut -d' ' -f1,2 out | sort | xargs)"
	GPUPRINTF_FILTER='!block=0 !block.y=0-1 !block.z=1 !thread=0-3 !thread.y=1-6 !thread.z=0' \
		launch where 2,3,2 5,7,3 >out
	assert_eq "1,2,0 4,0,1 1,2,0 4,0,2" "$(cut -d' ' -f1,2 out | sort | xargs)"
}

test_filter_by_block_and_thread() {
	on_each_gpu keeps_threads
}

tap_main
