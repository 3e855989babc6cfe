/* SPDX-License-Identifier: MIT */
/*
 * The few machine instructions that we write or look for. They have had the same 128 bits
 * from sm_70 to sm_121. NVIDIA does not document them, so a test checks each with nvdisasm.
 */
#ifndef GPF_CUDA_IMAGE_SASS_H
#define GPF_CUDA_IMAGE_SASS_H

#include <stdint.h>

#define GPF_OLDEST_ARCH 70
#define GPF_NEWEST_ARCH 129

/* Code starts on such a boundary, and the GPU reads this far past its end. */
#define GPF_CODE_ALIGN 128
#define GPF_CODE_OVERRUN 1024

struct gpf_sass {
	uint64_t low;
	uint64_t high;
};

/* The low 12 bits. */
#define SASS_OPCODE(instruction) ((instruction).low & 0xfff)
#define SASS_MOV 0x202
#define SASS_ISETP 0x20c
#define SASS_IADD3 0x210
#define SASS_CALL 0x343
#define SASS_STL 0x387
#define SASS_LDCU 0x7ac /* from sm_100 */
#define SASS_MOV_NUMBER 0x802
#define SASS_IADD3_NUMBER 0x810
#define SASS_LOP3_NUMBER 0x812
#define SASS_IADD_NUMBER 0x835
#define SASS_VIADD_NUMBER 0x836
#define SASS_RET 0x950
#define SASS_LDL 0x983
#define SASS_ULDC 0xab9
#define SASS_LDC 0xb82

/* Where the fields of the low half start. */
#define SASS_PREDICATE 12
#define SASS_RESULT 16
#define SASS_FIRST 24
#define SASS_SECOND 32 /* a register, or a 32-bit number */
#define SASS_LDCU_OFFSET 37
#define SASS_CONSTANT_OFFSET 38
#define SASS_LOCAL_OFFSET 40
#define SASS_BANK 54

#define SASS_RZ 255 /* the register that is always zero */

/* Constant banks, of 64 KiB at most. */
#define GPF_BANK_SIZE 0x10000u
#define GPF_DRIVER_BANK 0
#define GPF_KERNEL_BANK 2 /* one for each kernel: the compiler's constants */
#define GPF_USER_BANK 3 /* __constant__ variables */
#define GPF_ADDRESS_BANK 4 /* the addresses that the driver fills in */

#endif
