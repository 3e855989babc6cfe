// SPDX-License-Identifier: MIT
/* Stands in for the driver's libnvidia-ptxjitcompiler.so.1. It says its flags, and runs ptxas. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

int nvPTXCompilerCreate(void **job, size_t size, const char *ptx)
{
	FILE *file = fopen("jit.ptx", "w");

	*job = NULL;
	if (!file)
		return 1;
	fwrite(ptx, size, 1, file);
	return fclose(file);
}

int nvPTXCompilerCompile(void *job, int count, char *const *flags)
{
	char *arguments[80] = { "ptxas", "jit.ptx", "-o", "jit.cubin" };
	posix_spawn_file_actions_t actions;
	int status = 1;
	pid_t child;

	fputs("compile", stdout);
	for (int i = 0; i < count; i++) {
		printf(" %s", flags[i]);
		arguments[4 + i] = flags[i];
	}
	puts("");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "jit.log",
					 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (!posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ))
		waitpid(child, &status, 0);
	posix_spawn_file_actions_destroy(&actions);
	return status;
}

static int size_of(const char *path, size_t *size)
{
	struct stat file = { 0 };
	int error = stat(path, &file);

	*size = (size_t)file.st_size;
	return error;
}

static int fetch(const char *path, char *to)
{
	int fd = open(path, O_RDONLY);
	size_t size;
	int error = fd < 0 || size_of(path, &size) || read(fd, to, size) != (ssize_t)size;

	if (fd >= 0)
		close(fd);
	return error;
}

int nvPTXCompilerGetCompiledProgramSize(void *job, size_t *size)
{
	return size_of("jit.cubin", size);
}

int nvPTXCompilerGetCompiledProgram(void *job, char *to)
{
	return fetch("jit.cubin", to);
}

int nvPTXCompilerGetInfoLogSize(void *job, size_t *size)
{
	return size_of("jit.log", size);
}

int nvPTXCompilerGetInfoLog(void *job, char *to)
{
	return fetch("jit.log", to);
}

int nvPTXCompilerDestroy(void **job)
{
	return 0;
}
