// SPDX-License-Identifier: MIT
/* Watches NVRTC and the two run-time linkers, and makes twins for what they produce. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"

#define MAX_OPTIONS 64

#define CU_JIT_MAX_REGISTERS 0
#define CU_JIT_INPUT_PTX 1
#define NVJITLINK_INPUT_PTX 2
/* From the wall time to the error log's size: outputs, whose buffers are the program's. */
#define CU_JIT_FIRST_OUTPUT 2
#define CU_JIT_LAST_OUTPUT 6

struct input {
	void *type;
	struct gpf_blob data;
};

/* What a link has been given. If its result prints, it is done again with our vprintf. */
struct link {
	void *handle;
	bool incomplete;
	unsigned int noptions;
	char *texts[MAX_OPTIONS]; /* nvJitLink's options */
	int options[MAX_OPTIONS]; /* the driver's */
	void *values[MAX_OPTIONS];
	size_t ninputs;
	struct input *inputs;
	struct link *next;
};

static struct link *links;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Calls @name, from the same library as @call's function. */
#define CALL(call, name, ...)                                                             \
	call_if_found(&(struct gpf_hooked){ .real = gpf_hook_sibling((call)->real, name), \
					    .args = { __VA_ARGS__ } })

static int call_if_found(const struct gpf_hooked *call)
{
	return call->real ? gpf_hook_forward(call) : -1;
}

static void *number(size_t value)
{
	return (void *)value;
}

/* Fetches an output by its pair of calls, as NVRTC and nvJitLink have them. */
static struct gpf_blob fetch(const struct gpf_hooked *call, void *handle, const char *get_size,
			     const char *get)
{
	struct gpf_blob blob = { 0 };

	if (!CALL(call, get_size, handle, &blob.size))
		blob.data = calloc(blob.size + 1, 1);
	if (blob.data && !CALL(call, get, handle, blob.data))
		return blob;
	free(blob.data);
	return (struct gpf_blob){ 0 };
}

/* The size of @cubin if it prints, else 0. */
static size_t printing_size(const void *cubin)
{
	size_t size = gpf_cubin_size(cubin, SIZE_MAX);

	return size && gpf_cubin_prints(cubin, size) ? size : 0;
}

static int nvrtc_get_cubin(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);
	size_t size = 0;

	/* A program compiled for a virtual architecture has none, and the buffer is left alone. */
	if (!error && !CALL(call, "nvrtcGetCUBINSize", call->args[0], &size) && size &&
	    (size = printing_size(call->args[1])))
		gpf_twin_keep(call->args[1], size,
			      fetch(call, call->args[0], "nvrtcGetPTXSize", "nvrtcGetPTX"));
	return error;
}

static struct link *new_link(void *handle, unsigned int noptions)
{
	struct link *link = noptions < MAX_OPTIONS ? calloc(1, sizeof(*link)) : NULL;

	if (!link)
		return NULL;
	link->handle = handle;
	pthread_mutex_lock(&lock);
	link->next = links;
	links = link;
	pthread_mutex_unlock(&lock);
	return link;
}

static struct link *find_link(void *handle, bool remove)
{
	struct link **at = &links, *link;

	pthread_mutex_lock(&lock);
	while ((link = *at) && link->handle != handle)
		at = &link->next;
	if (link && remove)
		*at = link->next;
	pthread_mutex_unlock(&lock);
	return link;
}

static void add_input(struct link *link, void *type, struct gpf_blob data)
{
	struct input *inputs =
		data.data ? reallocarray(link->inputs, link->ninputs + 1, sizeof(*inputs)) : NULL;

	if (!inputs) {
		link->incomplete = true;
		free(data.data);
		return;
	}
	link->inputs = inputs;
	inputs[link->ninputs++] = (struct input){ type, data };
}

/* Both linkers take the handle, the type, and then the data and size or a path. */
static int link_add(struct gpf_hooked *call)
{
	struct link *link = find_link(call->args[0], false);
	int error = gpf_hook_forward(call);

	if (!error && link)
		add_input(link, call->args[1],
			  call->hook->arg ? gpf_read_file(call->args[2]) :
					    gpf_blob_copy(call->args[2], (size_t)call->args[3]));
	return error;
}

static int link_destroy(struct gpf_hooked *call)
{
	void *handle = call->hook->arg && call->args[0] ? *(void **)call->args[0] : call->args[0];
	struct link *link = find_link(handle, true);

	for (unsigned int i = 0; link && i < link->noptions; i++)
		free(link->texts[i]);
	for (size_t i = 0; link && i < link->ninputs; i++)
		free(link->inputs[i].data.data);
	if (link)
		free(link->inputs);
	free(link);
	return gpf_hook_forward(call);
}

/* Gives @handle the link's inputs and our vprintf, through the function @add. */
static int replay(const struct gpf_hooked *call, const struct link *link, void *handle,
		  const char *add, int ptx_type)
{
	struct gpf_blob unit = gpf_ptx_unit();
	int error = !unit.data || link->incomplete;

	for (size_t i = 0; !error && i < link->ninputs; i++)
		error = CALL(call, add, handle, link->inputs[i].type, link->inputs[i].data.data,
			     number(link->inputs[i].data.size), "input");
	if (!error)
		error = CALL(call, add, handle, number((size_t)ptx_type), unit.data,
			     number(unit.size + 1), "gpuprintf");
	free(unit.data);
	return error;
}

/* Unbounded, our vprintf takes over 128 registers when it is compiled on its own. */
static unsigned int register_limit(const void *cubin)
{
	void *native = gpf_native_open(cubin, (void *[3]){ NULL });
	unsigned int limit = gpf_native_limit(native, NULL);

	gpf_native_close(native);
	return limit ? limit : 64;
}

static int driver_create(struct gpf_hooked *call)
{
	unsigned int count = (unsigned int)(uintptr_t)call->args[0];
	int error = gpf_hook_forward(call);
	struct link *link = error ? NULL : new_link(*(void **)call->args[3], count);
	const int *options = call->args[1];
	void **values = call->args[2];

	for (unsigned int i = 0; link && i < count; i++) {
		if (options[i] >= CU_JIT_FIRST_OUTPUT && options[i] <= CU_JIT_LAST_OUTPUT)
			continue;
		link->options[link->noptions] = options[i];
		link->values[link->noptions++] = values[i];
	}
	return error;
}

static int driver_complete(struct gpf_hooked *call)
{
	struct link *link = find_link(call->args[0], false);
	int error = gpf_hook_forward(call);
	void **cubin = call->args[1], *handle, *twin;
	size_t size = !error && link && cubin ? printing_size(*cubin) : 0, twin_size;
	unsigned int count;

	if (!size)
		return error;
	/* The program's own limit stands, if it gave one. */
	for (count = 0; count < link->noptions && link->options[count] != CU_JIT_MAX_REGISTERS;)
		count++;
	if (count == link->noptions) {
		link->options[count] = CU_JIT_MAX_REGISTERS;
		link->values[link->noptions++] = number(register_limit(*cubin));
	}
	if (CALL(call, "cuLinkCreate_v2", number(link->noptions), link->options, link->values,
		 &handle))
		return error;
	if (!replay(call, link, handle, "cuLinkAddData_v2", CU_JIT_INPUT_PTX) &&
	    !CALL(call, "cuLinkComplete", handle, &twin, &twin_size))
		gpf_twin_keep(*cubin, size, gpf_blob_copy(twin, twin_size));
	CALL(call, "cuLinkDestroy", handle);
	return 0;
}

static int jit_create(struct gpf_hooked *call)
{
	unsigned int count = (unsigned int)(uintptr_t)call->args[1];
	int error = gpf_hook_forward(call);
	struct link *link = error ? NULL : new_link(*(void **)call->args[0], count);
	const char **options = call->args[2];

	for (unsigned int i = 0; link && i < count; i++)
		link->incomplete |= !(link->texts[link->noptions++] = strdup(options[i]));
	return error;
}

static int jit_get_cubin(struct gpf_hooked *call)
{
	struct link *link = find_link(call->args[0], false);
	int error = gpf_hook_forward(call);
	size_t size = !error && link && !link->incomplete ? printing_size(call->args[1]) : 0;
	unsigned int count;
	void *handle;

	if (!size)
		return error;
	for (count = 0; count < link->noptions && !strstr(link->texts[count], "maxrregcount");)
		count++;
	if (count == link->noptions &&
	    asprintf(&link->texts[count], "-maxrregcount=%u", register_limit(call->args[1])) > 0)
		link->noptions++;
	if (CALL(call, "nvJitLinkCreate", &handle, number(link->noptions), link->texts))
		return error;
	if (!replay(call, link, handle, "nvJitLinkAddData", NVJITLINK_INPUT_PTX) &&
	    !CALL(call, "nvJitLinkComplete", handle))
		gpf_twin_keep(call->args[1], size,
			      fetch(call, handle, "nvJitLinkGetLinkedCubinSize",
				    "nvJitLinkGetLinkedCubin"));
	CALL(call, "nvJitLinkDestroy", &handle);
	return 0;
}

void gpf_compilers_start(void)
{
	static const struct gpf_hook nvrtc[] = { { "nvrtcGetCUBIN", nvrtc_get_cubin, 0 } };
	static const struct gpf_hook driver[] = {
		{ "cuLinkCreate", driver_create, 0 }, { "cuLinkAddData", link_add, 0 },
		{ "cuLinkAddFile", link_add, 1 },     { "cuLinkComplete", driver_complete, 0 },
		{ "cuLinkDestroy", link_destroy, 0 },
	};
	static const struct gpf_hook jit[] = {
		{ "nvJitLinkCreate", jit_create, 0 },
		{ "nvJitLinkAddData", link_add, 0 },
		{ "nvJitLinkAddFile", link_add, 1 },
		{ "nvJitLinkGetLinkedCubin", jit_get_cubin, 0 },
		{ "nvJitLinkDestroy", link_destroy, 1 },
	};
	static struct gpf_hook_set sets[] = {
		{ "libnvrtc.so", nvrtc, GPF_ARRAY_SIZE(nvrtc), NULL },
		{ GPF_CUDA_LIBRARY, driver, GPF_ARRAY_SIZE(driver), NULL },
		{ "libnvJitLink.so", jit, GPF_ARRAY_SIZE(jit), NULL },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(sets); i++)
		gpf_hook_install(&sets[i]);
}
