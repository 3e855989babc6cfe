// SPDX-License-Identifier: MIT
/* Preloaded, it takes over libc's ways to start a program, as ncu does. None of them survives. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void refuse(void)
{
	dprintf(STDERR_FILENO, "the profiler was called\n");
	kill(getpid(), SIGKILL);
}

#define REFUSE(name) void refuse_##name(void) __asm__(#name) __attribute__((alias("refuse")));

REFUSE(posix_spawn)
REFUSE(posix_spawnp)
REFUSE(posix_spawnattr_init)
REFUSE(posix_spawn_file_actions_init)
REFUSE(execv)
REFUSE(execve)
REFUSE(fork)
REFUSE(vfork)
REFUSE(clone)
