// SPDX-License-Identifier: MIT
/*
 * What "gpuprintf doctor --amdgpu" runs: the self-check on each AMD GPU, as far
 * as the journal. It is a program of its own so that only it needs libdrm.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <systemd/sd-id128.h>
#include <systemd/sd-journal.h>
#include <xf86drm.h>

#include "amdgpu/private.h"

#define JOURNAL_WAITS 40
#define JOURNAL_WAIT_US 250000

enum verdict {
	NOT_AMD,
	UNTESTED,
	PASSED,
	FAILED
};

static int find_in_journal(const char *message)
{
	char match[128];
	int found = 0;

	snprintf(match, sizeof(match), "MESSAGE=%s", message);
	/* Opened afresh each time: a user's first entry makes a new file. */
	for (int i = 0; !found && i < JOURNAL_WAITS; i++) {
		sd_journal *journal = NULL;

		usleep(JOURNAL_WAIT_US);
		found = sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY);
		if (!found)
			found = sd_journal_add_match(journal, match, 0);
		if (!found)
			found = sd_journal_next(journal);
		sd_journal_close(journal);
	}
	return found > 0 ? 0 : found ?: -ETIMEDOUT;
}

static int check_device(amdgpu_device_handle device, const char **step)
{
	char message[64], line[sizeof(message) + 1];
	sd_id128_t nonce;
	int err;

	*step = "pick a random line";
	err = sd_id128_randomize(&nonce);
	if (err)
		return err;
	snprintf(message, sizeof(message), "amdgpu self-check %s",
		 sd_id128_to_string(nonce, (char[SD_ID128_STRING_MAX]){ "" }));
	snprintf(line, sizeof(line), "%s\n", message);

	err = gpf_amdgpu_check(device, line, step);
	if (err)
		return err;
	*step = "find the GPU's line in the journal (is gpuprintfd running?)";
	return find_in_journal(message);
}

/* libdrm_amdgpu may crash on another driver's node. */
static bool is_amdgpu(int fd)
{
	drmVersionPtr version = drmGetVersion(fd);
	bool ours = version && !strcmp(version->name, "amdgpu");

	drmFreeVersion(version);
	return ours;
}

static enum verdict check_node(const char *path)
{
	const char *step = "open the device";
	int fd = open(path, O_RDWR | O_CLOEXEC), err;
	amdgpu_device_handle device;
	uint32_t major, minor;

	if (fd < 0) {
		printf("%s: cannot %s: %s\n", path, step, strerror(errno));
		return FAILED;
	}
	if (!is_amdgpu(fd)) {
		close(fd);
		return NOT_AMD;
	}
	err = amdgpu_device_initialize(fd, &major, &minor, &device);
	close(fd);
	if (!err) {
		err = check_device(device, &step);
		amdgpu_device_deinitialize(device);
	}

	if (err == GPF_AMDGPU_NO_QUEUE) {
		printf("%s: not tested: a ring can be mapped, but amdgpu has no kernel queue to write to it from (amdgpu.user_queue=0 gives it some)\n",
		       path);
		return UNTESTED;
	}
	if (!err)
		printf("%s: ok: a line that the GPU wrote is in the journal\n", path);
	else
		printf("%s: cannot %s: %s\n", path, step,
		       err == -ENODEV ? "gpuprintf.ko is not loaded, or refused" : strerror(-err));
	return err ? FAILED : PASSED;
}

int main(void)
{
	enum verdict worst = NOT_AMD;
	glob_t nodes = { 0 };

	/* The user's own settings must not send the line elsewhere. */
	setenv("GPUPRINTF_OUTPUT", "journal", true);
	setenv("GPUPRINTF_RING_SIZE", "64K", true);
	unsetenv("GPUPRINTF_MODE");

	glob("/dev/dri/renderD*", 0, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		enum verdict verdict = check_node(nodes.gl_pathv[i]);

		if (verdict > worst)
			worst = verdict;
	}
	globfree(&nodes);
	if (worst == NOT_AMD)
		puts("no AMD GPU: no render node in /dev/dri belongs to amdgpu");
	return worst == PASSED ? EXIT_SUCCESS : EXIT_FAILURE;
}
