/* SPDX-License-Identifier: MIT */
/*
 * How CUDA code tells the library's writer more than printf does. A typed call is a call of
 * CUDA's printf, so it costs its kernel what printf does. After its own arguments come the
 * words of a struct gpf_typed, and the top byte of the format's address says where they start.
 *
 * That byte is set only once the library has taken the module's calls over. Otherwise the
 * call is an ordinary one with arguments to spare, and CUDA prints it.
 */
#ifndef GPUPRINTF_TYPED_H
#define GPUPRINTF_TYPED_H

#include <gpuprintf/record.h>
#include <gpuprintf/state.h>

/*
 * A variable that the library sets to the address of the ring's struct gpf_filter. Another layout,
 * of that or of anything here, would need another name.
 */
#define GPF_TYPED_SYMBOL "_Z15gpuprintf_typedIvE"

/* The byte is 1 + the size of the call's own arguments, in 8-byte words. */
#define GPF_TYPED_SHIFT 56
#define GPF_TYPED_MAX_WORDS 254u

/* gpf_typed.flags, beside GPF_SITE_EXCESS */
#define GPF_TYPED_LITERAL (1u << 15) /* the format never changes, so its address names it */
#define GPF_TYPED_PLAIN (1u << 14) /* and it takes no pointer, and one word of types */
#define GPF_TYPED_FEW (1u << 13) /* and at most GPF_FEW_ARGS, with cells of 4 bytes */
#define GPF_FEW_ARGS 4u
#define GPF_TYPED_WIDE_SHIFT 8 /* if plain, how many cells take 8 bytes */
#define GPF_TYPED_WIDE(flags) ((flags) >> GPF_TYPED_WIDE_SHIFT & 31u)

/*
 * Where the filter mutes a literal format in every kernel, the writer says so in this word of
 * gpf_writer.verdicts, and the call can then end before it stores its arguments. @terms is
 * gpf_filter.active. A new module may have an old one's addresses, so the host clears them.
 */
#define GPF_MUTED_FORMAT_AT(format) ((__u32)(format)*0x9e3779b1u >> (32 - GPF_VERDICT_BITS))
#define GPF_MUTED_FORMAT(format, terms) \
	((format) ^ (__u64)((terms) >> GPF_FILTER_SERIAL_SHIFT) << 48)

#define GPF_TYPES_PER_WORD 16u

struct gpf_typed {
	__u64 file; /* the address of its name */
	__u32 line;
	__u8 level;
	__u8 count; /* of arguments, at most GPF_MAX_ARGS */
	__u16 flags;
	/*
	 * A GPF_ARG_* in every 4 bits, lowest first. With up to GPF_TYPES_PER_WORD arguments there is
	 * only the first word. A string is a GPF_ARG_PTR, and a GPF_ARG_F32 is passed as a double.
	 * With GPF_TYPED_FEW, each of the word's top four bytes is the offset of an argument.
	 */
	__u64 types[GPF_MAX_ARGS / GPF_TYPES_PER_WORD];
};
GPF_PIN_SIZE(gpf_typed, 48);

#endif
