// SPDX-License-Identifier: MIT
/* Ways to call printf. Each call that must keep its place is on a line that says "placed". */
#include <cstdio>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define EIGHT(x) x, x, x, x, x, x, x, x
#define SAY(...) printf(__VA_ARGS__)

__global__ void plain(int x, float y, const char *text)
{
	printf("no argument\n"); /* placed */
	printf("%d %f %s %p\n", x, y, text, nullptr); /* placed */
	::printf("%d\n", x); /* placed */
	std::printf("%d\n", x); /* placed */
	(printf)("%d\n", x); /* placed */
	SAY("%d\n", x); /* placed */
	printf("%d\n", EIGHT(EIGHT(x))); /* placed */
	printf("%d\n", EIGHT(EIGHT(EIGHT(x))));
	printf("%d\n", printf("inner\n")); /* placed */
	[=] { printf("%d\n", x); }(); /* placed */
}

struct text {
	const char *bytes;

	__device__ operator const char *()
	{
		return bytes;
	}
};

__device__ const char stored[] = "%d\n";

__global__ void formats(int x, const char *volatile *pointer, const char **list)
{
	char made[] = "%d\n";

	printf(made, x); /* placed */
	printf(&made[1], x); /* placed */
	printf(stored, x); /* placed */
	printf(*pointer, x); /* placed */
	printf(*list, x); /* placed */
	printf(x ? "%d\n" : "%x, at length\n", x); /* placed */
	printf(text{ *list }, x);
	printf(NULL); /* placed */
	printf(nullptr); /* placed */
}

struct fields {
	int narrow : 3;
	volatile unsigned long wide;
	char name[4];
	static const int undefined = 1;
	enum {
		unnamed
	};
	enum class scoped : char {
		first
	};
};

struct __attribute__((packed)) packed {
	char first;
	int odd;
};

struct wrapped {
	int value;

	operator int() const
	{
		return value;
	}
};

__global__ void arguments(fields *f, packed *p, __half half, __nv_bfloat16 brain, wrapped object)
{
	printf("%d %lu %s\n", f->narrow, f->wide, f->name); /* placed */
	printf("%d %d\n", fields::undefined, fields::unnamed); /* placed */
	printf("%d %d\n", fields::scoped::first, p->odd); /* placed */
	printf("%d %c %hd\n", true, 'c', (short)1); /* placed */
	printf("%p %p\n", &f->wide, arguments); /* placed */
	printf("%f %f\n", half, brain); /* placed */
	printf("%d\n", object);
	printf("%d %d\n", make_int2(1, 2));
	printf("%llx\n", (__int128)f->wide);
	printf("%ld\n", &fields::wide);
}

__host__ __device__ constexpr int checked(int x)
{
	return x >= 0 ? x : printf("negative\n"); /* placed */
}

template <class T> __global__ void generic(T x)
{
	static_assert(checked(1) == 1 && sizeof(printf("%d", x)) == sizeof(int), "");
	printf("%d\n", checked(x)); /* placed */
}
template __global__ void generic(int);
