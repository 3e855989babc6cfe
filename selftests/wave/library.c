// SPDX-License-Identifier: MIT
/* The library's writer for CUDA, compiled for the simulator, with a stand-in for its ptx.h and door. */
#include <stdint.h>
#include <string.h>

#define WAVE_WIDTH 32
#include "wave/arch.h"
#include "wave/kernels.h"
#include "wave/library.h"

#define GPF_CUDA_DEVICE_PTX_H
#define STEP static __attribute__((noinline))
#define ON_STACK
#define SEALS 1

#define gpf_sum(mask, value) ((__u32)wave_meet(WAVE_SUM, __LINE__, mask, value, 0))
#define gpf_all(mask, vote) (gpf_ballot(mask, vote) == (mask))
#define gpf_same(mask, value) gpf_all(mask, gpf_shuffle(mask, value, gpf_first(mask)) == (value))
#define pick(condition, yes, no) ((condition) ? (yes) : (no))
#define add_if(condition, word, value) ((condition) ? gpf_add(word, value) : 0x5555555555555555ul)
#define commit_if(condition, address, tag) \
	((condition) ? gpf_host_store((__u64 *)(address), tag) : (void)0)

typedef __u64 gpf_word;
#define gpf_unbounded(address) ((const void *)(address))

static __u64 gpf_word_at(const void *bytes)
{
	__u64 word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

typedef uintptr_t stack_at;
static const __u64 junk[3];
#define spare_stack() ((stack_at)junk)
#define on_stack(address) ((stack_at)(address))
#define is_on_stack(address) (!gpf_is_global(address))
#define load_word(address) (*(const __u32 *)(address))
#define load_wide(address) (*(const __u64 *)(address))
#define stack_word load_word
#define stack_wide load_wide
#define stack_cell(at, is_float) ((is_float) ? narrowed(load_wide(at)) : load_word(at))

static void store_cell(__u64 address, __u64 value, __u32 is_wide)
{
	memcpy((void *)address, &value, is_wide ? 8 : 4);
}
#define store_if(condition, address, value) ((condition) ? store_cell(address, value, 1) : (void)0)
#define store_word_if(condition, address, value) \
	((condition) ? store_cell(address, value, 0) : (void)0)

#include "cuda/device/writer.c" /* NOLINT(bugprone-suspicious-include) */

/* The writers' state, and then the kernels' names. */
static struct gpf_writer *names[4];

void library_connect(struct gpf_writer *writer)
{
	names[0] = writer;
	memcpy(names + 1, wave_names, sizeof(wave_names));
}

int library_vprintf(const char *format, const void *block)
{
	static __typeof__(gpf_write) *const entries[] = { gpf_few, gpf_plain, gpf_filter,
							  gpf_numbers, gpf_write };
	struct outcome outcome =
		pass_to(names[0]->filter.active ? GPF_ENTRY_FILTER : GPF_ENTRY_FEW, format, block);

	kernel_printfs++;
	while (outcome.next)
		outcome = entries[outcome.next / 8 - 1](
			(const char *)outcome.text, (const void *)outcome.block,
			gpf_kernel_number(), 0, names + 1, names[0]);
	return (int)outcome.text;
}
