#!/bin/bash
# SPDX-License-Identifier: MIT
# The example, the manual's page, and a program that prints nothing.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"
# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

example() {
	local folder=$GPF_BUILD/examples/vulkan id=0 steps

	for steps in 0 1 7 2 5 8 16 3; do
		echo "hello from invocation $((id++)): $steps steps"
	done >expected
	assert_eq "" "$("$folder/hello" "$folder/hello.spv")" natively
	validated gpuprintf run "$folder/hello" "$folder/hello.spv" >out
	same_lines expected out
}

test_the_example() {
	need_built "$GPF_BUILD/examples/vulkan/hello" "needs glslang"
	each_driver example
}

test_the_manuals_page() {
	no_sanitizer "its program is built without one"
	check_guide vulkan.md
}

# state_of COMMAND...: its output, its threads, and how much of gpuprintf's memory it has mapped.
state_of() {
	local program

	rm -f said
	"$@" with=drawing pipeline=silent.comp.spv run pipeline="$TRIANGLE" run=3 wait words=2 \
		picture say=done sleep=60000 >said 2>&1 &
	program=$!
	wait_for grep -qs '^done' said
	cat said
	sort /proc/$program/task/*/comm
	grep -c memfd:gpuprintf /proc/$program/maps || true
	kill $program
}

silent() {
	local before

	before=$(state_of exec "$VKRUN")
	assert_match "$before" $'^words 0 7\npicture 36 '
	assert_eq "$before" "$(state_of layered "$VKRUN")"
}

test_a_program_that_prints_nothing_gets_no_ring_or_thread() {
	local stage

	triangle_shaders
	for stage in vert frag; do
		sed -i /debugPrintfEXT/d triangle.$stage
		glslangValidator --quiet -V triangle.$stage -o triangle.$stage.spv
	done
	shader silent.comp <<<'void main() { words[1] = 7; }'
	each_driver silent
}

tap_main
