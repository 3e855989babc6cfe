// SPDX-License-Identifier: MIT
/* Other things that are named printf. Each "OURS" fails the build unless that one is called. */
#include <cstdarg>
#include <cstdio>

struct ours {
};
#define OURS(call) static_cast<ours>(call)

namespace reexport
{
using std::printf;
}

namespace wrapper
{
template <class... Args> __device__ ours printf(const char *format, Args... args)
{
	::printf(format, args...); /* placed */
	return {};
}
} // namespace wrapper

namespace nearby
{
struct matrix {
};

__device__ ours printf(const char *, const matrix &)
{
	return {};
}
} // namespace nearby

__device__ ours printf(int)
{
	return {};
}

__device__ ours printf(const char *, long, long)
{
	return {};
}

struct logger {
	__device__ ours printf(const char *, int)
	{
		return {};
	}
	void printf(const char *format, ...) __attribute__((format(printf, 2, 3)));
};

struct derived : logger {
	using logger::printf;
};

struct table {
	ours (*printf)(const char *, int);
};

[[gnu::format(printf, 1, 0)]] void say(const char *format, va_list args);

__global__ void named(int x, derived log, table *calls)
{
	ours (logger::*member)(const char *, int) = &logger::printf;

	reexport::printf("%d\n", x); /* placed */
	OURS(wrapper::printf("%d\n", x));
	OURS(printf("%m", nearby::matrix()));
	OURS(printf(x));
	OURS(printf("%ld %ld\n", 1L, 2L));
#ifndef __clang__
	OURS(printf("%ld %ld\n", x, x));
#endif
	OURS(log.printf("%d\n", x));
	OURS((log.*member)("%d\n", x));
	OURS(calls->printf("%d\n", x));
	{
		using wrapper::printf;
		OURS(printf("%d\n", x));
	}
	{
		using namespace wrapper;
		OURS(printf("%d\n", x));
	}
	{
		auto printf = [](int) { return ours(); };
		OURS(printf(x));
	}
}
