/* SPDX-License-Identifier: MIT */
/* Where a load, a store or an atomic goes. */
#ifndef AMDSIM_ADDRESS_H
#define AMDSIM_ADDRESS_H

#include "amdsim/isa/wave.h"

enum space {
	SPACE_GLOBAL,
	SPACE_FLAT,
	SPACE_SHARED,
	SPACE_PRIVATE,
	SPACE_BUFFER
};

/* The address is the sum of the first two sources; a buffer's descriptor is the third. */
enum {
	ADDRESS_PART,
	OTHER_ADDRESS_PART,
	DESCRIPTOR
};

/* Halts at a bad address. Past the end of a buffer, where accesses are ignored, it has no place. */
struct place locate(const struct wave *wave, const struct instruction *self, uint64_t lane);

#endif
