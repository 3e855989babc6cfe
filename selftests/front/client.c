// SPDX-License-Identifier: MIT
/* Opens the driver as CUDA's runtime does. Each argument is a step; with none: open who launch. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "front/driver.h"

#define THREADS 8

static void *driver;
static pthread_barrier_t start;

static void *race(void *function)
{
	pthread_barrier_wait(&start);
	printf("launch %d\n", LAUNCH(function));
	return NULL;
}

static void launch_from_threads(void)
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, race, dlsym(driver, "cuLaunchKernel"));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Shows what a launch leaves of errno and dlerror(), after a failure to find @missing or none. */
static void launch_with_state(const char *missing)
{
	void *function = dlsym(driver, "cuLaunchKernel");
	int error;

	/* stdio may set errno when it first looks at stdout. */
	puts("state");
	if (*missing)
		(void)dlsym(RTLD_DEFAULT, missing);
	errno = EDOM;
	LAUNCH(function);
	error = errno;
	printf("%s, %s\n", strerror(error), dlerror() ?: "no error");
}

static void take_step(const char *step)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
	void *function;

	if (!strncmp(step, "open", 4)) {
		driver = dlopen(*value ? value : "libcuda.so.1", RTLD_NOW);
		if (!driver) {
			puts(dlerror());
			exit(EXIT_SUCCESS);
		}
	} else if (!strcmp(step, "close")) {
		dlclose(driver);
	} else if (!strcmp(step, "who")) {
		((void (*)(void))dlsym(driver, "cuFromTheFuture"))();
	} else if (!strncmp(step, "has=", 4)) {
		printf("has %d\n", dlsym(driver, value) != NULL);
	} else if (!strncmp(step, "launch", 6)) {
		printf("launch %d\n", LAUNCH(dlsym(driver, *value ? value : "cuLaunchKernel")));
	} else if (!strcmp(step, "lookup")) {
		((__typeof__(&cuGetProcAddress_v2))dlsym(driver, "cuGetProcAddress_v2"))(
			"cuLaunchKernel", &function, 12000, 0, NULL);
		printf("launch %d\n", LAUNCH(function));
	} else if (!strcmp(step, "threads")) {
		launch_from_threads();
	} else if (!strncmp(step, "state", 5)) {
		launch_with_state(value);
	} else if (!strncmp(step, "global", 6)) {
		puts(dlsym(RTLD_DEFAULT, value) ? "global" : "local");
	} else if (!strcmp(step, "maps")) {
		FILE *maps = fopen("/proc/self/maps", "re");

		for (int byte; (byte = getc(maps)) != EOF;)
			putchar(byte);
		fclose(maps);
	} else {
		abort();
	}
}

int main(int argc, char **argv)
{
	static const char *const usual[] = { "open", "who", "launch", NULL };

	for (const char *const *step = argc > 1 ? (void *)(argv + 1) : usual; *step; step++)
		take_step(*step);
	return 0;
}
