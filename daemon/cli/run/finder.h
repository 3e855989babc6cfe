/* SPDX-License-Identifier: MIT */
#ifndef GPF_CLI_RUN_FINDER_H
#define GPF_CLI_RUN_FINDER_H

/* The path of the finder among the lasting links, in new memory; or NULL, having said why not. */
char *gpf_cuda_finder(void);

#endif
