#!/bin/bash
# SPDX-License-Identifier: MIT
# Filters on an unchanged program's printf. cuda/filter_test.sh runs this on NVIDIA's driver.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	cat >k.cl <<-'END'
		void say(__constant char *who)
		{
			printf("overflow %d\n", (int)get_global_id(0));
			printf("fine %d\n", (int)get_global_id(0));
			printf("%s says\n", who);
		}
		kernel void forward(global int *p) { say("forward"); }
		kernel void backward(global int *p) { say("backward"); }
		kernel void ticks(global int *p)
		{
			for (int i = 0; i < ROUNDS; i++) {
				printf("tick\n");
				printf("tock\n");
				for (volatile int j = 0; j < 20000; j++)
					;
			}
		}
	END
	# Some tens of seconds, should a test fail to end it.
	[[ ${OPENCL_ON:-} ]] && build=(options=-DROUNDS=100000) || build=(options=-DROUNDS=1000000)
	build+=(build=k.cl)
}

# keeps FILTER TALLY: the count of lines for each first word.
keeps() {
	assert_eq "$2" "$(GPUPRINTF_FILTER=$1 through_ring "${build[@]}" run=forward:256 run=backward:256 \
		run=forward:256 finish | cut -d' ' -f1 | sort | uniq -c | xargs)" "$1"
}

by_format_and_kernel() {
	keeps '!format=overflow' "256 backward 768 fine 512 forward"
	keeps '!format="overflow %d\n"' "256 backward 768 fine 512 forward"
	keeps '!kernel=for' "256 backward 256 fine 256 overflow"
	keeps 'kernel=f*d format="%s says" format=fine' "512 fine 512 forward"
}

test_calls_are_chosen_by_format_and_kernel() {
	each_memory by_format_and_kernel
}

test_negated_terms_keep_the_rest() {
	keeps 'format=fine !first=68 !every=2' "350 fine"
	keeps 'format=fine !block.y=0' ""
	keeps 'format=fine !thread.y=1' "768 fine"
}

# ends_with WORDS: the last lines have just those.
ends_with() {
	[[ $(tail -n 21 out | head -n 20 | sort -u | xargs) == "$1" ]]
}

test_a_running_kernel_follows_each_change() {
	become_captured "${build[@]}" run=ticks:1 finish >out &
	wait_for ends_with "tick tock"
	gpuprintf filter $! '!format=tick'
	wait_for ends_with tock
	gpuprintf filter $! '!format=tock'
	wait_for ends_with tick
	gpuprintf filter $! '!kernel=other'
	wait_for ends_with "tick tock"
}

tap_main
