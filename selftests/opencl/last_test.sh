#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf log --last tells kernels apart on a device that gives its launches no numbers.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

test_the_same_thread_of_two_kernels_shows_twice() {
	cat >two.cl <<-'END'
		void say(int step) { printf("step %d\n", step); }
		kernel void a(global int *p) { say(1); say(2); }
		kernel void b(global int *p) { say(3); say(4); }
	END
	GPUPRINTF_OUTPUT=json:run.json captured build=two.cl run=a finish run=b finish
	assert_eq "a: step 2 b: step 4" \
		"$(gpuprintf log run.json --last --json | jq -r '"\(.kernel): \(.message)"' | xargs)"
}

tap_main
