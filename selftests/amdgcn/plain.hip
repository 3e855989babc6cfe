// SPDX-License-Identifier: MIT
/* Usage: plain lengths|string_lengths|places|strings|assert. A program that knows nothing of gpuprintf. */
#include <cstdio>

#include <hip/hip_runtime.h>

#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <iostream>

#pragma clang diagnostic ignored "-Wformat"

constexpr int LANES = 32;

template <class T> struct sample {
	char format[40];
	T values[LANES];
	int lengths[LANES];
};

/* Each lane's text has a line to itself. */
template <class T> __global__ void measure(sample<T> *s, int star)
{
	T value = s->values[threadIdx.x];

	s->lengths[threadIdx.x] = star ? printf(s->format, star, threadIdx.x % 8 - 1, value) :
					 printf(s->format, value);
}

template <class T>
static void compare(std::initializer_list<const char *> formats, std::initializer_list<T> values)
{
	sample<T> *s;

	if (hipHostMalloc(&s, sizeof(*s)))
		exit(1);
	std::copy(values.begin(), values.end(), s->values);
	for (const char *format : formats) {
		int star = strchr(format, '*') ? -4 : 0;

		snprintf(s->format, sizeof(s->format), "%s\n", format);
		measure<<<1, values.size()>>>(s, star);
		if (hipDeviceSynchronize())
			exit(1);
		for (int i = 0; i < (int)values.size(); i++) {
			int length =
				star ? snprintf(NULL, 0, s->format, star, i % 8 - 1, s->values[i]) :
				       snprintf(NULL, 0, s->format, s->values[i]);

			if (s->lengths[i] != length)
				std::cerr << format << " of " << s->values[i] << " returned "
					  << s->lengths[i] << '\n';
		}
	}
}

__global__ void literal()
{
	printf("returned %d\n", printf("%d %s\n", 100, "text"));
}

static void lengths()
{
	literal<<<1, 1>>>();
	compare<int>(
		{ "%d", "%+i %%", "%5u", "%#x", "%#.0o", "% .3d", "%hhd", "%hu", "%*.*d", "[%3c]" },
		{ 0, 1, -1, 9, 10, 128, 65536, 99999, INT32_MAX, INT32_MIN });
	compare<long>({ "%ld", "%zu", "%#llX", "%lo", "%p" },
		      { 0, -1, 4096, 10000000000, INT64_MAX, INT64_MIN });
	compare<float>({ "%f", "%g" }, { 0.1f, -2.5f, 1e-45f, FLT_MAX });
	compare<double>({ "%f", "%.0f", "%+#.0F", "%e", "%.0E", "%g", "%.1g", "%#.3g", "%.17G",
			  "%a", "%.2a", "%*.*g" },
			{ 0,
			  -0.0,
			  0.5,
			  1.5,
			  9.5,
			  8.5,
			  0.1,
			  0.95,
			  9.9999995,
			  9.9999994,
			  99.5,
			  999999.5,
			  100000,
			  1e6,
			  0.0001,
			  0.000099999995,
			  0.00001,
			  1.25,
			  -123.456,
			  1e22,
			  1e23,
			  9.9999999e99,
			  9.9999999e-100,
			  DBL_MAX,
			  DBL_MIN,
			  5e-324,
			  INFINITY,
			  -NAN });
}

/* HIP's own printf takes strings only with a literal format. */
static void string_lengths()
{
	char *text;

	if (hipHostMalloc(&text, 32))
		exit(1);
	strcpy(text, "a text of some length");
	compare<const char *>({ "%s", "<%10s>", "%.2s", "%*.*s" },
			      { text, text + 3, text + 13, text + 21 });
}

struct logger {
	__device__ int printf(const char *, ...)
	{
		return 7;
	}
};

__global__ void places()
{
	printf("%d %u %u\n", __LINE__, (unsigned)blockIdx.x, (unsigned)threadIdx.y);
	if (logger().printf("its own\n") == 7)
		printf("no arguments\n");
}

__global__ void strings()
{
	printf("[%10s] [%.2s] %d %d\n", "ab", "a longer text", 11, 22);
}

__global__ void fails(int value)
{
	printf("before\n");
	assert(value == 1);
}

int main(int, char **argv)
{
	if (!strcmp(argv[1], "lengths"))
		lengths();
	if (!strcmp(argv[1], "string_lengths"))
		string_lengths();
	if (!strcmp(argv[1], "places"))
		places<<<2, dim3(1, 3)>>>();
	if (!strcmp(argv[1], "strings"))
		strings<<<1, 1>>>();
	if (!strcmp(argv[1], "assert"))
		fails<<<1, 1>>>(0);
	int status = hipDeviceSynchronize();

	return printf("host %d\n", status) != 7;
}
