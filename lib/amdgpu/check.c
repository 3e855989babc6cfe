// SPDX-License-Identifier: MIT
/*
 * The self-check. It needs no shader, and so no compiler: the command processor
 * writes a record with PM4 packets, as the kernel's own ring test writes a word.
 */
#include <errno.h>
#include <string.h>

#include <amdgpu_drm.h>

#include "amdgpu/private.h"
#include "base/util.h"

#define PM4(opcode, count) (3u << 30 | (count) << 16 | (opcode) << 8)
#define PM4_WRITE_DATA PM4(0x37u, 3u)
#define PM4_PAD PM4(0x10u, 0x3fffu)
#define WRITE_TO_MEMORY (5u << 8)
#define WRITE_CONFIRMED (1u << 20) /* so each write lands before the next starts */

#define COMMAND_BYTES 4096u
#define COMMAND_ALIGNMENT 8u /* words */
#define FENCE_TIMEOUT_NS 5000000000ull

/* A call with no arguments: one slot. */
struct check_record {
	struct gpf_record header;
	struct gpf_site site;
	char format[GPF_SLOT_SIZE - sizeof(struct gpf_record) - sizeof(struct gpf_site)];
};

struct check {
	struct gpf_amdgpu *gpu;
	struct check_record record;
	struct gpf_amdgpu_buffer commands;
	uint32_t words;
	uint32_t ip_type, queue;
	amdgpu_context_handle context;
	amdgpu_bo_list_handle list;
};

static void add_word(struct check *check, uint32_t word)
{
	((uint32_t *)check->commands.cpu)[check->words++] = word;
}

static void add_write(struct check *check, uint64_t offset, uint32_t value)
{
	uint64_t address = check->gpu->public.ring_address + offset;

	add_word(check, PM4_WRITE_DATA);
	add_word(check, WRITE_TO_MEMORY | WRITE_CONFIRMED);
	add_word(check, (uint32_t)address);
	add_word(check, (uint32_t)(address >> 32));
	add_word(check, value);
}

static uint64_t data_offset(const struct check *check)
{
	return GPF_DATA_OFFSET(gpf_ring_map(check->gpu->device.ring)->info.slots);
}

static void build_commands(struct check *check)
{
	uint32_t word;

	for (size_t at = 0; at < sizeof(check->record); at += sizeof(word)) {
		memcpy(&word, (char *)&check->record + at, sizeof(word));
		add_write(check, data_offset(check) + at, word);
	}
	/* At position 0 the commit word's upper half is zero already, so it cannot tear. */
	add_write(check, GPF_TAGS_OFFSET, GPF_TAG(0, 1));
	while (check->words % COMMAND_ALIGNMENT)
		add_word(check, PM4_PAD);
}

/* The kernel may have no compute queues, or none at all, as on GC 12.1. Either kind runs PM4. */
static int find_queue(struct check *check)
{
	static const uint32_t types[] = { AMDGPU_HW_IP_COMPUTE, AMDGPU_HW_IP_GFX };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(types); i++) {
		struct drm_amdgpu_info_hw_ip info = { 0 };
		int err = amdgpu_query_hw_ip_info(check->gpu->handle, types[i], 0, &info);

		if (err)
			return err;
		if (info.available_rings) {
			check->ip_type = types[i];
			check->queue = (uint32_t)__builtin_ctz(info.available_rings);
			return 0;
		}
	}
	return GPF_AMDGPU_NO_QUEUE;
}

static int submit_and_wait(struct check *check, const char **step)
{
	struct amdgpu_cs_ib_info buffer = { .ib_mc_address = check->commands.address,
					    .size = check->words };
	struct amdgpu_cs_request request = { .ip_type = check->ip_type,
					     .ring = check->queue,
					     .resources = check->list,
					     .number_of_ibs = 1,
					     .ibs = &buffer };
	struct amdgpu_cs_fence fence = { .context = check->context,
					 .ip_type = check->ip_type,
					 .ring = check->queue };
	uint32_t done;
	int err;

	*step = "submit to the queue";
	err = amdgpu_cs_submit(check->context, 0, &request, 1);
	if (err)
		return err;
	*step = "wait for the queue";
	fence.fence = request.seq_no;
	err = amdgpu_cs_query_fence_status(&fence, FENCE_TIMEOUT_NS, 0, &done);
	return err || done ? err : -ETIMEDOUT;
}

static bool has_arrived(const struct check *check)
{
	const char *ring = (const char *)gpf_ring_map(check->gpu->device.ring);

	return *(const __u64 *)(ring + GPF_TAGS_OFFSET) == GPF_TAG(0, 1) &&
	       !memcmp(ring + data_offset(check), (const char *)&check->record, GPF_SLOT_SIZE);
}

static int run(struct check *check, const char **step)
{
	const struct gpuprintf_amdgpu *ring = &check->gpu->public;
	amdgpu_device_handle device = check->gpu->handle;
	amdgpu_bo_handle buffers[] = { ring->ring_bo, ring->writer_bo, NULL };
	amdgpu_bo_list_handle list;
	int err;

	*step = "ask for the driver's queues";
	err = find_queue(check);
	if (err)
		return err;
	*step = "prepare a submission";
	err = gpf_amdgpu_buffer_alloc(&check->commands, device, COMMAND_BYTES,
				      AMDGPU_GEM_DOMAIN_GTT, AMDGPU_VM_PAGE_EXECUTABLE);
	if (err)
		return err;
	buffers[2] = check->commands.bo;
	/* A failure leaves a freed pointer in the result. */
	err = amdgpu_bo_list_create(device, 3, buffers, NULL, &list);
	if (err)
		return err;
	check->list = list;
	err = amdgpu_cs_ctx_create(device, &check->context);
	if (err)
		return err;
	build_commands(check);

	gpuprintf_amdgpu_begin(ring);
	err = submit_and_wait(check, step);
	gpuprintf_amdgpu_end(ring);
	if (err)
		return err;
	*step = "see the GPU's record from the CPU";
	return has_arrived(check) ? 0 : -EIO;
}

int gpf_amdgpu_check(amdgpu_device_handle device, const char *text, const char **step)
{
	struct check check = {
		.record.header = { .type = GPF_RECORD_CALL,
				   .size = sizeof(struct gpf_record),
				   .site = GPF_SITE_INLINE,
				   .lanes = 1 },
		.record.site = { .format_length = strlen(text), .level = GPF_LEVEL_INFO },
	};
	const struct gpuprintf_amdgpu *ring;
	int err;

	*step = "map a ring for the GPU";
	if (check.record.site.format_length > sizeof(check.record.format))
		return -EINVAL;
	memcpy(check.record.format, text, check.record.site.format_length);
	err = gpuprintf_amdgpu_open(device, &ring);
	if (err)
		return err;
	check.gpu = gpf_amdgpu_of(ring);

	err = run(&check, step);
	/* Even after a timeout: the kernel keeps a submission's buffers until it ends. */
	if (check.context)
		amdgpu_cs_ctx_free(check.context);
	if (check.list)
		amdgpu_bo_list_destroy(check.list);
	gpf_amdgpu_buffer_free(&check.commands);
	gpuprintf_amdgpu_close(ring);
	return err;
}
