#!/bin/bash
# SPDX-License-Identifier: MIT
# The flight recorder on a real GPU.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_FULL=overwrite GPUPRINTF_OUTPUT=stdout

setup() {
	need_capture
}

# floods PROGRAM SIZE STEPS: every call is either delivered intact or counted.
floods() {
	GPUPRINTF_RING_SIZE=$2 timeout 60 "$1" checksums "$3" | "$CUDA/checksums" "$3" newest
}

test_a_checksummed_flood_through_a_small_ring_delivers_nothing_torn() {
	floods "$CUDA/kernels" 64K 300
	floods "$CUDA/kernels" 1M 300
}

test_dumps_amid_that_flood_deliver_nothing_torn() {
	local size dumps

	mkfifo pipe
	for size in 64K 1M 32M; do
		"$CUDA/checksums" 30000 newest <pipe >checked &
		GPUPRINTF_RING_SIZE=$size "$CUDA/kernels" checksums 30000 >pipe &
		wait_for gpuprintf dump $! 2>/dev/null
		for ((dumps = 0; ; dumps++)); do
			gpuprintf dump $! &>/dev/null || break
		done
		wait
		echo "$size, $dumps dumps: $(<checked)"
		assert_contains "$(<checked)" intact
	done
}

# same_as_default COMMAND...: with a ring that holds it all.
same_as_default() {
	GPUPRINTF_FULL="wait" "$@" | sort >expected
	[[ -s expected ]]
	"$@" | sort | cmp expected -
}

test_the_writer_that_is_compiled_in_seals_too() {
	nvcc -arch=native -DGPUPRINTF_INLINE=1 "$GPF_SRC"/selftests/cuda/{kernels,other}.cu -o inline "${CUDA_FLAGS[@]}"
	floods ./inline 64K 100
	same_as_default ./inline divergent 50
}

test_every_kind_of_call_is_as_in_the_default_mode() {
	same_as_default "$CUDA/kernels" divergent 50
	same_as_default "$CUDA/kernels" flood 65536
	same_as_default "$CUDA/kernels" types
	same_as_default gpuprintf run -- "$CUDA/native" text
	same_as_default gpuprintf run -- "$CUDA/native" strings
}

test_a_trap_a_bad_address_and_a_kill_deliver() {
	for how in 0 1 2; do
		{ "$CUDA/kernels" die $how || true; } | cat >out
		assert_ids 4096 out
	done
}

test_an_assert_delivers() {
	for GPUPRINTF_FULL in wait overwrite; do
		captured "$CUDA/native" assert &>/dev/null || true
		fields event message | sort >$GPUPRINTF_FULL
	done
	grep -q '^assert|' overwrite
	cmp wait overwrite
}

# Its 100,000 launches take too long if other programs are taking turns on the GPU.
test_the_walk_through_shows_what_its_page_does() {
	unset GPUPRINTF_FULL GPUPRINTF_OUTPUT
	ln -s "$GPF_BUILD/examples/recorder/long-job" .
	follow_guide 'guides/long-job.md#Start the job'
	wait_for -t 50 grep -q 'at step 100000' progress
	follow_guide 'guides/long-job.md#Ask what it was doing'
}

tap_main
