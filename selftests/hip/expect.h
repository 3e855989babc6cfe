/* SPDX-License-Identifier: MIT */
/* How the programs of this folder check HIP's answers, and show where they are. */
#ifndef GPF_SELFTESTS_HIP_EXPECT_H
#define GPF_SELFTESTS_HIP_EXPECT_H

#include <err.h>
#include <stdio.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))
#define CALL(call) EXPECT((call) == hipSuccess)

/* Past stdio, so that only a flush by the wait itself puts the kernel's lines first. */
static inline void mark(const char *text)
{
	dprintf(STDOUT_FILENO, "%s\n", text);
}

#endif
