/* SPDX-License-Identifier: MIT */
/*
 * What the library tells its local reader, over a SOCK_SEQPACKET pair. The two
 * are installed together, so this may change freely. Nothing is sent back.
 */
#ifndef GPF_CORE_LOCAL_PROTOCOL_H
#define GPF_CORE_LOCAL_PROTOCOL_H

#include <stdint.h>

#define GPF_LOCAL_PROGRAM "gpuprintf-read"
#define GPF_LOCAL_FD 3

enum gpf_local_op {
	/* First. flags are GPF_LOCAL_*, value is the pid, and name the command. */
	GPF_LOCAL_START,
	/* A descriptor for text, or for JSON; name is its path. */
	GPF_LOCAL_FILE,
	GPF_LOCAL_JSON,
	/* value is the slots. The module's reader descriptor; or the memfd, kick and wake. */
	GPF_LOCAL_RING,
	/*
	 * The program's stdout and stderr, as far as flags names them. The reader
	 * closes them when no ring is busy, so that it never holds a pipe open that
	 * the program has closed. They are lent again before anything more is written.
	 */
	GPF_LOCAL_LEND,
};

#define GPF_LOCAL_STDOUT (1u << 0)
#define GPF_LOCAL_STDERR (1u << 1)
#define GPF_LOCAL_LINES (1u << 2)
#define GPF_LOCAL_PREFIX (1u << 3)

struct gpf_local_message {
	uint32_t op;
	uint32_t flags;
	uint32_t value;
	char name[244];
};

#endif
