#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf() in CUDA kernels, on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_cuda
}

kernels() {
	timeout 60 "$CUDA/kernels" "$@"
}

test_a_million_lines_arrive_once_and_exact() {
	kernels flood 1048576 >out 2>err
	assert_eq "refused 0" "$(<err)"
	assert_flood 1048576 out
}

test_a_small_ring_and_a_stalled_pipe_lose_nothing() {
	GPUPRINTF_RING_SIZE=64K kernels flood 262144 2>err | (sleep 7 && cat) >out
	assert_eq "refused 0" "$(<err)"
	assert_flood 262144 out
}

test_dropped_calls_are_counted_exactly() {
	GPUPRINTF_RING_SIZE=64K GPUPRINTF_FULL=drop kernels flood 1048576 2>err | cat >out
	reported=$(awk '/^gpuprintf: .* dropped/ { n += $2 } END { print n }' out)
	assert_eq "refused $reported" "$(<err)"
	((reported > 0))
	assert_eq $((1048576 - reported)) "$(grep ^thread out | sort -u | wc -l)"
}

test_divergent_warps_keep_each_threads_order() {
	GPUPRINTF_RING_SIZE=256K kernels divergent 500 >out
	cmp <(sort -snk1,1 out) <(awk 'BEGIN {
		split("zero|one|two, which is longer", names, "|")
		for (i = 0; i < 500 * 77; i++)
			for (s = 0; s < 6; s++)
				print i, s, (i + s) % 3 == 0 ? "plain" : (i + s) % 3 == 1 ? names[i % 3 + 1] : "made " i % 5
	}')
}

# "make check-billion" sets GPF_STEPS.
test_checksummed_calls_from_several_streams_cross_a_small_ring() {
	GPUPRINTF_RING_SIZE=1M "$CUDA/kernels" checksums "${GPF_STEPS:-100}" | "$CUDA/checksums" "${GPF_STEPS:-100}"
}

test_the_writer_for_targets_before_sm_70_loses_nothing() {
	nvcc -DGPF_PTX_BEFORE_70 -DGPUPRINTF_INLINE=1 "$GPF_SRC"/selftests/cuda/{kernels,other}.cu -o old "${CUDA_FLAGS[@]}"
	GPUPRINTF_RING_SIZE=1M timeout 60 ./old checksums 100 | "$CUDA/checksums" 100
}

# FLAG
cases_are_exact() {
	python3 "$GPF_SRC/selftests/cuda/cases.py" "$GPF_SRC/selftests/format/printf-cases.jsonl"
	nvcc "$1" cases.cu -o cases "${CUDA_FLAGS[@]}"
	./cases >out
	diff expected out
}

test_the_formatters_cases_are_exact_even_with_fast_maths() {
	cases_are_exact -use_fast_math
}

test_the_formatters_cases_are_exact_with_the_writer_compiled_in() {
	cases_are_exact -DGPF_OWN_WRITER=1
}

test_cpp_types_print_and_mismatches_are_marked() {
	kernels types >out
	assert_eq "-1.375 5.96046e-08 2.5 2 x 1 (null) (nil) abc" "$(head -1 out)"
	assert_match "$(tail -1 out)" '^<gpuprintf: [^|]*>\|<gpuprintf: [^|]*>\|<gpuprintf: [^|]*>$'
}

test_pieces_are_joined_with_their_coordinates() {
	GPUPRINTF_PREFIX=1 kernels pieces 300 >out
	assert_eq 21000 "$(sort -uk6 out | grep -cE ' gpu 0 block ([0-9]+),0,0 thread ([0-9]+,[0-9]+),0\] block \1 thread \2$')"
	assert_eq 21000 "$(wc -l <out)"
}

test_lines_are_out_when_each_kind_of_wait_returns() {
	kernels waits >out
	assert_eq "buffered device 1 host 1 device 2 host 2 device 3 host 3 device 4 host 4 device 5 host 5 ring 6 device 6 host 6 other 7 other waited: 0 device 8" \
		"$(xargs <out)"
}

test_a_wait_covers_its_stream_while_another_floods() {
	kernels streams 100 | cat >out
	cmp <(grep -v ^thread out) <(seq 0 99 | sed 's/.*/device &\nhost &/')
	assert_eq $((100 * 64 * 256)) "$(grep -c ^thread out)"
}

test_graphs_print_however_they_are_made() {
	for how in 0 1 2; do
		assert_eq "device $how host 0 device $how host 1" "$(kernels graphs $how | xargs)"
	done
}

# shows_while_running SCENARIO: its line "late" comes before its kernel is released.
shows_while_running() {
	timeout 60 "$CUDA/contexts" "$1" >out &
	defer touch release
	wait_for -t 10 grep -q late out
	touch release
	wait $!
}

test_a_graph_prints_in_another_context() {
	shows_while_running graph_elsewhere
	assert_eq "late device 1" "$(xargs <out)"
}

test_a_green_context_shares_its_primarys_ring() {
	shows_while_running green
	assert_eq "device 1 late device 2" "$(xargs <out)"
}

test_a_wait_does_not_cut_the_next_kernels_line() {
	assert_eq $'device 1\none line' "$(GPUPRINTF_LINES=1 "$CUDA/contexts" mid_line)"
}

test_setting_up_waits_for_no_running_kernel() {
	assert_eq "answer answered in time: 1" "$("$CUDA/contexts" resident | xargs)"
}

test_cudas_fifo_can_be_sized_after_a_quiet_kernel() {
	assert_eq "answer 64 MiB" "$("$CUDA/contexts" late_limit | xargs)"
}

test_a_blocking_launch_is_a_wait() {
	CUDA_LAUNCH_BLOCKING=1 "$CUDA/contexts" no_wait | cmp - <(seq 0 99 | sed 's/.*/device &\nhost &/')
}

test_libraries_loaded_after_cuda_has_started_print() {
	assert_eq "other 1 other waited: 0 other 2 other waited: 0" \
		"$("$CUDA/late" "$CUDA/other-shared.so" "$CUDA/other-static.so" | xargs)"
	assert_eq "other 1 other waited: 0" "$(gpuprintf run -- "$CUDA/late" "$CUDA/other-static.so" | xargs)"
}

test_separate_compilation_and_debug_builds_print() {
	for flag in -rdc=true -G; do
		nvcc "$flag" "$GPF_SRC/examples/cuda/hello.cu" "$GPF_SRC/selftests/cuda/other.cu" -o hello \
			"${CUDA_FLAGS[@]}"
		assert_contains "$(./hello)" "block 1: the squares of 256 to 511 add up to 39048"
	done
}

test_last_words_survive_a_trap_a_bad_address_and_sigkill() {
	for how in 0 1 2; do
		(kernels die $how 2>err || echo "status $?" >err) | cat >out
		if ((how == 2)); then
			# A kill just after a write to a pipe repeats that write, of at most PIPE_BUF.
			(($(sort out | uniq -d | wc -c) <= 4096))
			sort -uo out out
		fi
		assert_ids 4096 out
		assert_match "$(<err)" 'cudaErrorLaunchFailure|cudaErrorIllegalAddress|status 137'
	done
}

test_a_spinning_kernels_lines_show_while_it_spins() {
	kernels die 3 >out 2>err &
	wait_for -t 15 has_lines 4096 out
	assert_eq "" "$(<err)"
	touch release
	wait $!
	assert_ids 4096 out
	assert_eq cudaSuccess "$(<err)"
}

test_redirection_is_followed_and_no_pipe_is_held() {
	assert_eq "$(seq -f 'caught device %g' 0 4)" "$(kernels redirect 5)"
}

test_timestamps_are_on_the_hosts_clock() {
	GPUPRINTF_OUTPUT=json:out kernels clocks 11 2>bounds
	grep -oP '"time":\K\d+' out | paste bounds - >rows
	cat rows
	assert_eq 3 "$(wc -l <rows)"
	while read -r before after time; do
		((before - 50000 <= time && time <= after + 50000))
	done <rows
}

test_filters_choose_on_the_gpu() {
	assert_eq "512 513 768 769" "$(GPUPRINTF_FILTER=block=2-3,thread=0-1 kernels flood 4096 | cut -d' ' -f2 | sort -n | xargs)"
	assert_eq 10 "$(GPUPRINTF_FILTER=first=10 kernels flood 65536 | wc -l)"
	assert_eq 656 "$(GPUPRINTF_FILTER=every=100 kernels flood 65536 | wc -l)"
	assert_eq "" "$(GPUPRINTF_FILTER=level=warn kernels flood 4096)"
	assert_eq "other 7" "$(GPUPRINTF_FILTER=file=other.cu:1-20 kernels waits | grep -E '^(device|other|ring) [0-9]')"
}

test_a_running_kernels_filter_can_be_changed() {
	GPUPRINTF_FILTER=file=none.cu "$CUDA/kernels" ticks >out &
	defer touch release
	wait_for gpuprintf filter $! level=error 2>/dev/null
	wait_for -t 10 grep -q tock out
	assert_fails grep tick out
	gpuprintf filter $! level=debug
	wait_for -t 10 grep -q tick out
}

# switches PID: of the library's threads in that program, and of its guardian
switches() {
	local files

	mapfile -t files < <(grep -l '^Name:.gpuprintf:' "/proc/$1"/task/*/status)
	((${#files[@]})) || fail "the library has no thread"
	grep ctxt_switches "${files[@]}" "/proc/$(pgrep -xf "gpuprintf-guard $1")/status"
}

is_asleep() {
	local before

	before=$(switches "$1") && sleep 1 && [[ $(switches "$1") == "$before" ]]
}

test_nothing_wakes_once_the_kernel_has_ended() {
	"$CUDA/kernels" idle >out &
	defer touch release
	wait_for has_lines 1 out
	# The monitor thread stays awake for a second after the kernel.
	wait_for -t 10 is_asleep $!
}

# after_a_burst SCENARIO N: its 100 lines come with no wait, and then nothing wakes.
after_a_burst() {
	rm -f release
	"$CUDA/bursts" "$@" >"out$2" &
	wait_for -t 10 has_lines 100 "out$2"
	wait_for -t 10 is_asleep $!
	touch release
	wait $!
}

test_nothing_wakes_after_a_burst_whatever_follows_it() {
	defer touch release
	for what in {0..6}; do
		after_a_burst idle "$what"
		assert_ids 100 "out$what"
	done
}

test_a_capture_can_begin_while_a_burst_runs() {
	defer touch release
	for where in 0 1 2; do
		after_a_burst capture $where
		assert_ids 101 out$where
	done
}

test_exit_waits_for_a_burst_and_not_for_what_follows_it() {
	for what in {0..6}; do
		timeout 60 "$CUDA/bursts" leave "$what" >out 2>err
		assert_eq "" "$(<err)" "$what"
		assert_ids 100 out
	done
}

test_a_burst_puts_no_barrier_between_blocking_streams() {
	timeout 60 "$CUDA/bursts" no_barrier >out 2>err
	assert_eq "" "$(<err)"
	assert_ids 101 out
}

test_no_context_is_made_without_a_launch() {
	assert_eq "from the host context active: 0" "$(kernels no_launch | xargs)"
}

tap_main
