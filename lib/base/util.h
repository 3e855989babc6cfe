/* SPDX-License-Identifier: MIT */
/* Time, atomics, warnings and shared ring words: small helpers for the library and the daemon. */
#ifndef GPF_BASE_UTIL_H
#define GPF_BASE_UTIL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include <gpuprintf/ring.h>

#include "base/fd.h"

#define GPF_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define GPF_US 1000ull
#define GPF_MS 1000000ull
#define GPF_SECOND 1000000000ull

/* For words that another thread, process or device may be using. */
#define gpf_acquire(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define gpf_release(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)

/* Keeps a copy of shared memory ahead of the load that says whether the copy is good. */
static inline void gpf_read_barrier(void)
{
#ifndef __SANITIZE_THREAD__
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}

static inline uint64_t gpf_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * GPF_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec gpf_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / GPF_SECOND), (long)(ns % GPF_SECOND) };
}

static inline uint64_t gpf_clamp(uint64_t value, uint64_t low, uint64_t high)
{
	return value < low ? low : value > high ? high : value;
}

/* For sorting. */
#define gpf_compare(a, b) (((a) > (b)) - ((a) < (b)))

static inline void gpf_free_pointer(void *pointer)
{
	__builtin_free(*(void **)pointer);
}

/* Frees a variable's memory when it goes out of scope. */
#define gpf_scoped __attribute__((cleanup(gpf_free_pointer)))

static inline void gpf_restore_errno(const int *saved)
{
	errno = *saved;
}

/* Leaves errno, at the end of the scope, as it is now: main() must start with it at 0. */
#define gpf_keep_errno() __attribute__((cleanup(gpf_restore_errno), unused)) int gpf_errno = errno

/* The commit word of position @pos. */
static inline __u64 *gpf_tag_at(struct gpf_ring *map, uint32_t slots, uint64_t pos)
{
	return (__u64 *)((char *)map + GPF_TAGS_OFFSET) + (pos & (slots - 1));
}

/* The slot of position @pos. */
static inline char *gpf_slot_at(struct gpf_ring *map, uint32_t slots, uint64_t pos)
{
	return (char *)map + GPF_DATA_OFFSET(slots) + (pos & (slots - 1)) * GPF_SLOT_SIZE;
}

/* How far ahead of @pos the position in @tag is. Tags have 48 bits of it, so this wraps. */
static inline uint64_t gpf_tag_ahead(uint64_t tag, uint64_t pos)
{
	return (tag - GPF_TAG(pos, 0)) >> 16;
}

/* Does @tag name @pos or, as in a recorder, a later position? Up to 2^32 behind counts as earlier. */
static inline bool gpf_tag_is_from(uint64_t tag, uint64_t pos)
{
	return (uint16_t)tag && gpf_tag_ahead(tag, pos) < (1ull << 48) - (1ull << 32);
}

/* Does @tag show a record that a reader at @pos has yet to read? @flags is gpf_ring_info's. */
static inline bool gpf_tag_is_unread(uint64_t tag, uint64_t pos, uint32_t flags)
{
	return flags & GPF_INFO_RECORDER ? gpf_tag_is_from(tag, pos) : GPF_TAG_NAMES(tag, pos);
}

/* The current one of @marks. A writer that scribbles gets a torn copy, but no endless loop. */
static inline struct gpf_mark gpf_mark_load(const struct gpf_marks *marks)
{
	struct gpf_mark copy;

	for (int tries = 0; tries < 100; tries++) {
		/* Pairs with the release in gpf_mark_store(). */
		uint64_t seq = gpf_acquire(&marks->seq);
		const struct gpf_mark *mark = &marks->mark[seq & 1];

		copy.pos = gpf_acquire(&mark->pos);
		copy.calls = gpf_acquire(&mark->calls);
		copy.read = gpf_acquire(&mark->read);
		copy.dropped = gpf_acquire(&mark->dropped);
		if (gpf_acquire(&marks->seq) == seq)
			break;
	}
	return copy;
}

static inline void gpf_mark_store(struct gpf_marks *marks, const struct gpf_mark *value)
{
	uint64_t seq = gpf_acquire(&marks->seq) + 1;
	struct gpf_mark *mark = &marks->mark[seq & 1];

	gpf_release(&mark->pos, value->pos);
	gpf_release(&mark->calls, value->calls);
	gpf_release(&mark->read, value->read);
	gpf_release(&mark->dropped, value->dropped);
	gpf_release(&marks->seq, seq);
}

/* The calls that writers have dropped so far. */
static inline uint64_t gpf_dropped(const struct gpf_ring *map)
{
	const __u64 *cells = (const __u64 *)((const char *)map + GPF_DROPS_OFFSET);
	uint64_t total = 0;

	for (unsigned int i = 0; i < GPF_DROP_CELLS; i++)
		total += gpf_acquire(&cells[i]);
	return total;
}

/* "" for an API that this version does not know. */
static inline const char *gpf_api_name(uint32_t api)
{
	static const char *const names[GPF_APIS] = { "host",   "cuda",	     "opencl", "hip",
						     "amdgpu", "intel",	     "kernel", "openmp",
						     "sycl",   "level-zero", "vulkan" };

	return api < GPF_ARRAY_SIZE(names) ? names[api] : "";
}

/* Such writers die with their process. */
static inline bool gpf_has_host_writers(const struct gpf_ring_info *info)
{
	return info->api == GPF_API_HOST || info->api == GPF_API_OPENCL ||
	       info->flags & GPF_INFO_ANONYMOUS;
}

/* Writes "gpuprintf: ", the message and a newline to stderr. Keeps errno. */
void gpf_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* gpf_warn(), but only the first time that a process reaches this call. */
#define gpf_warn_once(...)                                                     \
	do {                                                                   \
		static bool gpf_warned;                                        \
		if (!__atomic_exchange_n(&gpf_warned, true, __ATOMIC_RELAXED)) \
			gpf_warn(__VA_ARGS__);                                 \
	} while (0)

#endif
