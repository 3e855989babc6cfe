/* SPDX-License-Identifier: MIT */
/*
 * A __printf_alloc for amdgcn that counts the calls it has no room for. Compile
 * it as C, OpenCL C or HIP, with clang 18 or later, in place of the device
 * library's. See gpuprintf_vendor(3).
 */
#ifndef GPUPRINTF_PRINTF_ALLOC_H
#define GPUPRINTF_PRINTF_ALLOC_H

/* The start of ROCclr's shared buffer. Records follow. */
struct gpf_amd_header {
	unsigned int used; /* device writes: bytes of records */
	unsigned int limit; /* host writes: the buffer's size, less 8 */
};

/* At offset limit. Records stop there, with AMD's allocator too, so these 8 bytes are spare. */
struct gpf_amd_trailer {
	unsigned int magic; /* host writes; under a runtime that does not, nothing is counted */
	unsigned int dropped; /* device writes */
};

#define GPF_AMD_MAGIC 0xd7f06770u

#ifdef __AMDGCN__

#ifdef __OPENCL_C_VERSION__
#define GPF_AMD_GLOBAL __global
#define GPF_AMD_CONSTANT __constant
#else
#define GPF_AMD_GLOBAL __attribute__((address_space(1)))
#define GPF_AMD_CONSTANT __attribute__((address_space(4)))
#endif

#ifdef __HIP__
#define GPF_AMD_DEVICE __attribute__((device))
#define GPF_AMD_VARIABLE __attribute__((constant))
extern "C" {
#else
#define GPF_AMD_DEVICE
#define GPF_AMD_VARIABLE GPF_AMD_CONSTANT
#endif

#ifndef GPUPRINTF_CODE_OBJECT_VERSION
/* From clang or the device libraries. If the link lacks it, define the macro. */
extern GPF_AMD_VARIABLE const int __oclc_ABI_version;
#define GPUPRINTF_CODE_OBJECT_VERSION (__oclc_ABI_version / 100)
#endif

/* Calls to it appear only when printf is lowered, so nothing may discard it before then. */
GPF_AMD_DEVICE __attribute__((weak, used)) GPF_AMD_GLOBAL char *__printf_alloc(unsigned int bytes)
{
	const GPF_AMD_CONSTANT unsigned long *hidden =
		(const GPF_AMD_CONSTANT unsigned long *)__builtin_amdgcn_implicitarg_ptr();
	unsigned long address = hidden[GPUPRINTF_CODE_OBJECT_VERSION < 5 ? 3 : 9];
	GPF_AMD_GLOBAL struct gpf_amd_header *header =
		(GPF_AMD_GLOBAL struct gpf_amd_header *)address;
	GPF_AMD_GLOBAL struct gpf_amd_trailer *trailer;
	unsigned int limit = header->limit;
	/* The host reads only after the kernel has ended, so nothing needs ordering. */
	unsigned int used =
		__scoped_atomic_load_n(&header->used, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);

	while (sizeof(*header) + used + bytes <= limit)
		if (__scoped_atomic_compare_exchange_n(&header->used, &used, used + bytes, 1,
						       __ATOMIC_RELAXED, __ATOMIC_RELAXED,
						       __MEMORY_SCOPE_DEVICE))
			return (GPF_AMD_GLOBAL char *)(header + 1) + used;

	/* The count stops short of wrapping. */
	trailer = (GPF_AMD_GLOBAL struct gpf_amd_trailer *)(address + limit);
	if (trailer->magic == GPF_AMD_MAGIC &&
	    __scoped_atomic_load_n(&trailer->dropped, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) <
		    0xf0000000u)
		__scoped_atomic_fetch_add(&trailer->dropped, 1, __ATOMIC_RELAXED,
					  __MEMORY_SCOPE_DEVICE);
	return 0;
}

#ifdef __HIP__
}
#endif

#endif /* __AMDGCN__ */
#endif
