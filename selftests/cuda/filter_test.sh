#!/bin/bash
# SPDX-License-Identifier: MIT
# Filters on a real GPU: captured printf, typed calls, the compiled-in writer, and NVIDIA's OpenCL.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_capture
	export GPUPRINTF_OUTPUT=stdout LC_ALL=C
	unset RANK
}

# each_writer COMMAND...: with $program set.
each_writer() {
	local kind

	for kind in captured typed inline; do
		echo "$kind: $*"
		program=("$CUDA/filters-$kind")
		[[ $kind != captured ]] || program=(gpuprintf run --exec -- "${program[@]}")
		"$@"
	done
}

# The count of lines for each first word.
tally() {
	cut -d' ' -f1 | sort | uniq -c | xargs
}

# keeps FILTER TALLY: of two launches of each kernel, with 4,096 threads.
keeps() {
	assert_eq "$2" "$(GPUPRINTF_FILTER=$1 "${program[@]}" both 4096 | tally)"
}

test_a_format_selects_or_mutes() {
	each_writer keeps '!format=overflow' "8192 backward 16384 fine 8192 forward"
	each_writer keeps 'format="over*%d %f" format=says !format=%.8s' "16384 overflow"
}

test_a_shared_function_is_filtered_by_its_kernel() {
	each_writer keeps '!kernel=backward' "8192 fine 8192 forward 8192 overflow"
	each_writer keeps "kernel='net::*<float, 2>' format=says" "8192 forward"
}

test_negated_terms_keep_the_rest() {
	each_writer keeps 'format=fine !block=0-15 !thread=1-127' "64 fine"
	each_writer keeps 'format=fine !first=384 !every=2' "8000 fine"
}

test_a_muted_file_is_one_that_is_known() {
	program=("$CUDA/filters-typed")
	keeps '!file=filters.cu' ""
	program=(gpuprintf run -- "$CUDA/filters-captured")
	keeps '!file=filters.cu format=fine' "16384 fine"
}

test_a_rank_mutes_its_process() {
	RANK=1 each_writer keeps rank=0 ""
}

leaves_the_rest_whole() {
	GPUPRINTF_FILTER='!format=overflow !format=says !kernel=back' "${program[@]}" both 524288 >out
	assert_ids 524288 <(sort -u out)
	assert_eq "1048576 fine" "$(tally <out)"
}

test_a_muted_flood_leaves_the_other_lines_whole() {
	each_writer leaves_the_rest_whole
}

mutes_made_formats() {
	GPUPRINTF_FILTER='!format=77' "${program[@]}" made 16384 | sort |
		cmp <(seq -f 'made %05g' 0 16383 | grep -v 77) -
}

# There are more of them than there are words for verdicts.
test_formats_made_at_run_time_are_filtered() {
	each_writer mutes_made_formats
}

# The first launch keeps only "fine"; then come "overflow", "forward", and "fine" with "backward".
follows_in_a_graph() {
	printf '%s\n' format=overflow 'format=says !kernel=back' '!format=overflow kernel=back' >filters
	GPUPRINTF_FILTER=format=fine "${program[@]}" graph 256 <filters >out
	assert_eq "512 fine" "$(head -512 out | tally)"
	assert_eq "512 overflow" "$(sed -n 513,1024p out | tally)"
	assert_eq "256 forward" "$(sed -n 1025,1280p out | tally)"
	assert_eq "256 backward 256 fine" "$(tail -n +1281 out | tally)"
}

test_a_graph_follows_each_change() {
	each_writer follows_in_a_graph
}

# ends_with WORDS: the last lines have just those.
ends_with() {
	[[ $(tail -n 501 out | head -n 500 | sort -u | xargs) == "$1" ]]
}

follows_while_running() {
	rm -f release
	: >out
	"${program[@]}" ticks >out &
	wait_for ends_with "tick tock"
	gpuprintf filter $! '!format=tick'
	wait_for -t 5 ends_with tock
	gpuprintf filter $! '!format=tock'
	wait_for -t 5 ends_with tick
	gpuprintf filter $! '!kernel=other'
	wait_for -t 5 ends_with "tick tock"
	touch release
	wait $!
}

test_a_running_kernel_follows_each_change() {
	defer touch release
	each_writer follows_while_running
}

test_no_filter_hides_an_assert() {
	RANK=1 GPUPRINTF_FILTER='!kernel=fails !format=* !rank=1 !first=9' \
		captured "$CUDA/filters-captured" asserts >out 2>&1
	assert_eq "assert" "$(fields event | grep -v fault | xargs)"
	assert_lacks "$(<out)" before
}

test_tritons_message_can_be_muted() {
	local script=(python3 "$GPF_SRC/selftests/cuda/frameworks.py" triton 32)

	python3 -c "import importlib.util as u; exit(not u.find_spec('triton'))" || skip "needs triton"
	assert_eq 32 "$(GPUPRINTF_FILTER='format=idx kernel=show' captured "${script[@]}" | wc -l)"
	assert_eq "" "$(GPUPRINTF_FILTER='!format=idx' captured "${script[@]}")"
}

test_numbas_message_can_be_muted() {
	local script=(python3 "$GPF_SRC/selftests/cuda/frameworks.py" numba 32)

	python3 -c "import importlib.util as u; exit(not u.find_spec('numba'))" || skip "needs numba"
	export NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS=0
	assert_eq 32 "$(GPUPRINTF_FILTER=format=%lld captured "${script[@]}" | wc -l)"
	assert_eq "" "$(GPUPRINTF_FILTER='!kernel=show' captured "${script[@]}")"
}

test_nvidias_opencl() {
	unset OCL_ICD_VENDORS
	CLRUN_PLATFORM=NVIDIA "$GPF_BUILD/selftests/opencl/clrun" || skip "needs NVIDIA's OpenCL"
	OPENCL_ON=nvidia GPF_ONLY=. "$GPF_SRC/selftests/opencl/filter_test.sh"
}

tap_main
