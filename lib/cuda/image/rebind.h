/* SPDX-License-Identifier: MIT */
/* Turning a module's cubin into one whose calls are captured, and whose kernels have numbers. */
#ifndef GPF_CUDA_IMAGE_REBIND_H
#define GPF_CUDA_IMAGE_REBIND_H

#include "cuda/image/survey.h"

/* @survey covers @cubin. Returns NULL, having made the changes; or else why it cannot. */
const char *gpf_rebind(struct gpf_cubin *cubin, const struct gpf_survey *survey);
/* Gives each kernel in @survey its number. Returns the offset of that in its bank, or -1. */
int32_t gpf_number_kernels(struct gpf_cubin *cubin, const struct gpf_survey *survey);

#endif
