// SPDX-License-Identifier: MIT
/* For json_test.sh: turns each record on stdin, a header and then text, into a JSON line. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"

int main(void)
{
	struct {
		uint64_t number;
		uint32_t xyz[3];
		uint32_t length;
	} header;

	while (fread(&header, sizeof(header), 1, stdin)) {
		/* Both are new and no larger than need be, so that ASan sees any overrun. */
		struct gpf_text out = { 0 };
		char *text = malloc(header.length);
		struct gpf_json json = gpf_json_begin(&out);

		gpf_json_string(&json, "text", text, fread(text, 1, header.length, stdin));
		gpf_json_open(&json, "inner");
		gpf_json_known(&json, "known", (int64_t)header.number);
		gpf_json_close(&json);
		gpf_json_number(&json, "number", header.number);
		gpf_json_triple(&json, "xyz", header.xyz);
		if (!gpf_json_end(&json))
			printf("%.*s\n", (int)out.length, out.data);
		free(out.data);
		free(text);
	}
	return 0;
}
