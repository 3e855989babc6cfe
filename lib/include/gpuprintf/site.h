/* SPDX-License-Identifier: MIT */
/*
 * How a device names a call site. The first warp to reach one copies its
 * format to the ring's table; later ones find its id by its key, in device
 * memory. So the host needs to know nothing of a kernel's formats.
 * Include one of arch/ first.
 */
#ifndef GPUPRINTF_SITE_H
#define GPUPRINTF_SITE_H

#include <gpuprintf/hash.h>
#include <gpuprintf/record.h>
#include <gpuprintf/reserve.h>

#define GPF_SITE_PROBES 32u
/* Pauses spent waiting for another warp's copy of a site, before sending it inline. */
#define GPF_SITE_PAUSES 64u

struct gpf_call {
	const gpf_char *format;
	const gpf_char *file; /* may be NULL */
	__u64 key; /* equal only for calls with the same format, place, level and types */
	__u32 file_hash; /* 0 if there is no file */
	__u32 line;
	__u32 level;
	__u32 flags; /* GPF_SITE_*, and GPF_CALL_INLINE */
#ifdef GPF_CALL_FIELDS
	GPF_CALL_FIELDS
#endif
};

/*
 * An arch that can tell which kernel is running defines both of these. The name may be
 * NULL, and is asked for only when a site is copied. The key differs between kernels.
 */
#ifndef GPF_KERNEL_NAME
#define GPF_KERNEL_NAME(w, call) ((void)(w), (void)(call), (GPF_GLOBAL const char *)0)
#define GPF_KERNEL_KEY(w, call) 0u
#endif

/* The format was made at run time, so it is not worth a place in the table. */
#define GPF_CALL_INLINE (1u << 31)

/* Writes bytes to the ring in whole words, since each store crosses the bus by itself. */
struct gpf_pen {
	GPF_GLOBAL __u8 *base;
	__u32 wrap; /* the area's size, less 1 */
	__u32 at;
	__u64 word;
};

GPF_FN void gpf_pen_word(struct gpf_pen *pen, __u64 word)
{
	*(GPF_GLOBAL __u64 *)(pen->base + (pen->at & pen->wrap)) = word;
	pen->at += 8;
}

GPF_FN void gpf_pen_byte(struct gpf_pen *pen, __u8 byte)
{
	pen->word |= (__u64)byte << (pen->at & 7) * 8;
	if (++pen->at & 7)
		return;
	pen->at -= 8;
	gpf_pen_word(pen, pen->word);
	pen->word = 0;
}

GPF_FN void gpf_pen_text(struct gpf_pen *pen, const gpf_char *text, __u32 length)
{
	__u32 i;

	GPF_NO_UNROLL
	for (i = 0; i < length; i++)
		gpf_pen_byte(pen, (__u8)text[i]);
}

GPF_FN void gpf_pen_pad(struct gpf_pen *pen)
{
	if (pen->at & 7) {
		pen->at |= 7;
		gpf_pen_byte(pen, 0);
	}
}

GPF_FN __u32 gpf_text_length(const gpf_char *text, __u32 limit)
{
	__u32 length = 0;

	GPF_NO_UNROLL
	while (length < limit && text[length])
		length++;
	return length;
}

/* Half a record, so that the arguments have the other half. */
GPF_FN __u32 gpf_format_limit(GPF_GLOBAL const struct gpf_writer *w)
{
	__u32 most = GPF_MAX_RECORD_SLOTS(w->slots) * (GPF_SLOT_SIZE / 2);

	return most < GPF_MAX_TEXT ? most : GPF_MAX_TEXT;
}

GPF_FN __u32 gpf_file_length(const struct gpf_call *call)
{
	return call->file ? gpf_text_length(call->file, GPF_MAX_FILE) : 0;
}

GPF_FN __u32 gpf_kernel_length(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call)
{
	GPF_GLOBAL const char *name = GPF_KERNEL_NAME(w, call);
	__u32 length = 0;

	GPF_NO_UNROLL
	while (name && length < GPF_MAX_KERNEL && name[length])
		length++;
	return length;
}

GPF_FN __u32 gpf_site_size(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call,
			   __u32 nargs)
{
	return GPF_SITE_SIZE(nargs, gpf_file_length(call),
			     gpf_text_length(call->format, gpf_format_limit(w)) +
				     gpf_kernel_length(w, call));
}

GPF_FN void gpf_site_write(GPF_GLOBAL const struct gpf_writer *w, struct gpf_pen pen,
			   const struct gpf_call *call, const __u8 *types, __u32 nargs)
{
	__u32 length = gpf_text_length(call->format, gpf_format_limit(w));
	__u32 flags = (call->flags & ~GPF_CALL_INLINE) | (call->format[length] ? GPF_SITE_CUT : 0);
	__u32 file = gpf_file_length(call), kernel = gpf_kernel_length(w, call);
	__u32 i;

	gpf_pen_word(&pen, length | (__u64)call->line << 32);
	gpf_pen_word(&pen, file | nargs << 16 | call->level << 24 |
				   (__u64)(flags | kernel << 16) << 32);
	GPF_UNROLL
	for (i = 0; i < nargs; i++)
		gpf_pen_byte(&pen, types[i]);
	gpf_pen_text(&pen, call->file, file);
	gpf_pen_text(&pen, call->format, length);
	GPF_NO_UNROLL
	for (i = 0; i < kernel; i++)
		gpf_pen_byte(&pen, (__u8)GPF_KERNEL_NAME(w, call)[i]);
	gpf_pen_pad(&pen);
}

GPF_FN GPF_GLOBAL struct gpf_site_slot *gpf_site_probe(GPF_GLOBAL struct gpf_writer *w, __u64 key,
						       __u32 i)
{
	return &w->sites[((__u32)(key >> 37) + i) % GPF_SITE_SLOTS];
}

/* Returns @key's slot, or NULL if its part of the table is full. */
GPF_FN GPF_GLOBAL struct gpf_site_slot *gpf_site_find(GPF_GLOBAL struct gpf_writer *w, __u64 key)
{
	__u32 i;

	key |= 1;
	GPF_NO_UNROLL
	for (i = 0; i < GPF_SITE_PROBES; i++) {
		GPF_GLOBAL struct gpf_site_slot *slot = gpf_site_probe(w, key, i);
		__u64 found = gpf_load(&slot->key);

		if (!found)
			found = gpf_cas(&slot->key, 0, key);
		if (!found || found == key)
			return slot;
	}
	return 0;
}

/* In gpf_site_slot.id: a warp is copying the site. */
#define GPF_SITE_PENDING (~(__u64)0)

/* Returns the id of a site that may not have one yet; GPF_SITE_INLINE if it cannot. */
GPF_FN __u32 gpf_site_intern(GPF_GLOBAL struct gpf_writer *w, GPF_GLOBAL struct gpf_site_slot *slot,
			     const struct gpf_call *call, const __u8 *types, __u32 nargs)
{
	__u64 id = gpf_load(&slot->id);
	__u32 i;

	if (!id && !gpf_cas(&slot->id, 0, GPF_SITE_PENDING)) {
		__u32 size = gpf_site_size(w, call, nargs);

		id = gpf_add(&w->table_used, size);
		if (id + size <= GPF_TABLE_SIZE) {
			struct gpf_pen pen = { gpf_ring_at(w, GPF_TABLE_OFFSET), ~0u, (__u32)id,
					       0 };

			gpf_site_write(w, pen, call, types, nargs);
			/* The entry reaches the host before any record that names it. */
			gpf_fence();
		} else {
			id = GPF_SITE_INLINE;
		}
		gpf_xchg(&slot->id, id + 1);
		return (__u32)id;
	}
	GPF_NO_UNROLL
	for (i = 0; i < GPF_SITE_PAUSES; i++) {
		id = gpf_load(&slot->id);
		if (id != GPF_SITE_PENDING)
			return (__u32)(id - 1);
		gpf_pause(w, 0);
	}
	return GPF_SITE_INLINE;
}

GPF_FN __u32 gpf_site_id(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call,
			 const __u8 *types, __u32 nargs)
{
	__u64 key = call->key + GPF_KERNEL_KEY(w, call) * 0x9e3779b97f4a7c16ul;
	GPF_GLOBAL struct gpf_site_slot *slot = gpf_site_probe(w, key, 0);
	__u64 id = slot->id;

	if (call->flags & GPF_CALL_INLINE)
		return GPF_SITE_INLINE;
	/* A key and an id never change once set, so a cached copy is either right or unset. */
	if (slot->key == (key | 1) && id && id != GPF_SITE_PENDING)
		return (__u32)(id - 1);
	slot = gpf_site_find(w, key);
	return slot ? gpf_site_intern(w, slot, call, types, nargs) : GPF_SITE_INLINE;
}

#endif
