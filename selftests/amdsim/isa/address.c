// SPDX-License-Identifier: MIT
/* Finds the memory behind an address, in each of the address spaces. */
#include "amdsim/isa/address.h"

#define BUFFER_ADDRESS_BITS 48

static struct place in_global(const struct wave *wave, const struct instruction *self,
			      uint64_t address)
{
	struct place place = translate(wave->dispatch->gpu, address, self->access.bytes);

	if (!place.at)
		halt("%s has no memory at %#lx: %s", wave->dispatch->gpu->name, address,
		     self->text);
	return place;
}

static struct place in_part(const struct instruction *self, struct memory memory, uint64_t part,
			    uint32_t offset)
{
	if ((uint64_t)offset + self->access.bytes > memory.size)
		halt("offset %u is outside the %zu bytes of shared or private memory: %s", offset,
		     memory.size, self->text);
	return (struct place){ memory.at + part * memory.size + offset };
}

static struct place in_buffer(const struct wave *wave, const struct instruction *self,
			      uint64_t lane, uint32_t offset, uint32_t wave_offset)
{
	const uint32_t *descriptor = &wave->s[self->sources[DESCRIPTOR].first];
	uint64_t base =
		low_bits(read_raw(wave, &self->sources[DESCRIPTOR], 0), BUFFER_ADDRESS_BITS);

	/* The scalar offset counts the bytes of all lanes together. */
	if (descriptor[3] & BUFFER_PER_LANE)
		return in_part(self, wave->private, lane, offset + wave_offset / wave->lanes);
	if ((uint64_t)offset + self->access.bytes > descriptor[2])
		return (struct place){};
	return in_global(wave, self, base + offset + wave_offset);
}

struct place locate(const struct wave *wave, const struct instruction *self, uint64_t lane)
{
	uint64_t own = read_raw(wave, &self->sources[ADDRESS_PART], lane) + self->access.offset;
	uint64_t other = read_raw(wave, &self->sources[OTHER_ADDRESS_PART], lane);
	uint64_t address = own + other, aperture = address & -APERTURE_SIZE;
	enum space space = self->access.space;

	if (space == SPACE_BUFFER)
		return in_buffer(wave, self, lane, own, other);
	if (space == SPACE_SHARED || (space == SPACE_FLAT && aperture == SHARED_APERTURE))
		return in_part(self, wave->shared, 0, address);
	if (space == SPACE_PRIVATE || (space == SPACE_FLAT && aperture == PRIVATE_APERTURE))
		return in_part(self, wave->private, lane, address);
	return in_global(wave, self, address);
}
