// SPDX-License-Identifier: MIT
/* What the library does when ROCr's door lets it in: see rocr/tool.c. */
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "takeover/takeover.h"

/* Is there HIP code in the program's own file? Only the name of a section shows that. */
static bool has_hip_code(int program)
{
	static const char section[] = ".hipFatBinSegment";
	ElfW(Ehdr) header;
	ElfW(Shdr) table;
	char names[4096];
	ssize_t size;

	if (pread(program, &header, sizeof(header), 0) != sizeof(header) ||
	    pread(program, &table, sizeof(table),
		  (off_t)(header.e_shoff + header.e_shstrndx * sizeof(table))) != sizeof(table))
		return false;
	size = pread(program, names, gpf_clamp(table.sh_size, 0, sizeof(names)),
		     (off_t)table.sh_offset);
	return size > 0 && memmem(names, (size_t)size, section, sizeof(section));
}

void gpf_rocr_started(void)
{
	gpf_keep_errno();
	int program;

	gpf_takeover_start();
	if (gpf_takeover_is_loaded(gpf_hip_takeover.library)) {
		/* For modules and hipRTC, whose kernels may call gpuprintf(). */
		gpuprintf_hip_init(NULL);
		return;
	}
	program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (has_hip_code(program))
		gpf_warn_once("%s has HIP's runtime linked in, or under another name than "
			      "libamdhip64; its kernels' printf stays native",
			      program_invocation_short_name);
	gpf_close(&program);
}
