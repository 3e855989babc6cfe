// SPDX-License-Identifier: MIT
/* A vector's elements, by the conversions of quick.h. */
#include "quick.h"

#ifdef GPF_QUICK_TARGET

/* NOLINTNEXTLINE(misc-no-recursion): no element is a vector */
GPF_QUICK_TARGET char *gpf_quick_vector(char *p, const char *limit, const struct gpf_step *step,
					const struct gpf_body *body, const char *column,
					size_t lane)
{
	size_t count = step->spec.vector;

	for (size_t i = lane * count; i < (lane + 1) * count; i++) {
		p = p > limit ? NULL :
				gpf_quick_put(p, limit, step->element_op, step, body, column, i);
		if (!p)
			return NULL;
		p = gpf_put_comma(p, &step->spec);
	}
	return p - 1 - step->spec.spaced;
}

#endif
