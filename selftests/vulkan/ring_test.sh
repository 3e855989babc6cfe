#!/bin/bash
# SPDX-License-Identifier: MIT
# Floods, a full ring, the flight recorder, and shaders that hang.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

test_a_million_lines() {
	count_shader
	captured pipeline=count.comp.spv run=16384 wait >out
	same_lines <(count_lines 1048576) out
}

# What is still in the ring when the wait returns would come after the host's line.
test_lines_are_out_when_each_kind_of_wait_returns() {
	local wait steps=()

	count_shader
	for wait in queue device fence fence-status semaphore semaphore-value event query; do
		steps+=(by="$wait" run=100 wait say="$wait")
	done
	captured with=waits pipeline=count.comp.spv "${steps[@]}" submit2 "${steps[@]}" >out
	assert_eq "$(seq 6401 6401 $((6401 * 16)))" "$(grep -vn '^item' out | cut -d: -f1)"
}

test_a_small_ring_waits() {
	count_shader
	GPUPRINTF_RING_SIZE=64K validated captured pipeline=count.comp.spv run=2048 wait >out
	same_lines <(count_lines 131072) out
}

test_a_small_ring_waits_for_divergent_calls() {
	divergent_shader
	GPUPRINTF_RING_SIZE=64K captured pipeline=divergent.comp.spv run=1024 wait >out
	same_lines <(divergent_lines 65536) out
}

test_a_small_ring_waits_for_vertices_and_pixels() {
	triangle_shaders
	GPUPRINTF_RING_SIZE=64K captured with=drawing pipeline="$TRIANGLE" run=3,2000 wait >out
	assert_eq "36 2000" "$(grep ^pixel out | sort | uniq -c | awk '{ print $1 }' | uniq -c | xargs)"
	same_lines <(printf '%s\n' 'vertex '{0..2}' of instance '{0..1999}) <(grep -v ^pixel out | sort -u)
}

# accounted_for CALLS KIND: some were lost, and the rest of count.comp's lines are in run.json.
accounted_for() {
	local lost

	lost=$(jq -s --arg kind "$2" 'map(select(.loss == $kind).count) | add // 0' run.json)
	jq -r --arg kind "$2" 'select(.loss != $kind).message' run.json | sort >kept
	echo "$(wc -l <kept) kept, $lost $2"
	((lost > 0 && lost < $1))
	assert_eq "$1" $((lost + $(wc -l <kept))) "kept and lost"
	assert_eq "" "$(count_lines "$1" | sort | comm -13 - kept | head)" "wrong or repeated lines"
}

# with_late_reader STEP...: run.json is a pipe that nobody reads until the shader has ended.
with_late_reader() {
	local program

	rm -f pipe said
	mkfifo pipe
	GPUPRINTF_RING_SIZE=64K GPUPRINTF_OUTPUT=json:pipe captured "$@" >said &
	program=$!
	{
		wait_for has_lines 1 said
		cat
	} <pipe >run.json
	wait "$program"
}

drops() {
	count_shader -DTELL
	with_late_reader pipeline=count.comp.spv run=2048 until=101 say=ended wait
	accounted_for 131072 dropped
}

test_dropping_is_counted_exactly() {
	GPUPRINTF_FULL=drop drops
}

# Mesa 22.3 ends all of a shader's loops after 65,535 turns in all, so a call must not wait there.
test_debians_lavapipe_drops() {
	need_lavapipe
	use_driver debian
	drops
}

test_a_long_loop_gives_the_same_results_on_debians_lavapipe() {
	local steps=("push=60000" pipeline=long.comp.spv run wait words=8)

	need_lavapipe
	use_driver debian
	shader long.comp <<-'END'
		layout(local_size_x = 8) in;
		void main()
		{
			uint id = gl_LocalInvocationID.x, sum = id;
			for (uint i = 0; i < pushed[0]; i++) {
				debugPrintfEXT("turn %u", i);
				sum += 2;
			}
			words[id] = sum;
		}
	END
	assert_eq "words $(echo {120000..120007})" "$(native "${steps[@]}")"
	assert_eq "words $(echo {120000..120007})" \
		"$(GPUPRINTF_RING_SIZE=64K as_json run.json captured "${steps[@]}")"
	assert_eq 480000 "$(jq -s 'map(.count // 1) | add' run.json)" "kept and lost"
}

recorder() {
	GPUPRINTF_FULL=overwrite GPUPRINTF_RING_SIZE=1M as_json run.json validated captured \
		pipeline=count.comp.spv run=4096 wait pipeline=last.comp.spv run wait
	assert_eq "the last call" "$(tail -n 1 run.json | jq -r .message)"
	sed -i '$d' run.json
	accounted_for 262144 overwritten
}

test_the_flight_recorder_keeps_the_newest_calls() {
	count_shader
	shader last.comp <<<'void main() { debugPrintfEXT("the last call"); }'
	each_driver recorder
}

# Sets HANG to steps that print 64 lines, set word 0 and hang: on a real GPU, for only 2 s. Debian's
# lavapipe ends the loop, so on a CPU there are also more workgroups than it could ever finish.
hang_shader() {
	local stuck='words[1] == 0' clock='' size=65535,65535

	if [[ $DRIVER == gpu ]]; then
		stuck='clockRealtime2x32EXT().x - start < 2000000000u'
		clock='uint start = clockRealtime2x32EXT().x;'
		size=1
	fi
	shader hang.comp <<-END
		#extension GL_EXT_shader_realtime_clock : enable
		layout(local_size_x = 64) in;
		void main()
		{
			bool first = gl_WorkGroupID == uvec3(0);
			$clock
			if (first)
				debugPrintfEXT("last words of %u", gl_LocalInvocationID.x);
			memoryBarrierBuffer();
			barrier();
			if (first)
				words[0] = 1;
			while ($stuck)
				;
			${clock:+debugPrintfEXT(\"too late\");}
		}
	END
	HANG=(with="${clock:+clock}" pipeline=hang.comp.spv run="$size")
	printf 'last words of %s\n' {0..63} >expected
}

shows_while_it_hangs() {
	local program

	rm -f out
	(layered "$VKRUN" "${HANG[@]}" wait say=ended) >out &
	program=$!
	wait_for has_lines 64 out
	kill -KILL "$program"
	wait "$program" || assert_eq 137 $?
	same_lines expected out
}

test_lines_show_while_a_shader_hangs() {
	hang_shader
	each_driver shows_while_it_hangs
}

# The pipe stays open until the guardian has written what was left.
killed() {
	(layered "$VKRUN" "${HANG[@]}" until=0 kill) | cat >out || assert_eq 137 $?
	same_lines expected out
}

test_last_words_survive_a_kill() {
	hang_shader
	each_driver killed
}

# Nothing has read the ring by then, so these lines can only be the guardian's.
test_the_flight_recorder_survives_a_kill() {
	hang_shader
	GPUPRINTF_FULL=overwrite each_driver killed
}

test_the_flight_recorder_is_dumped_while_a_shader_hangs() {
	hang_shader
	GPUPRINTF_FULL=overwrite GPUPRINTF_OUTPUT=file:out layered "$VKRUN" "${HANG[@]}" until=0 \
		say=hung wait >said &
	wait_for has_lines 1 said
	[[ ! -s out ]]
	gpuprintf dump $!
	same_lines expected out
}

tap_main
