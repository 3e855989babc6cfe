// SPDX-License-Identifier: MIT
/*
 * libgpuprintf-hsa.so, the door to HIP and to OpenMP on AMD's GPUs. Both start ROCr, which then
 * opens the tools in HSA_TOOLS_LIB. The rest is in libgpuprintf (see ../rocr.c), and that is loaded
 * only into a program that may be captured.
 */
#include "base/library.h"
#include "takeover/start.h"

/* How ROCr's tables of functions begin. They only ever grow at the end. */
struct core_table {
	uint32_t version[4];
	int (*init)(void);
};

struct api_table {
	uint32_t version[4];
	struct core_table *core;
};

bool OnLoad(struct api_table *table, uint64_t version, uint64_t failures, const char *const *names);

static __typeof__(&gpf_rocr_started) started;
static int (*next_init)(void);

/* ROCr opens its tools for its first user only, and HIP may be loaded after that. */
static int init(void)
{
	started();
	return next_init();
}

/* It never fails, since ROCr would pass that on to the other tools. */
bool OnLoad(struct api_table *table, uint64_t version, uint64_t failures, const char *const *names)
{
	gpf_keep_errno();

	(void)version;
	(void)failures;
	(void)names;
	started = gpf_door_entry(&started, "gpf_rocr_started", "HIP's and OpenMP's");
	if (!started)
		return true;
	started();
	/* An old ROCr calls a tool as often as it is listed. A restarted one has a fresh table. */
	if (!next_init || table->core->init == next_init) {
		next_init = table->core->init;
		table->core->init = init;
	}
	return true;
}
