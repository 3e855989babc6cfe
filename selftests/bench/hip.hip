// SPDX-License-Identifier: MIT
/* Usage: hip LAUNCHES. Each kernel prints one shape of line with PRINT. */
#include <hip/hip_runtime.h>

#define WORDS "thirty letters to be repeated "
#define SHAPE(name, ...)                             \
	extern "C" __global__ void name(int steps)   \
	{                                            \
		int b = blockIdx.x, t = threadIdx.x; \
                                                     \
		for (int i = 0; i < steps; i++) {    \
			__VA_ARGS__;                 \
		}                                    \
	}

SHAPE(text, PRINT("reached the epilogue\n"))
SHAPE(numbers, PRINT("block %d thread %d has %f\n", b, t, i * .5f))
SHAPE(strings, PRINT("%s: thread %d is %s\n", "relax_rows", t, (t + i) % 2 ? "odd" : "even"))
SHAPE(long_string, PRINT("%s\n", &(WORDS WORDS WORDS WORDS)[t % 8]))
SHAPE(one_lane, if (!t) PRINT("block %d step %d\n", b, i))
SHAPE(divergent, if ((t + i) % 3) PRINT("thread %d skips %d\n", t, i);
      else PRINT("%d takes %s\n", t, "it"))

int main(int, char **argv)
{
	for (auto kernel : { text, numbers, strings, long_string, one_lane, divergent }) {
		for (int launch = 0; launch < atoi(argv[1]); launch++) {
			/* Any more, and HIP's buffered printf would lose lines. */
			kernel<<<16, 64>>>(4);
			if (hipDeviceSynchronize())
				return 1;
		}
	}
	return 0;
}
