// SPDX-License-Identifier: MIT
/* LLVM's __cxa_demangle(), with the little that it needs of the rest of a C++ runtime. */
#include <cxa_demangle.cpp>

void std::terminate() noexcept
{
	std::abort();
}

/* Destructors name this, but nothing is ever deleted. */
void operator delete(void *, std::size_t) noexcept
{
	std::abort();
}
