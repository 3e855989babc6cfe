// SPDX-License-Identifier: MIT
/* For output_bench.sh. It prints what lines() in cuda.cu does. */
kernel void lines(global int *ints)
{
	int id = get_global_id(0);

	printf("thread %d step %d value %f\n", id, 0, id * 0.5f);
}
