/* SPDX-License-Identifier: MIT */
/* gpuprintf status --totals: gpuprintfd's counters for each user. */
#ifndef GPF_CLI_STATUS_TOTALS_H
#define GPF_CLI_STATUS_TOTALS_H

enum gpf_totals_form {
	GPF_TOTALS_TEXT,
	GPF_TOTALS_JSON,
	GPF_TOTALS_PROMETHEUS,
};

/* Returns the command's exit status. */
int gpf_print_totals(enum gpf_totals_form form);

#endif
