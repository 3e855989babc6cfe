/* SPDX-License-Identifier: MIT */
/* The settings: see gpuprintfd.conf(5). */
#ifndef GPFD_CONFIG_H
#define GPFD_CONFIG_H

#include <stdint.h>
#include <stdio.h>

#define GPFD_CONFIG_PATH "/etc/gpuprintf/gpuprintfd.conf"

/* Each setting exists for one user, and for the machine. */
struct gpfd_limits {
	uint64_t journal_budget;
	uint64_t journal_rate;
	uint64_t rings;
	uint64_t ring_bytes;
	uint64_t connections;
};

struct gpfd_config {
	struct gpfd_limits user;
	struct gpfd_limits machine;
	uint64_t lines_per_entry;
};

void gpfd_config_defaults(struct gpfd_config *config);
/* These return the number of faults. Each is reported on @errors, and its line ignored. */
int gpfd_config_parse(struct gpfd_config *config, FILE *file, const char *name, FILE *errors);
/* Reads @path and its drop-ins, or with NULL the system's. */
int gpfd_config_load(struct gpfd_config *config, const char *path);
void gpfd_config_print(const struct gpfd_config *config, FILE *out);

#endif
