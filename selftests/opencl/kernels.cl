// SPDX-License-Identifier: MIT

kernel void hello(global int *ints)
{
	printf("hello %d\n", ++ints[0]);
}

kernel void silent(global int *ints)
{
	if (ints[0] < 0)
		printf("never\n");
}

kernel void count(global int *ints)
{
	int id = get_global_id(0);

	printf("item %d of %d value %f\n", id, (int)get_global_size(0), id * 0.5f);
}

/* Leaves how many calls succeeded and how many failed. */
kernel void tally(global int *ints)
{
	atomic_dec(&ints[-printf("call %d\n", (int)get_global_id(0))]);
}

/* Neighbours take different branches, and records differ in size. */
kernel void diverge(global int *ints)
{
	int id = get_global_id(0);

	for (int step = 0; step < 1 + id % 3; step++) {
		if (id % 2)
			printf("%d %d %s\n", id, step,
			       id % 4 == 1 ? "short" : "a rather longer string");
		else
			printf("%d %d %v16ld %v3hhu\n", id, step, (long16)(id),
			       (uchar3)(1, 2, step));
	}
}

kernel void pieces(global int *ints)
{
	printf("%d:", (int)get_global_id(0));
	barrier(CLK_LOCAL_MEM_FENCE);
	printf("%d\n", (int)get_global_id(0));
}

/* Bounded, for the sake of a GPU: about a minute either way. */
#ifdef __x86_64__
#define HANG 200000000000
#else
#define HANG 300000000
#endif
kernel void hang(volatile global int *ints)
{
	printf("about to hang\n");
	for (long i = 0; i < HANG && !ints[15]; i++)
		continue;
}

kernel void crash(volatile global int *ints)
{
	printf("about to crash\n");
	ints[1L << 50] = 1;
}
