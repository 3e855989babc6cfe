// SPDX-License-Identifier: MIT
/*
 * Usage: printer [-k] [-w] [-e EVERY] [-r RATE] [-n PROCESSES] TAG COUNT, or printer -c | -s
 * Prints line.h's lines with gpuprintf(), until COUNT or SIGTERM, and then
 * writes their number to descriptor 3.
 *
 *	-c, -s	print the input instead, a call for each byte or as one string
 *	-e	make the last of every so many lines an error
 *	-k	end by SIGKILL
 *	-w	wait for SIGTERM before ending
 *	-r	lines a second
 *	-n	print each line from a new process, that many at once
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "line.h"

static volatile sig_atomic_t stop;
static unsigned int errors_every;

static void on_term(int number)
{
	stop = number;
}

static void print(const char *tag, unsigned int number)
{
	if (errors_every && (number + 1) % errors_every == 0)
		gpuprintf_error("%s" LINE_AFTER_TAG, tag, number, LINE_CHECK(number));
	else
		gpuprintf("%s" LINE_AFTER_TAG, tag, number, LINE_CHECK(number));
}

static int copy_input(bool as_string)
{
	static char text[1 << 16];
	size_t length = fread(text, 1, sizeof(text) - 1, stdin);

	if (as_string)
		return gpuprintf("%s\n", text);
	for (size_t i = 0; i < length; i++)
		gpuprintf("%c", text[i]);
	return 0;
}

static unsigned int print_lines(const char *tag, unsigned int count, unsigned int rate)
{
	unsigned int i, burst = rate > 1000 ? rate / 1000 : 1;

	for (i = 0; i < count && !stop; i++) {
		print(tag, i);
		if (rate && i % burst == 0)
			usleep(1000000ull * burst / rate);
	}
	return i;
}

static void print_from_children(const char *tag, unsigned int count, unsigned int at_once)
{
	for (unsigned int i = 0; i < count + at_once; i++) {
		int status;

		if (i >= at_once && (wait(&status) < 0 || status))
			errx(1, "a child failed");
		if (i < count && !fork()) {
			print(tag, i);
			exit(0);
		}
	}
}

int main(int argc, char **argv)
{
	bool die = false, linger = false, report = fcntl(3, F_GETFD) >= 0;
	unsigned int rate = 0, processes = 0, count;
	int option;

	while ((option = getopt(argc, argv, "cskwe:r:n:")) != -1) {
		if (option == 'c' || option == 's')
			return copy_input(option == 's');
		die |= option == 'k';
		linger |= option == 'w';
		if (option == 'e')
			errors_every = strtoul(optarg, NULL, 10);
		if (option == 'r' || option == 'n')
			*(option == 'r' ? &rate : &processes) = strtoul(optarg, NULL, 10);
	}
	if (optind + 2 != argc)
		errx(2, "needs a tag and a count");

	signal(SIGTERM, on_term);
	count = strtoul(argv[optind + 1], NULL, 10);
	if (processes)
		print_from_children(argv[optind], count, processes);
	else
		count = print_lines(argv[optind], count, rate);
	if (report)
		dprintf(3, "%u\n", count);
	while (linger && !stop)
		usleep(20000);
	if (die)
		raise(SIGKILL);
	return 0;
}
