# SPDX-License-Identifier: MIT
# Turns each C case into a line of text_test.c.
def argument:
	if .type == "str" then .value | @json
	elif .type == "f32" then "strtof(\(.value | @json), NULL)"
	elif .type == "f64" then "strtod(\(.value | @json), NULL)"
	else "(\(.type))strtoull(\(.value | @json), NULL, 0)"
	end;

select(.dialect == "c") | "SHOWS(\([(.expect, .format | @json), (.args[] | argument)] | join(", ")));"
