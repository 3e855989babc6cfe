/* SPDX-License-Identifier: MIT */
/* The back ends, as "gpuprintf run" and "gpuprintf doctor" see them. */
#ifndef GPF_CLI_RUN_BACKENDS_H
#define GPF_CLI_RUN_BACKENDS_H

struct gpf_cli_backend {
	/* Doctor's name for it. gpuprintf-probe has a gpf_probe_NAME(), unless there is a driver. */
	const char *name;
	/* Sets the variables that capture @command and its children. NULL if code must be rebuilt. */
	void (*capture)(const char *command);
	/* A kernel module to look for, in place of a probe. */
	const char *driver;
	/* What doctor advises if the probe fails, or if the driver is loaded. */
	const char *advice;
};

/* It ends with an entry that has no name. */
extern const struct gpf_cli_backend gpf_cli_backends[];

/* Has every back end capture @command, which is as execvp() takes it, and its children. */
void gpf_add_plugins(const char *command);

#endif
