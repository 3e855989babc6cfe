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
#define GPF_SITE_PAUSES 256u

/* A load that a cache may answer. */
#ifndef gpf_cached
#define gpf_cached(word) (*(word))
#endif
/* A loop over a call's arguments. */
#ifndef gpf_for_each_type
#define gpf_for_each_type(i, count) GPF_UNROLL for ((i) = 0; (i) < (count); (i)++)
#endif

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
/* Until the call is written: its key does not cover the format's text yet. */
#define GPF_CALL_UNHASHED (1u << 30)

/* Writes bytes to the ring in whole words, since each store crosses the bus by itself. */
struct gpf_pen {
	GPF_GLOBAL __u8 *base;
	__u32 wrap; /* the area's size, less 1 */
	__u32 at;
	__u64 word;
	__u32 seals; /* it adds up what it writes, for a struct gpf_seal */
	__u32 origin; /* where the record starts */
	__u32 sum;
};

GPF_FN void gpf_pen_word(struct gpf_pen *pen, __u64 word)
{
	if (pen->seals)
		pen->sum += gpf_mixed_wide(word, pen->at - pen->origin);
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

GPF_FN void gpf_pen_pad(struct gpf_pen *pen)
{
	if (pen->at & 7) {
		pen->at |= 7;
		gpf_pen_byte(pen, 0);
	}
}

#ifdef gpf_unbounded
#include <gpuprintf/words.h>
#else
GPF_FN void gpf_pen_text(struct gpf_pen *pen, const gpf_char *text, __u32 length)
{
	__u32 i;

	GPF_NO_UNROLL
	for (i = 0; i < length; i++)
		gpf_pen_byte(pen, (__u8)text[i]);
}

GPF_FN __u32 gpf_text_length(const gpf_char *text, __u32 limit)
{
	__u32 length = 0;

	GPF_NO_UNROLL
	while (length < limit && text[length])
		length++;
	return length;
}
#endif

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
#ifdef gpf_unbounded
	return gpf_text_length(name, name ? GPF_MAX_KERNEL : 0);
#else
	__u32 length = 0;

	GPF_NO_UNROLL
	while (name && length < GPF_MAX_KERNEL && name[length])
		length++;
	return length;
#endif
}

/* Ends a site with the @length bytes of its kernel's name. */
GPF_FN void gpf_pen_name(struct gpf_pen *pen, GPF_GLOBAL const struct gpf_writer *w,
			 const struct gpf_call *call, __u32 length)
{
	GPF_GLOBAL const char *name = GPF_KERNEL_NAME(w, call);

#ifdef gpf_unbounded
	gpf_pen_text(pen, name, length);
#else
	GPF_NO_UNROLL
	for (; length; length--)
		gpf_pen_byte(pen, (__u8)*name++);
#endif
	gpf_pen_pad(pen);
}

/* Starts a site. @file, @format and @name are lengths. */
GPF_FN void gpf_pen_site(struct gpf_pen *pen, const struct gpf_call *call, __u32 nargs, __u32 file,
			 __u32 format, __u32 name, __u32 flags)
{
	flags |= call->flags & ~GPF_CALL_INLINE;
	gpf_pen_word(pen, format | (__u64)call->line << 32);
	gpf_pen_word(pen,
		     file | nargs << 16 | call->level << 24 | (__u64)(flags | name << 16) << 32);
}

GPF_FN __u32 gpf_site_size(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call,
			   __u32 nargs)
{
	return GPF_SITE_SIZE(nargs, gpf_file_length(call),
			     gpf_text_length(call->format, gpf_format_limit(w)) +
				     gpf_kernel_length(w, call));
}

/* Returns the pen's sum. */
GPF_FN __u32 gpf_site_write(GPF_GLOBAL const struct gpf_writer *w, struct gpf_pen pen,
			    const struct gpf_call *call, const __u8 *types, __u32 nargs)
{
	__u32 length = gpf_text_length(call->format, gpf_format_limit(w));
	__u32 file = gpf_file_length(call), name = gpf_kernel_length(w, call);
	__u32 i;

	gpf_pen_site(&pen, call, nargs, file, length, name,
		     call->format[length] ? GPF_SITE_CUT : 0);
	gpf_for_each_type(i, nargs) gpf_pen_byte(&pen, types[i]);
	gpf_pen_text(&pen, call->file, file);
	gpf_pen_text(&pen, call->format, length);
	gpf_pen_name(&pen, w, call, name);
	return pen.sum;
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

/*
 * A call that is followed by a trap takes every other warp down with it, and is nearly always
 * its site's first. The warps that come to a new site together leave it far apart, so there
 * each waits after its call. Ids are multiples of 8, which leaves room for this mark.
 */
#ifdef GPF_TRAP_ENDS_ALL
#define GPF_SITE_NEW 1u
#else
#define GPF_SITE_NEW 0u
#endif
#define GPF_NEW_SITE_TICKS 2u
#define GPF_NEW_SITE_PAUSES 16u

/* Has @site, an id or GPF_SITE_INLINE, that mark? */
GPF_FN int gpf_site_is_new(__u32 site)
{
	return GPF_SITE_NEW && (site & 7) == GPF_SITE_NEW;
}

/*
 * What tells the site of @call in this kernel from all others. Code that was built with 0.1.0
 * uses call->key itself and does not know the mark, so a marked site never has that key.
 */
#define GPF_SITE_KEY(call, kernel) ((call)->key + 2 * GPF_SITE_NEW + (kernel)*0x9e3779b97f4a7c16ul)

GPF_FN __u64 gpf_site_key(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call)
{
	(void)w;
	return GPF_SITE_KEY(call, GPF_KERNEL_KEY(w, call));
}

/* The fast path: 1 + the id of a site that is in its first slot and not new; else 0. */
GPF_FN __u64 gpf_site_known(GPF_GLOBAL struct gpf_writer *w, __u64 key)
{
	GPF_GLOBAL struct gpf_site_slot *slot = gpf_site_probe(w, key, 0);
	__u64 id = gpf_cached(&slot->id);

	/* Once set, a key and an id change only by losing the mark, so a cached copy will do. */
	if (gpf_cached(&slot->key) != (key | 1) || id == GPF_SITE_PENDING ||
	    gpf_site_is_new((__u32)(id - 1)))
		return 0;
	return id;
}

/* Is it this warp that must place the site, copy it there and publish it? */
GPF_FN int gpf_site_claim(GPF_GLOBAL struct gpf_site_slot *slot)
{
	return !gpf_load(&slot->id) && !gpf_cas(&slot->id, 0, GPF_SITE_PENDING);
}

/* Returns an id with @size bytes in the table, or GPF_SITE_INLINE. */
GPF_FN __u32 gpf_site_place(GPF_GLOBAL struct gpf_writer *w, __u32 size)
{
	__u64 id = gpf_add(&w->table_used, size);

	return id + size <= GPF_TABLE_SIZE ? (__u32)id : GPF_SITE_INLINE;
}

GPF_FN struct gpf_pen gpf_table_pen(GPF_GLOBAL const struct gpf_writer *w, __u32 id)
{
	struct gpf_pen pen = { gpf_ring_at(w, GPF_TABLE_OFFSET), ~0u, id, 0, 0, 0, 0 };

	return pen;
}

/* Returns @id with its mark. */
GPF_FN __u32 gpf_site_publish(GPF_GLOBAL struct gpf_writer *w,
			      GPF_GLOBAL struct gpf_site_slot *slot, __u32 id)
{
	if (id != GPF_SITE_INLINE) {
		if (GPF_SITE_NEW)
			gpf_xchg(&slot->born, gpf_clock() >> w->tick_shift);
		/* The entry reaches the host before any record that names it. */
		gpf_fence();
		id += GPF_SITE_NEW;
	}
	gpf_xchg(&slot->id, (__u64)id + 1);
	return id;
}

/* Returns the id of a site that another warp has claimed, or GPF_SITE_INLINE if that is slow. */
GPF_FN __u32 gpf_site_await(GPF_GLOBAL struct gpf_writer *w, GPF_GLOBAL struct gpf_site_slot *slot)
{
	__u32 i;

	GPF_NO_UNROLL
	for (i = 0; i < GPF_SITE_PAUSES; i++) {
		__u64 id = gpf_load(&slot->id);

		if (id == GPF_SITE_PENDING) {
			gpf_pause(w, 0);
			continue;
		}
		if (gpf_site_is_new((__u32)(id - 1)) &&
		    (gpf_clock() >> w->tick_shift) - gpf_load(&slot->born) >= GPF_NEW_SITE_TICKS)
			gpf_xchg(&slot->id, id - GPF_SITE_NEW);
		return (__u32)(id - 1);
	}
	return GPF_SITE_INLINE;
}

/* No id is this. */
#define GPF_SITE_CLAIMED 2u

/* As gpf_site_id(), but GPF_SITE_CLAIMED if the caller must copy the site, and publish it in *@slot. */
GPF_FN __u32 gpf_site_look_up(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call,
			      GPF_GLOBAL struct gpf_site_slot **slot)
{
	__u64 key = gpf_site_key(w, call), known = gpf_site_known(w, key);

	if (call->flags & GPF_CALL_INLINE)
		return GPF_SITE_INLINE;
	if (known)
		return (__u32)(known - 1);
	*slot = gpf_site_find(w, key);
	if (!*slot)
		return GPF_SITE_INLINE;
	return gpf_site_claim(*slot) ? GPF_SITE_CLAIMED : gpf_site_await(w, *slot);
}

/* Returns the id of the site, perhaps with the mark; or GPF_SITE_INLINE if it can have none. */
GPF_FN __u32 gpf_site_id(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call,
			 const __u8 *types, __u32 nargs)
{
	GPF_GLOBAL struct gpf_site_slot *slot = 0;
	__u32 id = gpf_site_look_up(w, call, &slot);

	if (id != GPF_SITE_CLAIMED)
		return id;
	id = gpf_site_place(w, gpf_site_size(w, call, nargs));
	if (id != GPF_SITE_INLINE)
		gpf_site_write(w, gpf_table_pen(w, id), call, types, nargs);
	return gpf_site_publish(w, slot, id);
}

#endif
