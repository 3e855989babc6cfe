// SPDX-License-Identifier: MIT
/* Decides which conversions quick.h can try, and works out their prefixes ahead of time. */
#include "quick.h"

static enum gpf_op choose_integer(const struct gpf_spec *spec, uint8_t type)
{
	bool is_signed = spec->conversion == 'd' || spec->conversion == 'i';
	bool wide = spec->size == 8;

	if (spec->size > GPF_CELL_SIZE(type) || !spec->precision ||
	    spec->precision > GPF_QUICK_DIGITS)
		return GPF_OP_GENERAL;
	if (spec->size < 4)
		return is_signed || spec->conversion == 'u' ? GPF_OP_SHORT : GPF_OP_GENERAL;
	if (spec->size != GPF_CELL_SIZE(type))
		return GPF_OP_GENERAL;
	if (is_signed)
		return GPF_OP_SIGNED_32 + wide;
	return (spec->conversion == 'u' ? GPF_OP_UNSIGNED_32 : GPF_OP_HEX_32) + wide;
}

static enum gpf_op choose_float(const struct gpf_spec *spec, uint8_t type)
{
	bool fixed = (spec->conversion | 0x20) == 'f';

	if (type == GPF_ARG_F16 || spec->flags & GPF_FLAG_ALT ||
	    spec->precision > GPF_QUICK_PRECISION)
		return GPF_OP_GENERAL;
	return (fixed ? GPF_OP_FIXED_32 : GPF_OP_SCIENTIFIC_32) + (type == GPF_ARG_F64);
}

static enum gpf_op choose(const struct gpf_spec *spec, uint8_t type)
{
	if (spec->width > GPF_QUICK_WIDTH || spec->width_arg != GPF_NO_ARG ||
	    spec->precision_arg != GPF_NO_ARG)
		return GPF_OP_GENERAL;
	if (strchr("diuxXp", spec->conversion))
		return choose_integer(spec, type);
	if (strchr("fFeEgG", spec->conversion))
		return choose_float(spec, type);
	if (type == GPF_ARG_STR)
		return GPF_OP_STRING;
	if (spec->width || spec->precision >= 0 || spec->size == 8)
		return GPF_OP_GENERAL;
	return spec->conversion == 'c' && GPF_CELL_SIZE(type) == 4 ? GPF_OP_CHARACTER :
								     GPF_OP_GENERAL;
}

static void set_prefix(struct gpf_step *step, bool negative, const char *prefix)
{
	step->prefix_lengths[negative] = strlen(prefix);
	memcpy(step->prefixes[negative], prefix, strlen(prefix));
}

void gpf_quick_plan(struct gpf_step *step, uint8_t type)
{
	struct gpf_spec *spec = &step->spec;
	bool is_float = gpf_conversion_is_float(spec->conversion);
	const char *sign = spec->flags & GPF_FLAG_PLUS	? "+" :
			   spec->flags & GPF_FLAG_SPACE ? " " :
							  "";

	if ((spec->conversion == 'p' && *sign) || GPF_ARG_WIDTH(type) != (spec->vector ?: 1u))
		return;
	step->op = choose(spec, gpf_kind_under(spec->conversion, GPF_ARG_KIND(type)));
	step->cell_size = GPF_CELL_SIZE(GPF_ARG_KIND(type));
	if (step->op == GPF_OP_GENERAL || step->op == GPF_OP_STRING)
		return;
	if (spec->vector) {
		step->element_op = step->op;
		step->op = GPF_OP_VECTOR;
	}

	set_prefix(step, true, "-");
	if (is_float || strchr("di", spec->conversion))
		set_prefix(step, false, sign);
	else if (spec->conversion == 'p' || (spec->flags & GPF_FLAG_ALT && spec->conversion != 'u'))
		set_prefix(step, false, spec->conversion == 'X' ? "0X" : "0x");

	step->dressed = spec->width || step->prefix_lengths[false];
	step->min_digits = 1;
	if (!is_float && spec->precision > 0) {
		step->min_digits = spec->precision;
		spec->flags &= ~GPF_FLAG_ZERO;
	}
}
