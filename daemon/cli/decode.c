// SPDX-License-Identifier: MIT
/* gpuprintf decode. The work is a private program's, so that no other command needs libelf. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static char *checked_number(const char *option, char *text)
{
	char *end;

	errno = 0;
	if (!strtoull(text, &end, 0) || !isdigit((unsigned char)*text) || *end || errno)
		gpf_usage_error("%s takes a number above 0, not \"%s\"", option, text);
	return text;
}

static int decode(int argc, char **argv)
{
	static const struct option options[] = {
		{ "binary", required_argument, NULL, 'b' },
		{ "stride", required_argument, NULL, 's' },
		{ "strings-address", required_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	char *binary = NULL, *stride = "0", *address = "0";
	gpf_scoped char *program = NULL;

	for (int option; (option = gpf_next_option(argc, argv, "b:h", options)) >= 0;) {
		if (option == 'b')
			binary = optarg;
		else if (option == 's')
			stride = checked_number("--stride", optarg);
		else
			address = checked_number("--strings-address", optarg);
	}
	if (!binary)
		gpf_usage_error("--binary must name the code object that filled the buffer");
	if (optind != argc - 1)
		gpf_usage_error("name one buffer");

	program = gpf_sprintf("%s/gpuprintf-decode", gpf_private_dir());
	execl(program, program, binary, argv[optind], stride, address, NULL);
	gpf_warn("cannot run %s: %s", program, strerror(errno));
	return EXIT_FAILURE;
}

const struct gpf_command gpf_decode_command = {
	.name = "decode",
	.summary = "Print a dump of an AMD or Intel printf buffer",
	.help = "--binary CODE_OBJECT [OPTION]... BUFFER\n"
		"\n"
		"Prints the calls in BUFFER, which may be - for standard input.\n"
		"\n"
		"  -b, --binary FILE              The AMD code object, zebin or patch-token binary\n"
		"      --stride BYTES             AMD: each work-item owns this much of the buffer\n"
		"      --strings-address ADDRESS  zebin: where .data.const.string was loaded\n",
	.run = decode,
};
