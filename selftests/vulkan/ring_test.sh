#!/bin/bash
# SPDX-License-Identifier: MIT
# A flood, each stage on a small ring, the flight recorder, and shaders that hang.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

test_a_million_lines() {
	count_shader
	captured pipeline=count.comp.spv run=16384 wait >out
	same_lines <(count_lines 1048576) out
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

# each_line_times COUNT: how many different lines "out" has, if it has each so many times.
each_line_times() {
	sort out | uniq -c | awk -v count="$1" '$1 != count { print "wrong:" $0; exit } END { print NR }'
}

test_a_small_ring_waits_for_tasks_and_meshes() {
	need_features mesh
	mesh_shaders
	GPUPRINTF_RING_SIZE=64K captured with=drawing,mesh pipeline="$MESH" repeat=500 run=2 wait >out
	assert_eq 46 "$(each_line_times 500)"
}

# A GPU may run an intersection shader more than once for a ray.
test_a_small_ring_waits_for_rays() {
	need_features rays
	ray_shaders
	GPUPRINTF_RING_SIZE=64K captured with=rays pipeline="$RAYS" run=3,5000 wait >all
	grep 'in the box' all | sort -u | cat - <(grep -v 'in the box' all) >out
	assert_eq $((14 * 5000)) "$(each_line_times 1)"
}

# Mesa 22.3 ends all of a shader's loops after 65,535 turns in all, so a call must take none.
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
	local lost

	GPUPRINTF_FULL=overwrite GPUPRINTF_RING_SIZE=1M as_json run.json validated captured \
		with=drawing pipeline=count.comp.spv run=4096 pipeline="$TRIANGLE" run=3 wait
	lost=$(jq 'select(.loss == "overwritten").count' run.json)
	jq -r 'select(.loss != "overwritten").message' run.json >all
	assert_eq "36 pixel 3 vertex" "$(tail -n 39 all | cut -d' ' -f1 | sort | uniq -c | xargs)"
	head -n -39 all | sort >kept
	((lost > 0 && lost < 262144))
	assert_eq 262144 $((lost + $(wc -l <kept))) "kept and overwritten"
	assert_eq "" "$(count_lines 262144 | sort | comm -13 - kept)" "wrong or repeated lines"
}

test_the_flight_recorder_keeps_the_newest_calls() {
	count_shader
	triangle_shaders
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

sanitize_only a_small_ring_waits the_flight_recorder_keeps_the_newest_calls
tap_main
