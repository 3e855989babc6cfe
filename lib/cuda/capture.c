// SPDX-License-Identifier: MIT
/* Makes the image to load in place of a program's: the cubin that each GPU would run, rebound. */
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/kernels.h>

#include "cuda/context.h"
#include "cuda/image/fatbin.h"
#include "cuda/image/rebind.h"

/* Kinds of GPU in one machine. */
#define MAX_ARCHS 8
#define CU_JIT_INPUT_FATBINARY 2
#define UNUSUAL_OPTION "it was loaded with a compiler option that gpuprintf does not know"

struct target {
	unsigned int arch;
	struct gpf_bytes own; /* what the cubin was unpacked, compiled or linked into */
	struct gpf_cubin cubin; /* with no sections if there is none */
};

struct job {
	const struct gpf_cuda_driver *cu;
	struct gpf_cuda_load *load;
	struct gpf_cuda_code *code;
	struct target targets[MAX_ARCHS];
	unsigned int count;
};

static void add_target(struct job *job, int device)
{
	unsigned int arch = gpf_cuda_arch(job->cu, device);

	for (unsigned int i = 0; i < job->count; i++)
		if (job->targets[i].arch == arch)
			return;
	if (job->count < MAX_ARCHS)
		job->targets[job->count++].arch = arch;
	else
		job->code->why_native = "this machine has too many kinds of GPU";
}

static void find_targets(struct job *job)
{
	int count = 0, device;

	if (job->load->everywhere)
		job->cu->DeviceGetCount(&count);
	else if (gpf_cuda_current(job->cu) && !job->cu->CtxGetDevice(&device))
		add_target(job, device);
	for (int i = 0; i < count; i++)
		if (!job->cu->DeviceGet(&device, i))
			add_target(job, device);
}

/* There is code that makes these @calls, but no cubin to be had of it. */
static void give_up(struct gpf_cuda_code *code, unsigned int calls, const char *why)
{
	code->survey.calls |= calls;
	code->survey.vague = true;
	code->why_native = why ?: code->why_native;
}

static void compile(struct job *job, struct target *target, const struct gpf_choice *choice)
{
	unsigned int calls = gpf_calls_mentioned(choice->code, job->load->wanted);
	struct gpf_compiled compiled = { 0 };
	gpf_scoped_bytes flags = { 0 };
	const char *why = UNUSUAL_OPTION;

	job->code->survey.other_version |= gpf_mentions_other_version(choice->code);
	/* With JIT disabled, the driver will refuse the PTX. */
	if (!calls || gpf_cuda_is_set("CUDA_DISABLE_PTX_JIT") ||
	    gpf_cuda_is_set("CUDA_DISABLE_JIT"))
		return;
	/* With no call to capture and no kernel to name, the driver may as well compile it. */
	if (calls == GPF_CALLS_RING && !memmem(choice->code.data, choice->code.size,
					       GPF_KERNELS_SYMBOL, strlen(GPF_KERNELS_SYMBOL))) {
		give_up(job->code, calls, NULL);
		return;
	}
	if (gpf_bytes_add(&flags, choice->options.data,
			  choice->options.size ? gpf_span_text_length(choice->options) : 0) &&
	    gpf_jit_flags(&flags, &job->load->options))
		why = gpf_compile(&compiled, choice->code, target->arch, flags.data);
	if (why)
		give_up(job->code, calls, why);
	target->own = compiled.cubin;
	gpf_bytes_free(&job->code->log);
	job->code->log = compiled.log;
}

static unsigned int calls_in_parts(const struct job *job, const void *const *parts,
				   unsigned int arch)
{
	unsigned int calls = 0;

	for (; *parts; parts++) {
		struct gpf_choice part =
			gpf_choose_code((struct gpf_span){ *parts, GPF_UNKNOWN_SIZE }, arch, false);

		calls |= gpf_calls_mentioned(part.code, job->load->wanted);
		job->code->survey.other_version |= gpf_mentions_other_version(part.code);
		job->code->survey.typed |= gpf_mentions_typed(part.code);
		gpf_bytes_free(&part.unpacked);
	}
	return calls;
}

/*
 * The linker needs a context, and the CUDA runtime loads such code before it has one. Returns a
 * GPU of @arch that is in use, or else the only one, which is about to be; or -1. Code that is
 * @typed was built for gpuprintf, which is worth a moment's context on a GPU that is not in use.
 */
static int device_to_link_on(const struct gpf_cuda_driver *cu, unsigned int arch, bool typed)
{
	int count = 0, spare = -1, device, active;
	unsigned int flags;

	cu->DeviceGetCount(&count);
	for (int i = count; i--;) {
		if (cu->DeviceGet(&device, i) || gpf_cuda_arch(cu, device) != arch ||
		    cu->DevicePrimaryCtxGetState(device, &flags, &active))
			continue;
		if (active)
			return device;
		spare = device;
	}
	return typed || count == 1 ? spare : -1;
}

static bool link_here(const struct gpf_cuda_driver *cu, struct gpf_bytes *to,
		      const void *const *parts)
{
	void *linker, *cubin;
	int error = 0;
	size_t size;
	bool ok;

	if (cu->LinkCreate_v2(0, NULL, NULL, &linker))
		return false;
	for (; !error && *parts; parts++) {
		struct gpf_span part = gpf_fatbin_of((struct gpf_span){ *parts, GPF_UNKNOWN_SIZE });

		error = cu->LinkAddData_v2(linker, CU_JIT_INPUT_FATBINARY, part.data, part.size, "",
					   0, NULL, NULL);
	}
	ok = !error && !cu->LinkComplete(linker, &cubin, &size) && gpf_bytes_add(to, cubin, size);
	cu->LinkDestroy(linker);
	return ok;
}

/* A program that was built with -rdc for an older GPU: the driver would link its parts' PTX. */
static void link_parts(struct job *job, struct target *target, const void *const *parts)
{
	unsigned int calls = calls_in_parts(job, parts, target->arch);
	const struct gpf_cuda_driver *cu = job->cu;
	int device, mode;
	void *context;

	if (!calls)
		return;
	device = device_to_link_on(cu, target->arch, job->code->survey.typed);
	if (device < 0 || cu->DevicePrimaryCtxRetain(&context, device)) {
		give_up(job->code, calls,
			"it has to be linked before any GPU is in use; build it for this one");
		return;
	}
	mode = gpf_cuda_enter(cu, context);
	if (!link_here(cu, &target->own, parts))
		give_up(job->code, calls, "the driver's linker refuses its parts");
	gpf_cuda_leave(cu, mode);
	cu->DevicePrimaryCtxRelease_v2(device);
}

static void find_cubin(struct job *job, struct target *target)
{
	struct gpf_span image = job->load->image;
	struct gpf_choice choice = gpf_choose_code(image, target->arch,
						   gpf_cuda_is_set("CUDA_FORCE_PTX_JIT") ||
							   gpf_cuda_is_set("CUDA_FORCE_JIT"));
	bool is_cubin = choice.code.data && !choice.is_ptx;

	if (is_cubin)
		target->own = choice.unpacked;
	else if (gpf_fatbin_parts(image))
		link_parts(job, target, gpf_fatbin_parts(image));
	else if (choice.code.data)
		compile(job, target, &choice);
	if (!is_cubin)
		gpf_bytes_free(&choice.unpacked);
	if (is_cubin || target->own.data)
		gpf_cubin_open(&target->cubin, is_cubin ? choice.code : gpf_span_of(target->own));
	job->load->unknown |=
		!target->cubin.count && (is_cubin || target->own.data || !choice.code.data);
}

static const char *make_image(struct job *job)
{
	struct gpf_cuda_code *code = job->code;
	/* A lone cubin is the same for every target. */
	unsigned int count = gpf_is_cubin(job->load->image) ? 1 : job->count;

	for (struct target *target = job->targets; target < job->targets + count; target++) {
		const char *why = target->cubin.count ? gpf_rebind(&target->cubin, &code->survey) :
							"it does not print on every GPU here";
		gpf_scoped_bytes cubin = { 0 };

		if (why)
			return why;
		if (count == 1) {
			code->image = gpf_cubin_write(&target->cubin);
			break;
		}
		cubin = gpf_cubin_write(&target->cubin);
		if (!cubin.data || !gpf_fatbin_add(&code->image, gpf_span_of(cubin), target->arch))
			return strerror(ENOMEM);
	}
	return code->image.data ? NULL : strerror(ENOMEM);
}

struct gpf_cuda_code *gpf_cuda_capture(const struct gpf_cuda_driver *cu, struct gpf_cuda_load *load)
{
	struct job job = { .cu = cu, .load = load, .code = calloc(1, sizeof(*job.code)) };
	struct gpf_cuda_code *code = job.code;

	if (!code)
		return NULL;
	find_targets(&job);
	for (struct target *target = job.targets; target < job.targets + job.count; target++) {
		find_cubin(&job, target);
		if (target->cubin.count &&
		    !gpf_survey_cubin(&code->survey, &target->cubin, load->wanted))
			give_up(code, 0, strerror(ENOMEM));
	}
	if (!code->why_native &&
	    (code->survey.calls & GPF_CALLS_NATIVE || code->survey.has_stand_in))
		code->why_native = make_image(&job);
	if (code->why_native)
		gpf_bytes_free(&code->image);
	for (struct target *target = job.targets; target < job.targets + job.count; target++) {
		gpf_cubin_close(&target->cubin);
		gpf_bytes_free(&target->own);
	}
	if (code->survey.other_version)
		gpf_device_refuse_version();
	if (code->survey.calls)
		return code;
	gpf_cuda_code_free(code);
	return NULL;
}

void gpf_cuda_code_free(struct gpf_cuda_code *code)
{
	if (!code)
		return;
	gpf_cuda_unlink(code);
	gpf_survey_free(&code->survey);
	gpf_bytes_free(&code->image);
	gpf_bytes_free(&code->log);
	free(code);
}
