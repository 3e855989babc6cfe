// SPDX-License-Identifier: MIT
/* The hooks for every way to start a kernel. One that cannot print costs a lookup and a note. */
#include "cuda/hooks.h"
#include "cuda/markers.h"

/* The GPUs that one launch can span. */
#define MAX_DEVICES 64

/* The parts of CUlaunchConfig, CUDA_LAUNCH_PARAMS and the nodes' parameters that matter here. */
struct launch_config {
	unsigned int sizes[7];
	void *stream;
};

struct device_launch {
	void *function;
	unsigned int sizes[7];
	void *stream;
	void *parameters;
};

struct kernel_node {
	void *function;
	unsigned int sizes[7];
	void *parameters;
	void *extra;
	/* From CUDA 12 on, and only if function is NULL. */
	void *kernel;
	void *context;
};

struct any_node {
	int type; /* 0 for a kernel */
	int reserved[3];
	struct kernel_node kernel;
};

/* One kernel's or graph's part in a call. */
struct launch {
	void *current; /* the context */
	struct gpf_cuda_queue queue; /* only its stream, unless it can print */
	struct gpf_cuda_launch *notes; /* NULL for a function that the driver does not know */
	unsigned int calls;
	struct gpf_cuda_context *context; /* set if the device layer is following it */
};

/* Its lines come to @context, unless that is NULL. */
static void follow(struct launch *launch, struct gpf_cuda_context *context)
{
	launch->context = launch->queue.id ? context : NULL;
	gpf_cuda_settle_for(launch->queue.stream, launch->context);
	if (launch->context)
		gpf_device_begin(&context->device, launch->queue.id);
}

/* Returns the context that the launch is to be followed in, or NULL. */
static struct gpf_cuda_context *prepare(const struct gpf_cuda_driver *cu, struct launch *launch,
					struct gpf_cuda_handle *kernel)
{
	launch->current = gpf_cuda_current(cu);
	launch->notes = &kernel->launches;
	launch->calls = kernel->calls;
	if (gpf_acquire(&kernel->context) != launch->current) {
		gpf_release(&kernel->context, launch->current);
		gpf_cuda_clock_load_early(cu);
	}
	gpf_cuda_prime(cu, launch->current, launch->queue.stream, kernel->calls & GPF_CALLS_PRINTF);
	if (!kernel->calls)
		return NULL;
	/* An assert ends its context, which is noticed anyway. */
	if (kernel->calls == GPF_CALLS_ASSERT) {
		gpf_cuda_connect(cu, gpf_cuda_context_of(cu, launch->queue.stream), kernel);
		return NULL;
	}
	launch->queue = gpf_cuda_queue_of(cu, launch->current, launch->queue.stream);
	return gpf_cuda_connect(cu, launch->queue.context, kernel);
}

static void begin(struct launch *launch, void *function, void *stream)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct gpf_cuda_handle *kernel = cu ? gpf_cuda_identify(cu, function) : NULL;

	*launch = (struct launch){ .queue.stream = stream };
	follow(launch, kernel ? prepare(cu, launch, kernel) : NULL);
}

/* With CUDA_LAUNCH_BLOCKING=1 a launch is also a wait, and native printf flushes at its end. */
static int end(struct launch *launch, int error)
{
	bool blocks = gpf_backend_blocks(&gpf_cuda_backend);

	if (launch->context)
		gpf_device_mark(&launch->context->device, launch->queue.id, &launch->queue);
	if (launch->notes && (!error || blocks)) {
		gpf_cuda_note_launch(launch->notes, launch->current, launch->queue.stream);
		gpf_cuda_watch(launch->current);
	}
	if (!error && blocks) {
		gpf_backend_sync(&gpf_cuda_backend, false);
		gpf_cuda_note_wait(gpf_cuda_launch_count(), launch->current, launch->queue.stream);
	}
	return gpf_cuda_check(error);
}

static int launch_one(struct gpf_hooked *call, void *function, void *stream)
{
	struct launch launch;
	int error;

	begin(&launch, function, gpf_cuda_stream_of(call, stream));
	error = gpf_hook_forward(call);
	if (error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES && launch.calls & GPF_CALLS_RING)
		gpf_warn_once(
			"a launch has failed for want of registers, which printing adds to a kernel. If it fits without, give the kernel __launch_bounds__");
	return end(&launch, error);
}

/* The oldest of these calls take no stream. */
int gpf_cuda_on_launch(struct gpf_hooked *call)
{
	return launch_one(call, call->args[0],
			  call->hook->arg ? call->args[call->hook->arg] : NULL);
}

int gpf_cuda_on_launch_configured(struct gpf_hooked *call)
{
	const struct launch_config *config = call->args[0];

	return config ? launch_one(call, call->args[1], config->stream) : gpf_hook_forward(call);
}

int gpf_cuda_on_launch_many(struct gpf_hooked *call)
{
	const struct device_launch *list = call->args[0];
	size_t count = list ? gpf_clamp((unsigned int)(uintptr_t)call->args[1], 0, MAX_DEVICES) : 0;
	struct launch launches[MAX_DEVICES];
	int error;

	for (size_t i = 0; i < count; i++)
		begin(&launches[i], list[i].function, gpf_cuda_stream_of(call, list[i].stream));
	error = gpf_hook_forward(call);
	for (size_t i = 0; i < count; i++)
		end(&launches[i], error);
	return error;
}

static void share(struct gpf_device *device, void *launcher)
{
	if (device != launcher && gpf_acquire(&((struct gpf_cuda_context *)device)->prints))
		gpf_device_share(device);
}

/* Its kernels were readied as they were added, and may be in any context. */
int gpf_cuda_on_launch_graph(struct gpf_hooked *call)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct launch launch = { .queue.stream = gpf_cuda_stream_of(call, call->args[1]),
				 .notes = &gpf_cuda_graph_launches };

	if (!cu)
		return gpf_hook_forward(call);
	launch.current = gpf_cuda_current(cu);
	if (gpf_acquire(&gpf_cuda_any_prints))
		launch.queue = gpf_cuda_queue_of(cu, launch.current, launch.queue.stream);
	follow(&launch,
	       launch.queue.id ? gpf_cuda_context_get(cu, launch.queue.context, false) : NULL);
	if (launch.context)
		gpf_backend_visit(&gpf_cuda_backend, share, launch.context);
	return end(&launch, gpf_hook_forward(call));
}

/* Once the driver has taken the node, so that its parameters are known to be sound. */
static void prepare_node(const struct kernel_node *node)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *named = node->function ? NULL : node->context;
	struct gpf_cuda_handle *kernel;
	int mode = 0;

	if (!cu)
		return;
	/* The node's own context may be a green one, which stands for its primary. */
	if (named)
		mode = gpf_cuda_enter(cu, named);
	kernel = gpf_cuda_identify(cu, node->function ?: node->kernel);
	if (kernel && kernel->calls)
		gpf_cuda_connect(cu, gpf_cuda_context_of(cu, NULL), kernel);
	if (named)
		gpf_cuda_leave(cu, mode);
}

int gpf_cuda_on_kernel_node(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (!error)
		prepare_node(call->args[call->hook->arg]);
	return error;
}

static int set_node_at(struct gpf_hooked *call, int arg)
{
	const struct any_node *node = call->args[arg];
	int error = gpf_hook_forward(call);

	if (!error && !node->type)
		prepare_node(&node->kernel);
	return error;
}

int gpf_cuda_on_node(struct gpf_hooked *call)
{
	return set_node_at(call, call->hook->arg);
}

/* The second version has one more argument, so that a count stands where the first has the node. */
int gpf_cuda_on_add_node(struct gpf_hooked *call)
{
	return set_node_at(call, (uintptr_t)call->args[4] < 0x10000 ? 5 : 4);
}
