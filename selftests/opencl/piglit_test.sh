#!/bin/bash
# SPDX-License-Identifier: MIT
# Piglit's OpenCL program tests give the same results with and without capture.
# PIGLIT=all runs every one, which takes hours: run this file itself, not through the runner.
PIGLIT_DIR=$("$(dirname "$0")/../../scripts/piglit-programs") || exit
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLE=(
	tests/cl/program/build/{printf,version-declaration}.cl
	tests/cl/program/build/fail/warnings-as-errors.cl
	tests/cl/program/execute/{image-read-2d,reserved-words}.cl
	tests/cl/program/execute/scalar-load-int.program_test
)

# results TEST: what passed, failed or was skipped, and anything that gpuprintf said.
results() {
	{ LD_LIBRARY_PATH=$PIGLIT_DIR/lib timeout 600 "$PIGLIT_DIR/bin/cl-program-tester" "$1" 2>&1 ||
		echo "PIGLIT: status $?"; } | grep -aE 'PIGLIT:|gpuprintf:'
}

# Next to none of the programs print, and the layer leaves those alone. So each also runs from a
# copy that names printf, and therefore through its twin.
test_results_are_the_same() {
	local programs=("${SAMPLE[@]}") program expected differ=0

	no_sanitizer "piglit has none"
	mkdir plain twins
	cp -r "$PIGLIT_DIR"/*tests plain
	cp -r "$PIGLIT_DIR"/*tests twins
	find twins \( -name '*.cl' -o -name '*.inc' \) -exec sed -i '$a\\n#if 0\nprintf\n#endif' {} +
	if [[ ${PIGLIT:-} == all ]]; then
		mapfile -t programs < <(cd plain && find tests/cl/program generated_tests \
			-name '*.cl' -o -name '*.program_test')
	fi
	for program in "${programs[@]}"; do
		expected=$(cd plain && results "$program")
		[[ ${PIGLIT:-} ]] || assert_contains "$expected" '{"result": "pass" }'
		if diff <(echo "$expected") <(cd plain && OPENCL_LAYERS=$LAYER results "$program") &&
			diff <(echo "$expected") <(cd twins && GPUPRINTF_OUTPUT=file:ring.txt OPENCL_LAYERS=$LAYER \
				results "$program"); then
			echo "same: $program: $(grep -o '"result": "[a-z]*"' <<<"$expected" || true)"
		else
			echo "differs: $program"
			differ=1
		fi
	done
	assert_eq 0 "$differ"
	[[ -e twins/ring.txt ]] || fail "no twin was built"
}

tap_main
