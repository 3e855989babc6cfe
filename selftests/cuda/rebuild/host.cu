// SPDX-License-Identifier: MIT
/* Host code, which the device's compiler reads too. */
#include <cstdio>
#include <memory>
#include <string>

struct text {
	std::string bytes;

	operator const char *() const
	{
		return bytes.c_str();
	}
};

struct table {
	int (*printf)(const char *, ...);
};

template <int Print(const char *, ...)> void through()
{
	Print("template\n");
}

constexpr int (*constant)(const char *, ...) = &std::printf;

/* Types that the device does not have, and one that cannot be copied. */
void never_called(std::unique_ptr<int> owner)
{
	typedef int vector __attribute__((vector_size(16)));

	printf(text(), vector(), std::move(owner), [] {});
	printf(text().bytes.c_str(), vector(), (__int128)1);
}

int main()
{
	int (&reference)(const char *, ...) = printf;
	table calls = { printf };

	printf(text{ "%s\n" }, "converted");
	printf("%Lf %f\n", 0.5L, 0.25);
	reference("reference %d\n", calls.printf == constant);
	calls.printf("field %d\n", static_cast<int (*)(const char *, ...)>(printf)("cast\n"));
	through<printf>();
	return printf("%s\n", std::to_string(1).c_str()) != 2;
}
