/* SPDX-License-Identifier: MIT */
/* The instructions that quick.h needs beyond arch/nvptx.h. The tests' simulator has its own. */
#ifndef GPF_CUDA_DEVICE_PTX_H
#define GPF_CUDA_DEVICE_PTX_H

#include <gpuprintf/arch/nvptx.h>

/* The library has a build of the writer for each kind of ring. */
#define gpf_is_recorder(w) ((void)(w), WRITER_RECORDS)

#define STEP static __attribute__((noinline, convergent))
/* Saying which memory a thing is in makes its loads shorter, and a stack's address one register. */
#define ON_STACK __attribute__((address_space(5)))

/* Runs @instruction only where operand @n is not 0. That takes no branch. */
#define ONLY_IF(n, instruction) \
	"{ .reg .pred p; .reg .f64 d; setp.ne.u32 p, %" #n ", 0; @p " instruction " }"

/* Before sm_80 a sum over lanes would take a loop, so a commit is a release instead. */
#if WRITER_ARCH >= 80
#define SEALS 1
#define COMMIT "st.relaxed.sys.global.u64 [%0], %1;"

GPF_FN __u32 gpf_sum(gpf_mask mask, __u32 value)
{
	__asm__ volatile("redux.sync.add.u32 %0, %0, %1;" : "+r"(value) : "r"(mask));
	return value;
}
#define gpf_sum gpf_sum
#else
#define SEALS 0
#define COMMIT GPF_PTX_STORE
#endif

/* Have all the lanes of @mask this @value? */
GPF_FN int gpf_same(gpf_mask mask, __u32 value)
{
	__asm__ volatile("match.all.sync.b32 %0, %0, %1;" : "+r"(value) : "r"(mask));
	return value != 0;
}

GPF_FN int gpf_all(gpf_mask mask, int vote)
{
	__asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.all.pred p, p, %1;"
			 "  selp.s32 %0, 1, 0, p; }"
			 : "+r"(vote)
			 : "r"(mask));
	return vote;
}

/* As "?:", which the compiler might make a branch. */
GPF_FN __u64 pick(int condition, __u64 yes, __u64 no)
{
	__asm__(ONLY_IF(2, "mov.u64 %0, %1;") : "+l"(no) : "l"(yes), "r"(condition));
	return no;
}

/* These have site.h copy text by words. */
typedef __u64 gpf_word;
#define gpf_unbounded(address) ((const void *)(address))

GPF_FN __u64 gpf_word_at(const void *bytes)
{
	const __u64 *word = (const __u64 *)((__u64)bytes & ~7ul);
	__u32 skew = (__u64)bytes % 8 * 8;

	return skew ? word[0] >> skew | word[1] << (64 - skew) : word[0];
}

/* An address on the stack. As a pointer, clang would work it out anew for each load. */
typedef __u32 stack_at;

GPF_FN stack_at on_stack(const void *address)
{
	stack_at at;

	__asm__("{ .reg .u64 a; cvta.to.local.u64 a, %1; cvt.u32.u64 %0, a; }"
		: "=r"(at)
		: "l"(address));
	return at;
}

/* Somewhere that has three words to read. */
GPF_FN stack_at spare_stack(void)
{
	__u64 spare[3];

	return on_stack(spare);
}

GPF_FN __u32 stack_word(stack_at at)
{
	__u32 word;

	__asm__ volatile("ld.local.u32 %0, [%1];" : "=r"(word) : "r"(at));
	return word;
}

/* A word, or else the float that was passed as a double. */
GPF_FN __u32 stack_cell(stack_at at, __u32 is_float)
{
	__u32 cell;

	__asm__ volatile(ONLY_IF(2, "ld.local.f64 d, [%1]; @!p ld.local.u32 %0, [%1];"
				    "@p cvt.rn.f32.f64 %0, d;")
			 : "=r"(cell)
			 : "r"(at), "r"(is_float));
	return cell;
}

GPF_FN __u64 stack_wide(stack_at at)
{
	__u64 wide;

	__asm__ volatile("ld.local.u64 %0, [%1];" : "=l"(wide) : "r"(at));
	return wide;
}

/* Loads through the L1 cache. The compiler starts them where they are written, not where needed. */
GPF_FN __u32 load_word(const void *address)
{
	__u32 word;

	__asm__ volatile("ld.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
	return word;
}

GPF_FN __u64 load_wide(const void *address)
{
	__u64 wide;

	__asm__ volatile("ld.global.u64 %0, [%1];" : "=l"(wide) : "l"(address));
	return wide;
}

GPF_FN int is_on_stack(const void *address)
{
	int is_local;

	__asm__("{ .reg .pred l; isspacep.local l, %1; selp.s32 %0, 1, 0, l; }"
		: "=r"(is_local)
		: "l"(address));
	return is_local;
}

/* As gpf_add(). Where it does not add, the result is anything. */
GPF_FN __u64 add_if(__u32 condition, __u64 *word, __u64 value)
{
	__u64 old;

	__asm__ volatile(ONLY_IF(3, GPF_PTX_ATOM ".add.u64 %0, [%1], %2;")
			 : "=l"(old)
			 : "l"(word), "l"(value), "r"(condition)
			 : "memory");
	return old;
}

/* The ring's stores have system scope, as no fence will push them out. */
GPF_FN void store_if(__u32 condition, __u64 address, __u64 value)
{
	__asm__ volatile(ONLY_IF(2, "st.relaxed.sys.global.u64 [%0], %1;")
			 :
			 : "l"(address), "l"(value), "r"(condition)
			 : "memory");
}

GPF_FN void store_word_if(__u32 condition, __u64 address, __u32 value)
{
	__asm__ volatile(ONLY_IF(2, "st.relaxed.sys.global.u32 [%0], %1;")
			 :
			 : "l"(address), "r"(value), "r"(condition)
			 : "memory");
}

/* Stores the low half of @value, or all of it. */
GPF_FN void store_cell(__u64 address, __u64 value, __u32 is_wide)
{
	__asm__ volatile(
		ONLY_IF(2,
			"st.relaxed.sys.global.u64 [%0], %1; @!p st.relaxed.sys.global.u32 [%0], %1;")
		:
		: "l"(address), "l"(value), "r"(is_wide)
		: "memory");
}

GPF_FN void commit_if(__u32 condition, __u64 address, __u64 tag)
{
	__asm__ volatile(ONLY_IF(2, COMMIT) : : "l"(address), "l"(tag), "r"(condition) : "memory");
}

#endif
