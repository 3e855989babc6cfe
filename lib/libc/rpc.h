/* SPDX-License-Identifier: MIT */
/* What the files of the RPC server share. */
#ifndef GPF_LIBC_RPC_H
#define GPF_LIBC_RPC_H

#include <stdbool.h>

#include <gpuprintf_rpc.h>

#include "core/ring.h"
#include "format/format.h"

/* One lane's printf, put together as its parts arrive. It starts as zeroes. */
struct gpf_rpc_call {
	struct gpf_text format;
	struct gpf_text body; /* as in a record: a word for each argument, then the strings */
	uint32_t flags; /* GPF_SITE_* */
	unsigned int nargs;
	unsigned int unfetched; /* the arguments whose strings may be still to come */
	uint8_t types[GPF_MAX_ARGS];
	bool packed;
	bool failed; /* out of memory */
};

/* What a server's calls share. It starts as zeroes. */
struct gpf_rpc_formats {
	struct gpf_rpc_call last; /* as the last new format left it: a wave's lanes send the same */
	size_t sizes[2]; /* of its arguments, indexed by whether they are packed */
	struct gpf_format_cache compiled;
};

/* call.c. @data is what the client sent, but for what lies past GPF_RPC_KEEP bytes. */
#define GPF_RPC_KEEP (GPF_MAX_TEXT + 1)
/* Starts a call. Returns the bytes of arguments that it takes. */
size_t gpf_rpc_take_format(struct gpf_rpc_call *call, struct gpf_rpc_formats *formats,
			   const struct gpf_text *data, bool packed);
void gpf_rpc_take_args(struct gpf_rpc_call *call, const struct gpf_text *data);
/* The device's address of the next string to fetch, or 0 if there is none. */
uint64_t gpf_rpc_next_string(struct gpf_rpc_call *call);
/* Of the address last returned. */
void gpf_rpc_take_string(struct gpf_rpc_call *call, const struct gpf_text *data);
/* Replaces @text. Returns 0 or a negative errno. */
int gpf_rpc_format(const struct gpf_rpc_call *call, struct gpf_rpc_formats *formats,
		   struct gpf_text *text);
void gpf_rpc_call_free(struct gpf_rpc_call *call);

/* connect.c. As gpuprintf_rpc_connect(), given a client that has every port. */
int gpf_rpc_connect(const struct gpuprintf_rpc_module *module,
		    const struct gpuprintf_rpc_client *all, unsigned int lanes);

struct gpf_rpc_output {
	struct gpf_device_info info;
	struct gpf_producer *ring; /* made when first needed */
	bool tried;
	uint64_t time; /* of the request that is being answered */
	uint32_t sites[2]; /* stdout's and stderr's */
};

/*
 * output.c. Returns @text's length, or -1 if it was not all written. @format is the one that @text
 * was made from, or NULL.
 */
int64_t gpf_rpc_write(struct gpf_rpc_output *output, uint64_t stream, unsigned int port,
		      unsigned int lane, const struct gpf_text *text,
		      const struct gpf_text *format);
/* As fflush(). */
int gpf_rpc_flush(uint64_t stream);

#endif
