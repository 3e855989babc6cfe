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
