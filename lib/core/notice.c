// SPDX-License-Identifier: MIT
/* One entry in journald's native protocol, which needs no libsystemd: see notice.h. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/escape.h"
#include "base/fd.h"
#include "core/notice.h"
#include "reader/output.h"

bool gpf_notice(const char *format, ...)
{
	static const struct sockaddr_un journald = { AF_UNIX, "/run/systemd/journal/socket" };
	static const char fields[] = "PRIORITY=4\nSYSLOG_IDENTIFIER=gpuprintf\nMESSAGE=";
	char text[256], entry[sizeof(fields) + GPF_ESCAPE_FACTOR * sizeof(text)], *end;
	int length = snprintf(text, sizeof(text), "%s[%d]: ", gpf_client->command, gpf_client->pid);
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	va_list args;
	bool sent;

	va_start(args, format);
	vsnprintf(text + length, sizeof(text) - (size_t)length, format, args);
	va_end(args);
	end = gpf_escape(stpcpy(entry, fields), text, strlen(text));
	*end++ = '\n';
	sent = sendto(fd, entry, (size_t)(end - entry), MSG_DONTWAIT | MSG_NOSIGNAL,
		      (const struct sockaddr *)&journald, sizeof(journald)) > 0;
	gpf_close(&fd);
	return sent;
}
