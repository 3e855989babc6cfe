/* SPDX-License-Identifier: MIT */
/*
 * How an OpenCL call learns its kernel. Any function can ask for its launch's global
 * offset, and for nothing else that the host is free to choose. So the layer launches
 * in three dimensions, with a stamp added to the offset in z, and opencl.h hides that
 * from the program. Some drivers keep only 31 bits of an offset.
 *
 *	bits 0 to 12	the application's own offset. On a CPU it has only 0 to 7, and
 *			8 to 12 number the launch: see GPF_CPU_LAUNCH_MASK
 *	13 to 25	where the kernel's name is, in units of 8 bytes; 0 if unknown
 *	26 and 27	the application's number of dimensions
 *	the rest	GPF_STAMP_MARK
 */
#ifndef GPUPRINTF_STAMP_H
#define GPUPRINTF_STAMP_H

#define GPF_STAMP_MARK 5u
#define GPF_STAMP_MAX_OFFSET(on_cpu) ((on_cpu) ? 0xffu : 0x1fffu)
#define GPF_STAMP(launch, name, dimensions) \
	(GPF_STAMP_MARK << 28 | (dimensions) << 26 | (name) << 13 | (launch) << 8)
#define GPF_IS_STAMPED(offset) ((offset) >> 28 == GPF_STAMP_MARK)
#define GPF_STAMP_LAUNCH(stamp) ((stamp) >> 8 & 31u)
#define GPF_STAMP_NAME(stamp) ((stamp) >> 13 & 0x1fffu)
#define GPF_STAMP_DIMENSIONS(stamp) ((stamp) >> 26 & 3u)

/* The names follow the struct gpf_writer, with a NUL after each. The first is empty. */
#define GPF_NAMES_SIZE (64u << 10)

#endif
