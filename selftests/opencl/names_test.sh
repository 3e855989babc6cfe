#!/bin/bash
# SPDX-License-Identifier: MIT
# Each line names its kernel, and the stamp that carries the name is hidden from the program.
# shellcheck disable=SC2028 # the escapes are for OpenCL C
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	cat >shared.cl <<-'END'
		__attribute__((noinline)) void say(int which) { printf("%c\n", which); }
		kernel void a(global int *p) { say('a'); }
		kernel void b(global int *p) { say('b'); }
		kernel void c(global int *p) { a(p); gpuprintf_warn("c\n"); }
	END
	# In a loop, PoCL 6's own printf repeats the lines of a group's first work-item.
	cat >where.cl <<-'END'
		void along(uint i)
		{
			printf("%u %u: %lu %lu %lu %lu %lu %lu\n", get_work_dim(), i, get_global_id(i),
			       get_global_offset(i), get_global_size(i), get_local_size(i),
			       get_group_id(i), get_num_groups(i));
		}
		void where(void) { along(0); along(1); along(2); }
	END
	echo 'void where(void); kernel void k(global int *p) { where(); }' | cat where.cl - >k.cl
}

# named STEP...: how often each kernel printed each text.
named() {
	rm -f lines
	GPUPRINTF_OUTPUT=json:lines captured "$@"
	jq -r '"\(.kernel):\(.message)"' lines | sort | uniq -c | xargs
}

in_turn() {
	assert_eq "2 a:a 1 b:b 1 c:a 1 c:c" "$(named build=shared.cl run=a run=b clone run=c run=a finish)"
}

test_a_shared_helper_names_the_kernel_that_was_launched() {
	each_memory in_turn
}

at_once() {
	assert_eq "100000 a:a 100000 b:b" "$(named build=shared.cl run=a:50000 queue run=b:50000 \
		run=a:50000 queue=back run=b:50000 finish queue=back finish)"
}

test_kernels_on_two_queues_keep_their_names() {
	each_memory at_once
}

test_counts_are_by_place_whatever_the_kernel() {
	assert_eq "3 a:a 2 b:b" "$(GPUPRINTF_FILTER=first=5 named build=shared.cl run=a:3 run=b:3 run=a finish)"
}

need_linking() {
	[[ ! ${OPENCL_ON:-} ]] || native compile=say.cl keep compile=main.cl keep link run=k finish ||
		skip "the driver fails at this by itself"
}

test_names_outlast_saving() {
	captured build=shared.cl save=saved
	assert_eq "1 a:a 1 b:b" "$(named load=saved build run=a run=b finish)"
}

test_names_outlast_linking() {
	echo 'void say(void) { printf("x\n"); }' >say.cl
	echo 'void say(void); kernel void k(global int *p) { p[get_global_id(0)] = 1; say(); }' >main.cl
	need_linking
	assert_eq "1 k:x" "$(named compile=say.cl keep compile=main.cl keep link run=k finish)"
}

# as_native STEP...
as_native() {
	native "$@" | sort >expected
	[[ -s expected ]]
	through_ring "$@" | sort | diff expected -
}

geometry() {
	as_native build=k.cl run=k run=k:4:2 run=k:4x6:2x3:5x7 run=k:2x2x4:1x2x2:1x2x8191 \
		run=k:2x2x4:1x2x2:1x2x255 run=k:1x1x2:1x1x1:0x0x256 \
		run=k:1x1x2:1x1x1:0x0x8192 run=k:64 run=k:8x4 finish
}

test_work_items_see_the_launch_that_was_asked_for() {
	each_memory geometry
}

test_an_offset_with_no_room_for_the_stamp_costs_only_the_name() {
	local limit=256

	[[ ! ${OPENCL_ON:-} ]] || limit=8192
	assert_eq "1 a:a 1 null:b" "$(named build=shared.cl run=a:1x1x1:1x1x1:0x0x$((limit - 1)) \
		run=b:1x1x1:1x1x1:0x0x$limit finish)"
}

# numbers STEP...: no output shows a CPU's launch, so each kernel reads its own record back.
numbers() {
	cat >numbers.cl <<-'END'
		kernel void say(global int *p)
		{
		#ifdef GPF_STATE
			global struct gpf_writer *w = gpf_state();
			ulong at = GPF_DATA_OFFSET(w->slots) + w->head * GPF_SLOT_SIZE;

			printf(" ");
			printf("%u\n", ((global struct gpf_record *)(w->ring + at))->launch % 32);
		#endif
			p[0] = 1;
		}
		kernel void waits(volatile global int *p) { while (!p[0]) continue; }
	END
	captured build=numbers.cl "$@" | xargs
}

test_a_cpu_numbers_launches_that_follow_all_others() {
	local runs=()

	need_pocl
	for _ in {1..33}; do
		runs+=(run=say)
	done
	assert_eq "$(echo {1..31} 1 2 3)" "$(numbers "${runs[@]}" finish queue run=say finish)"
}

test_a_launch_beside_another_queues_has_no_number() {
	need_pocl
	assert_eq "0 2" "$(numbers run=waits queue run=say finish queue=back finish run=say finish)"
}

test_an_offset_that_looks_like_a_stamp_keeps_its_printf() {
	local steps=(build=k.cl "run=k:1x1x1:1x1x1:0x0x$((0x54002000))" finish)

	assert_eq "$(native "${steps[@]}")" "$(with_warnings "${steps[@]}" 2>stderr)"
	assert_contains "$(<stderr)" "global offset"
}

test_code_that_would_see_the_stamp_gets_none() {
	local link=(compile=say.cl keep compile=main.cl keep link)

	echo 'void say(ulong z, uint n) { printf("%lu %u\n", z, n); }' >say.cl
	echo 'void say(ulong z, uint n);
		kernel void k(global int *p) { say(get_global_id(2), get_work_dim()); }' >main.cl
	cat - say.cl main.cl >own.cl <<<$'#undef get_work_dim\n#define get_global_id(n) get_global_id(n)'
	assert_eq "1 null:0 1" "$(named build=own.cl run=k finish)"
	printf '#define OWN "own.cl"\n#include OWN\n' >hidden.cl
	assert_eq "1 null:0 1" "$(named options=-I. build=hidden.cl run=k finish)"
	need_linking
	assert_eq "1 null:0 1" "$(named "${link[@]}" save=saved run=k finish)"
	assert_eq "1 null:0 1" "$(named load=saved build run=k finish)"
}

test_names_past_the_room_for_them_are_left_out() {
	local name runs long

	need_pocl
	long=$(printf '%0200d' 0)
	for name in k{1..330}_"$long"; do
		echo "kernel void $name(global int *p) { say(); }"
	done | cat <(echo 'void say(void) { printf("x\n"); }') - >many.cl
	# A launch takes its name before PoCL refuses its size, and PoCL then compiles nothing.
	runs=(refused=k{1..330}_"$long":3:2)
	assert_eq "1 k1_$long:x 1 null:x" \
		"$(named build=many.cl "${runs[@]}" run=k1_"$long" run=k330_"$long" finish)"
}

tap_main
