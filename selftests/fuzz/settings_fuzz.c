// SPDX-License-Identifier: MIT
/* gpuprintfd.conf: whatever was read, the settings that result read back the same, with no fault. */
#include <stdlib.h>
#include <string.h>

#include "gpuprintfd/config.h"

static int parse(struct gpfd_config *config, const void *text, size_t size)
{
	static FILE *errors;
	FILE *file = fmemopen((void *)text, size, "r");
	int faults;

	if (!errors)
		errors = fopen("/dev/null", "we");
	gpfd_config_defaults(config);
	faults = gpfd_config_parse(config, file, "fuzz", errors);
	fclose(file);
	return faults;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpfd_config config, again;
	char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	parse(&config, data, size);
	gpfd_config_print(&config, out);
	fclose(out);
	if (parse(&again, text, strlen(text)) || memcmp(&config, &again, sizeof(config)) != 0)
		abort();
	return 0;
}
