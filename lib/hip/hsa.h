/* SPDX-License-Identifier: MIT */
/*
 * The part of ROCr, the runtime under HIP, that is used: it can list a code object's symbols and
 * read a GPU's clock, which HIP cannot. A handle is a uint64_t. selftests/hip/abi.cpp checks it.
 */
#ifndef GPF_HIP_HSA_H
#define GPF_HIP_HSA_H

#include <stddef.h>
#include <stdint.h>

#define GPF_HSA_LIBRARY "libhsa-runtime64"

#define GPF_HSA_BREAK 1
#define GPF_HSA_LOADER 0x201
#define GPF_HSA_TIMESTAMP 2
#define GPF_HSA_TIMESTAMP_FREQUENCY 3
#define GPF_HSA_EXECUTABLE_STATE 2
#define GPF_HSA_FROZEN 1
#define GPF_HSA_VARIABLE 0
#define GPF_HSA_KERNEL 1

#define GPF_HSA_SYMBOL_TYPE 0
#define GPF_HSA_SYMBOL_NAME_LENGTH 1
#define GPF_HSA_SYMBOL_NAME 2
#define GPF_HSA_SYMBOL_VARIABLE_SIZE 9
#define GPF_HSA_SYMBOL_AGENT 20
#define GPF_HSA_SYMBOL_VARIABLE_ADDRESS 21
#define GPF_HSA_SYMBOL_KERNEL_OBJECT 22

/* The start of hsa_amd_pointer_info_t */
struct gpf_hsa_pointer {
	uint32_t size;
	uint32_t type;
	void *unused[4];
	uint64_t agent;
};

/* hsa_ven_amd_loader_1_03_pfn_t */
struct gpf_hsa_loader {
	void *unused[2];
	int (*query_executable)(const void *address, uint64_t *executable);
	void *more_unused[3];
	/* Oldest first. No executable is made, frozen or destroyed meanwhile. */
	int (*iterate_executables)(int (*visit)(uint64_t executable, void *data), void *data);
};

typedef int gpf_hsa_symbol_visitor(uint64_t executable, uint64_t symbol, void *data);

/* clang-format off */
#define GPF_HSA_FUNCTIONS(f)                                                                   \
	f(int, amd_pointer_info, (const void *, void *, void *, void *, void *))               \
	f(int, amd_profiling_convert_tick_to_system_domain, (uint64_t, uint64_t, uint64_t *))  \
	f(int, executable_freeze, (uint64_t, const char *))                                    \
	f(int, executable_get_info, (uint64_t, int, void *))                                   \
	f(int, executable_iterate_symbols, (uint64_t, gpf_hsa_symbol_visitor *, void *))       \
	f(int, executable_symbol_get_info, (uint64_t, int, void *))                            \
	f(int, memory_copy, (void *, const void *, size_t))                                    \
	f(int, system_get_info, (int, void *))                                                 \
	f(int, system_get_major_extension_table, (uint16_t, uint16_t, size_t, void *))
/* clang-format on */

#endif
