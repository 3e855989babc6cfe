/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpuprintf

#if !defined(GPF_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define GPF_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(gpuprintf_ring,
	TP_PROTO(const struct gpf_kring *ring),
	TP_ARGS(ring),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, slots)
		__field(pid_t, owner)
	),
	TP_fast_assign(
		__entry->id = ring->id;
		__entry->slots = ring->slots;
		__entry->owner = pid_nr(ring->owner.pid);
	),
	TP_printk("ring=%llu slots=%u owner=%d", __entry->id, __entry->slots, __entry->owner)
);

#define GPF_RING_EVENT(name) \
	DEFINE_EVENT(gpuprintf_ring, name, TP_PROTO(const struct gpf_kring *ring), TP_ARGS(ring))

GPF_RING_EVENT(gpuprintf_create);
GPF_RING_EVENT(gpuprintf_claim);
GPF_RING_EVENT(gpuprintf_leave);
GPF_RING_EVENT(gpuprintf_retire);
GPF_RING_EVENT(gpuprintf_discard);
GPF_RING_EVENT(gpuprintf_free);

TRACE_EVENT(gpuprintf_tick,
	TP_PROTO(const struct gpf_kring *ring, bool kicked, unsigned int rung),
	TP_ARGS(ring, kicked, rung),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(bool, kicked)
		__field(unsigned int, rung)
	),
	TP_fast_assign(
		__entry->id = ring->id;
		__entry->kicked = kicked;
		__entry->rung = rung;
	),
	TP_printk("ring=%llu kicked=%d rung=%#x", __entry->id, __entry->kicked, __entry->rung)
);

TRACE_EVENT(gpuprintf_refuse,
	TP_PROTO(kuid_t uid, u64 bytes, u32 limit),
	TP_ARGS(uid, bytes, limit),
	TP_STRUCT__entry(
		__field(u64, bytes)
		__field(uid_t, uid)
		__field(u32, limit)
	),
	TP_fast_assign(
		__entry->bytes = bytes;
		__entry->uid = __kuid_val(uid);
		__entry->limit = limit;
	),
	TP_printk("uid=%u bytes=%llu limit=%s", __entry->uid, __entry->bytes,
		  __print_symbolic(__entry->limit,
				   { GPF_LIMIT_USER_RINGS, "max_user_rings" },
				   { GPF_LIMIT_USER_BYTES, "max_user_mb" },
				   { GPF_LIMIT_RINGS, "max_rings" },
				   { GPF_LIMIT_BYTES, "max_mb" }))
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
