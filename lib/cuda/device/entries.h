/* SPDX-License-Identifier: MIT */
/*
 * The writer's entries, which image/door.c calls. Each deals with the call, or else names
 * another, having done nothing. They are separate functions so that each has all the registers
 * and all the stack.
 */
#ifndef GPF_CUDA_DEVICE_ENTRIES_H
#define GPF_CUDA_DEVICE_ENTRIES_H

enum gpf_entry {
	GPF_ENTRY_FEW, /* a whole warp's typed call of a few narrow numbers */
	GPF_ENTRY_PLAIN, /* a typed call of numbers, by a whole warp or by one lane */
	GPF_ENTRY_FILTER, /* a typed call that a filter turns away */
	GPF_ENTRY_NUMBERS, /* any call of numbers from a site that is known */
	GPF_ENTRY_ANY,
	GPF_ENTRIES
};

#define GPF_ENTRY_NAMES "gpf_few", "gpf_plain", "gpf_filter", "gpf_numbers", "gpf_write"

#endif
