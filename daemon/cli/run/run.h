/* SPDX-License-Identifier: MIT */
#ifndef GPF_CLI_RUN_RUN_H
#define GPF_CLI_RUN_RUN_H

#include <stdbool.h>

/* As a shell and env(1) have them. */
#define GPF_EXIT_RUN_FAILED 125
#define GPF_EXIT_CANNOT_EXECUTE 126
#define GPF_EXIT_NOT_FOUND 127

#define GPF_CUDA_PLUGIN "libgpuprintf-cuda.so"
#define GPF_OPENCL_PLUGIN "libgpuprintf-opencl.so"

/* environment.c */
void gpf_set_variable(const char *name, const char *value);
/* Makes the paths in GPUPRINTF_OUTPUT absolute. Returns false having said why not. */
bool gpf_anchor_outputs(void);
void gpf_add_plugins(void);

/* journal.c */
/* Call before the program starts. */
void gpf_journal_watch(void);
/* Call once it has ended, until the answer is no. */
bool gpf_journal_is_pending(void);

/* supervise.c */
/* Runs the program and waits for its output. Returns its exit status, or dies as it did. */
int gpf_supervise(char **argv);

/* witness.c */
/* Call with every signal blocked. @argv is the end of main()'s. */
void gpf_witness_start(char **argv);
/* Was this signal, which we have just taken, sent to our whole process group? */
bool gpf_witness_saw(int signal);
void gpf_witness_stop(void);

#endif
