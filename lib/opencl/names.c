// SPDX-License-Identifier: MIT
/* The names of a target's kernels, where their calls can read them: see <gpuprintf/stamp.h>. */
#include <string.h>

#include "opencl/relay.h"

static bool publish(struct gpf_cl_target *target, size_t at, const char *name, size_t size)
{
	if (target->relay)
		return !gpf_cl_relay_set_name(target->relay, at, name, size);
	memcpy((char *)((struct gpf_writer *)target->state + 1) + at, name, size);
	return true;
}

uint32_t gpf_cl_name_find(struct gpf_cl_target *target, const char *name)
{
	char cut[GPF_MAX_KERNEL + 1] = "", *names = target->names;
	size_t size = strnlen(name, GPF_MAX_KERNEL) + 1, at = 8;

	memcpy(cut, name, size - 1);
	pthread_mutex_lock(&target->naming);
	while (at < GPF_NAMES_SIZE && names[at] && strcmp(names + at, cut) != 0)
		at += GPF_ALIGN8(strlen(names + at) + 1);
	if (size > GPF_NAMES_SIZE - at || (!names[at] && !publish(target, at, cut, size)))
		at = 0;
	else
		memcpy(names + at, cut, size);
	pthread_mutex_unlock(&target->naming);
	return (uint32_t)(at / 8);
}
