#!/bin/bash
# SPDX-License-Identifier: MIT
# A program's debug callback gets its shaders' lines, as it does from the validation layer alone.

# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/ring.sh
. "$GPF_SRC/selftests/vulkan/ring.sh"

LISTEN=$GPF_BUILD/selftests/vulkan/listen
# Only the settings that a test makes count. Most checks are slow, and none is wanted here.
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation XDG_DATA_HOME=/nonexistent \
	VK_LAYER_DEBUG_ACTION=VK_DBG_LAYER_ACTION_IGNORE VK_LAYER_VALIDATE_CORE=0

# Without the device's address, which older releases put in the text.
tidy() {
	sed 's/handle = 0x[0-9a-f]*/handle/'
}

alone() {
	"$LISTEN" "$@" | tidy
}

ours() {
	(layered "$LISTEN" "$@") | tidy
}

# Leaves only a shader's own text of each message, after "heard".
# shellcheck disable=SC2016
texts() {
	sed -E 's/^(messenger|reporter) .*DebugPrintf:\$(.*)\]$/heard \2/'
}

one_line() {
	shader a.comp <<<'void main() { debugPrintfEXT("line %d", 1); }'
}

# Its calls come from one thread, and so in order.
counting() {
	shader a.comp <<-EOF
		void main() {
			for (int i = 1; i <= $1; i++) debugPrintfEXT("line %d", i);
			${2:-}
		}
	EOF
}

same_messages() {
	local steps=(feature messenger reporter pipeline=a.comp.spv run=1 wait say=waited)

	shader a.comp <<-'EOF'
		void main() {
			debugPrintfEXT("no newline %d", 1);
			debugPrintfEXT("100%% | %1.2v2f\n", vec2(1.5));
			debugPrintfEXT("two\nlines\n\n");
		}
	EOF
	alone "${steps[@]}" >expected
	assert_eq 6 "$(grep -c '^messenger\|^reporter' expected)"
	ours "${steps[@]}" | diff expected -
}

test_messages_are_the_validation_layers_own() {
	same_messages
}

test_an_older_validation_layer_has_its_own_wording() {
	need_lavapipe
	VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d same_messages
}

# goes WHERE STEP...: to the "callback" or to "stdout", both with gpuprintf and without.
goes() {
	local steps=("${@:2}" messenger pipeline=a.comp.spv run=1 wait) expected="line 1"

	[[ $1 == stdout ]] || expected="heard $expected"
	assert_eq "$expected" "$(ours "${steps[@]}" | texts)" "${*:2} $(env | grep PRINTF)"
	assert_eq "$expected" "$(alone "${steps[@]}" | texts)" "the validation layer alone"
}

test_every_way_to_turn_printf_on_counts() {
	one_line
	goes callback setting=printf_enable
	VK_LAYER_PRINTF_ONLY_PRESET=1 goes callback
	VK_KHRONOS_VALIDATION_PRINTF_ENABLE=True goes callback
	VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT goes callback
	mkdir named
	printf '%s\r\n' '# khronos_validation.printf_to_stdout = true' '' \
		'  khronos_validation.printf_enable=true # a comment' >named/vk_layer_settings.txt
	VK_LAYER_SETTINGS_PATH=named goes callback
}

test_the_environment_outranks_the_file_and_that_the_program() {
	one_line
	goes stdout setting=printf_enable setting=printf_to_stdout
	echo 'khronos_validation.printf_to_stdout = false' >vk_layer_settings.txt
	goes callback setting=printf_enable setting=printf_to_stdout
	VK_LAYER_PRINTF_TO_STDOUT=1 goes stdout feature
}

test_lines_that_no_callback_would_get_go_to_stdout() {
	local run=(pipeline=a.comp.spv run=1 wait)

	one_line
	assert_eq "line 1" "$(ours messenger "${run[@]}")"
	assert_eq "line 1" "$(ours feature deaf "${run[@]}")"
	assert_eq "line 1" "$(VK_INSTANCE_LAYERS='' ours feature messenger "${run[@]}")"
	assert_eq $'line 1\nheard line 1\nline 1' \
		"$(ours feature "${run[@]}" messenger run=1 wait destroy run=1 wait | texts)"
}

test_every_kind_of_wait_returns_after_the_lines() {
	local steps=() kind

	counting 3
	for kind in {0..7}; do
		steps+=("by=$kind" run=1 wait "say=waited $kind")
		printf '%s\n' "heard line "{1..3} "waited $kind"
	done >expected
	ours feature messenger pipeline=a.comp.spv "${steps[@]}" | texts | diff expected -
}

test_files_get_the_lines_too() {
	one_line
	assert_eq "heard line 1" "$(GPUPRINTF_OUTPUT=stdout,file:text,json:json \
		ours feature messenger pipeline=a.comp.spv run=1 wait | texts)"
	assert_eq "line 1" "$(<text)"
	assert_eq '["line 1","compute","line %d"]' "$(jq -c '[.message, .stage, .format]' json)"
}

# The first line is printed before the wait begins, when the callback cannot have the lock.
test_a_waiting_thread_may_hold_the_callbacks_lock() {
	need_lavapipe
	counting 5000
	GPUPRINTF_RING_SIZE=64K ours feature messenger pipeline=a.comp.spv lock run=1 heard=1 wait \
		say=waited unlock | texts >lines
	{
		seq -f 'heard line %g' 2 5000
		printf '%s\n' waited "heard line 1"
	} | diff - lines
}

# The callback is held up until the shader has ended, so the ring overflows.
test_dropped_calls_are_counted_on_stdout() {
	local dropped

	counting 5000
	GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K ours feature messenger pipeline=a.comp.spv lock by=6 \
		run=1 wait unlock | texts >lines
	dropped=$(awk '/^gpuprintf: .* dropped/ { n += $2 } END { print n + 0 }' lines)
	((dropped)) || fail "nothing was dropped"
	assert_eq 5000 $(($(grep -c '^\(heard \)\?line' lines) + dropped))
}

# Those that the callback has not had by then go to stdout.
test_an_exit_with_no_wait_loses_no_line() {
	counting 3
	ours feature messenger pipeline=a.comp.spv run=1 exit | texts >lines
	assert_eq "$(seq -f 'line %g' 3)" "$(sed 's/^heard //' lines)"
}

# exits_in_callback STEP...
exits_in_callback() {
	(layered timeout 20 "$LISTEN" feature messenger pipeline=a.comp.spv leave=2 "$@") >out
	assert_eq "$(seq -f 'line %g' 5)" "$(texts <out | sed -n 's/^\(heard \)\?line/line/p' | sort)" "$*"
}

test_a_callback_may_exit() {
	counting 5
	exits_in_callback run=1 wait
	exits_in_callback run=1 pause
}

# The second run's lines lie behind an unfinished record, so only the loss brings them.
test_a_callback_may_exit_on_a_lost_devices_line() {
	need_lavapipe
	counting 1
	disguise stuck,lost
	VK_LAYER_PATH+=:$VULKAN_TOOLS/layers
	VK_INSTANCE_LAYERS+=:VK_LAYER_KHRONOS_validation
	(layered timeout 20 "$LISTEN" feature messenger pipeline=a.comp.spv leave=2 run=1 wait run=1 wait) >out
	assert_eq "heard line 1,heard line 1" "$(texts <out | grep line | paste -sd,)"
}

# hang COUNT STEP...: prints that many lines and hangs. Is killed once stdout has $SHOWN lines.
hang() {
	local pid

	need_lavapipe
	counting "$1" 'while (words[0] == 0);'
	layered "$LISTEN" feature messenger pipeline=a.comp.spv "${@:2}" >out &
	pid=$!
	defer kill -9 "$pid"
	wait_for has_lines "${SHOWN:-$1}" out
	kill -9 "$pid"
}

test_lines_arrive_while_a_wait_hangs() {
	hang 100 lock run=1 wait
	texts <out | sort -k3n | diff <(seq -f 'heard line %g' 100) -
}

test_lines_arrive_while_the_program_is_elsewhere() {
	hang 100 run=1 pause
	texts <out | diff <(seq -f 'heard line %g' 100) -
}

test_what_the_callback_had_not_got_is_on_stdout_after_a_kill() {
	need_lavapipe
	counting 100
	layered "$LISTEN" feature messenger pipeline=a.comp.spv stall=3 by=6 run=1 pause >out &
	defer kill -9 $!
	wait_for has_lines 2 out
	kill -9 $!
	wait_for grep -qx 'line 100' out
	texts <out | sed 's/^heard //' | sort -u -k2n | diff <(seq -f 'line %g' 100) -
}

sanitize_only messages_are_the_validation_layers_own the_environment_outranks_the_file_and_that_the_program \
	a_waiting_thread_may_hold_the_callbacks_lock
tap_main
