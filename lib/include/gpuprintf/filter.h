/* SPDX-License-Identifier: MIT */
/* Decides whether a call is kept, before anything is stored. Include one of arch/ first. */
#ifndef GPUPRINTF_FILTER_H
#define GPUPRINTF_FILTER_H

#include <gpuprintf/state.h>

GPF_FN int gpf_in_range(GPF_GLOBAL const struct gpf_range *range, __u32 value)
{
	return value >= range->low && value <= range->high;
}

/* @file is gpf_file_hash() of the call's file, or 0 if that is unknown: such calls pass. */
GPF_FN int gpf_filter_place(GPF_GLOBAL const struct gpf_filter *filter, __u32 file, __u32 line)
{
	__u32 i;

	if (!file)
		return 1;
	GPF_NO_UNROLL
	for (i = 0; i < filter->nplaces && i < GPF_FILTER_PLACES; i++)
		if (filter->places[i].file == file && gpf_in_range(&filter->places[i].lines, line))
			return 1;
	return 0;
}

/* @ranges is the filter's block or thread. */
GPF_FN int gpf_filter_xyz(GPF_GLOBAL const struct gpf_range *ranges, __u32 x, __u32 y, __u32 z)
{
	return gpf_in_range(&ranges[0], x) && gpf_in_range(&ranges[1], y) &&
	       gpf_in_range(&ranges[2], z);
}

/* Has a site that has seen @calls calls had its last one kept? */
GPF_FN int gpf_filter_spent(GPF_GLOBAL const struct gpf_filter *filter, __u64 calls)
{
	return filter->first && calls > (__u64)(filter->first - 1) * filter->every;
}

/* A GPU's 64-bit division is a call to a function, which costs registers. */
GPF_FN __u32 gpf_remainder(__u64 index, __u32 every)
{
	__u64 rest = (__u32)(index >> 32) % every;
	__u32 bit;

	if (!(index >> 32))
		return (__u32)index % every;
	GPF_NO_UNROLL
	for (bit = 32; bit--;) {
		rest = 2 * rest + (index >> bit & 1);
		rest -= rest >= every ? every : 0;
	}
	return (__u32)rest;
}

/* @index counts the calls of one site that passed the other terms, from 0. */
GPF_FN int gpf_filter_count(GPF_GLOBAL const struct gpf_filter *filter, __u64 index)
{
	__u32 every = filter->every;

	return !gpf_filter_spent(filter, index) && (every <= 1 || !gpf_remainder(index, every));
}

#endif
