#!/bin/bash
# SPDX-License-Identifier: MIT
# A shader's text is the validation layer's, byte for byte. GPF_SEED picks other random calls.

# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"

GENERATOR=$(realpath "$(dirname "$0")/grammar.py")
STEPS=("with=numbers,addresses" pipeline=a.comp.spv run=1 wait)

# compare LINES: a.comp prints so many, and the same under both layers.
compare() {
	need_features numbers,addresses
	PEER_BUFFER=1048576 as_peer native "${STEPS[@]}" | sort >expected
	assert_eq "$1" "$(wc -l <expected)" "the validation layer's lines"
	captured "${STEPS[@]}" | sort | diff expected -
}

test_random_calls() {
	local calls=40

	echo "GPF_SEED=${GPF_SEED:=1}"
	python3 "$GENERATOR" "$GPF_SEED" $calls | shader a.comp
	compare $((8 * calls))
}

# After each of these, the validation layer would lose its place among the arguments.
test_a_last_argument_that_is_too_large() {
	shader a.comp <<-'EOF'
		#extension GL_EXT_shader_explicit_arithmetic_types : require
		void main() {
			debugPrintfEXT("%v2d\n", ivec4(1, 2, 3, 4));
			debugPrintfEXT("%d\n", 0x1fffffffeul);
			debugPrintfEXT("%x\n", 0.1lf);
			debugPrintfEXT("%d\n", 1, 2, 3.0);
			debugPrintfEXT("100%% and no argument\n");
		}
	EOF
	compare 5
}

test_calls_that_the_validation_layer_discards_still_give_lines() {
	shader a.comp <<-'EOF'
		void main() {
			debugPrintfEXT("%-4d|%+.1f|%#x|%c", 1, 2.0, 255, 65);
			debugPrintfEXT("%d and %d", 1);
			debugPrintfEXT("%f, %d", vec2(1), 2);
			debugPrintfEXT("100% %s", 1);
			debugPrintfEXT("");
		}
	EOF
	captured pipeline=a.comp.spv run=1 wait >lines
	diff - lines <<-'EOF'
		1   |+2.0|0xff|A
		1 and <gpuprintf: %d has no argument>
		<gpuprintf: %f given a vector of 2 floats>, 2
		100%s

	EOF
}

sanitize_only random_calls
tap_main
