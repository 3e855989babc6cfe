// SPDX-License-Identifier: MIT
/* Kernels whose machine code is looked at. PRINT is gpuprintf or printf. None of HIP is needed. */
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD __builtin_amdgcn_workitem_id_x()

KERNEL numbers(const float *data)
{
	PRINT("thread %d has %f\n", THREAD, data[THREAD]);
}

KERNEL string(const float *data, const char *name)
{
	PRINT("thread %d of %s has %f\n", THREAD, name, data[THREAD]);
}

KERNEL several(const char *name, const char *format, int steps)
{
	int t = THREAD;

	PRINT("%d %d %f\n", steps, t, t * .5f);
	if (t % 3)
		PRINT("%d [%10s] %ld %.*s\n", t, "ab", -5l * t, 2, name);
	else
		PRINT("%d %s %d\n", t, t & 1 ? "odd" : "even", 11);
	for (int step = 0; step < t % steps; step++)
		PRINT("%s %d %d\n", name, t, step);
	PRINT(format, t);
}
