// SPDX-License-Identifier: MIT
#include "base/digits.h"

char *gpf_put_large(char *p, uint64_t v)
{
	uint64_t high = v / GPF_E8;

	if (high < GPF_E8) {
		p = gpf_put_small(p, high);
	} else {
		p = gpf_put_small(p, high / GPF_E8);
		p = gpf_put_digits(p, gpf_digits8(high % GPF_E8), 8);
	}
	return gpf_put_digits(p, gpf_digits8(v % GPF_E8), 8);
}

char *gpf_put_triple(char *p, const uint32_t xyz[3], char separator)
{
	for (int axis = 0; axis < 3; axis++) {
		if (axis)
			*p++ = separator;
		/* Most coordinates are 0. */
		if (xyz[axis])
			p = gpf_put_unsigned(p, xyz[axis]);
		else
			*p++ = '0';
	}
	return p;
}
