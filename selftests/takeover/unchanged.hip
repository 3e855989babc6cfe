// SPDX-License-Identifier: MIT
/* A HIP program that knows nothing of gpuprintf. Each argument is a step. */
#include <assert.h>
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CASES 12

/* Each adds what printf returned to *sum. */
__global__ void one_case(int which, int *sum)
{
	int n = 0;

	/* clang-format off */
	switch (which) {
	case 0: n = printf("plain\n"); break;
	case 1: n = printf("%d %u %#llx %c|%5.2f %g|%*d 100%%\n", -1, 2u, 255ull, 'c', 2.5, 1e100, 4, 7); break;
	case 2: n = printf("%s%s|%.*s|%s", "one", "", 9, "two", "three\n"); break;
	case 3: n = printf(""); break;
	case 4: n = printf("no newline, "); break;
	case 5: n = printf("two\nlines %d\n", 2); break;
	case 6: n = printf("too few %d and %d\n", 1); break;
	case 7: n = printf("\n"); break;
	case 8: n = printf("huge %*d\n", 200000, 5); break;
	case 9: n = printf("ends in 100%\n"); break;
	case 10: n = printf("%s", " and \xff\xfe are no text\n"); break;
	case 11: n = printf("the %d end\n", 1) + printf("of %s\n", "it"); break;
	}
	/* clang-format on */
	*sum += n;
}

__global__ void lines(int count)
{
	for (int i = 0; i < count; i++)
		printf("kernel %d %d %s end\n", (int)threadIdx.x, i, "text");
}

__global__ void unfinished(void)
{
	printf("cut short at %d and %d\n", 1);
}

__global__ void asserts(int zero)
{
	printf("before\n");
	assert(zero == 1);
}

__global__ void hangs(volatile int *flag)
{
	printf("first %d\n", 1);
	printf("second %d\n", 2);
	while (!*flag)
		__builtin_amdgcn_s_sleep(100);
}

__global__ void silent(void)
{
}

static void wait(void)
{
	if (hipDeviceSynchronize() != hipSuccess)
		exit(3);
}

static void step(const char *name, int *shared)
{
	if (!strcmp(name, "cases") || !strcmp(name, "turns")) {
		for (int i = 0; i < CASES; i++) {
			one_case<<<1, 1>>>(i, shared);
			if (*name == 't') {
				wait();
				printf("<%d returned %d>", i, *shared);
			}
		}
	} else if (!strncmp(name, "lines=", 6)) {
		lines<<<1, 64>>>(atoi(name + 6));
	} else if (!strcmp(name, "line")) {
		lines<<<1, 1>>>(1);
	} else if (!strcmp(name, "unfinished")) {
		unfinished<<<1, 1>>>();
	} else if (!strcmp(name, "assert")) {
		asserts<<<1, 2>>>(0);
	} else if (!strcmp(name, "hang")) {
		hangs<<<1, 1>>>(shared);
	} else if (!strcmp(name, "silent")) {
		silent<<<1, 1>>>();
	} else if (!strcmp(name, "wait")) {
		wait();
	} else if (!strcmp(name, "lock")) {
		flockfile(stdout);
	} else if (!strcmp(name, "unlock")) {
		funlockfile(stdout);
	} else if (!strcmp(name, "nap")) {
		usleep(300000);
	} else if (!strncmp(name, "size=", 5)) {
		struct stat file = {};

		stat(name + 5, &file);
		printf("%ld\n", (long)file.st_size);
	} else if (!strcmp(name, "pause")) {
		fprintf(stderr, "%d\n", getpid());
		pause();
	} else {
		printf("%s\n", name);
	}
}

int main(int argc, char **argv)
{
	int *shared;

	if (hipHostMalloc(&shared, sizeof(*shared)) != hipSuccess)
		return 2;
	*shared = 0;
	for (int i = 1; i < argc; i++)
		step(argv[i], shared);
	return 0;
}
