// SPDX-License-Identifier: MIT
/* Turns a kernel's symbol into the name that its lines and notices show. */
#include <stdlib.h>
#include <string.h>

#include "device/device.h"

#define ELLIPSIS "..."

/* From the C++ runtime, of which this one function is linked in. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

char *gpf_demangle(const char *name, size_t limit)
{
	/* Any other name might pass for that of a type: "f" for float. */
	const char *mangled = strncmp(name, "__nv_static_", 12) ? name : strstr(name, "__Z");
	char *text = NULL;

	/* With -rdc, a static kernel's name has a prefix that tells its file from others. */
	mangled += mangled && mangled != name;
	if (mangled && !strncmp(mangled, "_Z", 2))
		text = __cxa_demangle(mangled, NULL, NULL, NULL);
	text = text ?: strdup(name);
	if (text && strlen(text) > limit)
		memcpy(text + limit - strlen(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
	return text;
}
