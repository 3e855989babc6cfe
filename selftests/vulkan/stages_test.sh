#!/bin/bash
# SPDX-License-Identifier: MIT
# Every stage's lines and origins, however its pipeline was built, with full validation below.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

# Vulkan lets a GPU run these stages more than once for the same input.
once() {
	if [[ $DRIVER == gpu ]]; then
		awk '!/^(vertex|tess-|geometry|intersection)/ || !seen[$0]++'
	else
		cat
	fi
}

# prints STEP... <ORIGINS: and the program's own output is what it is natively.
prints() {
	cat >expected
	assert_eq "$(native "$@")" "$(as_json run.json validated captured "$@")" "the results"
	same_lines expected <(origins <run.json | once)
}

compute_origins() {
	count_lines 128 | awk '{ printf "compute main %d,0,0 %d,0,0 %s\n", $2 / 64, $2 % 64, $0 }'
}

# vertex_origins VERTICES INSTANCES
vertex_origins() {
	local vertex instance

	for ((instance = 0; instance < $2; instance++)); do
		for ((vertex = 0; vertex < $1; vertex++)); do
			echo "vertex main 0,0,0 $vertex,$instance,0 vertex $vertex of instance $instance"
		done
	done
}

pixel_origins() {
	local x y

	for y in {0..7}; do
		for ((x = 0; x + y < 8; x++)); do
			echo "fragment main 0,0,0 $x,$y,0 pixel $x, $y"
		done
	done
}

# These take further features for vkrun, which choose how the pipeline is built.
compute() {
	compute_origins | prints with="${1:-}" pipeline=count.comp.spv run=2 wait words=64
}

triangle() {
	{
		vertex_origins 3 2
		pixel_origins
		pixel_origins
	} | prints with="drawing,${1:-}" pipeline="$TRIANGLE" run=3,2 wait picture
}

patches() {
	local patch i

	{
		vertex_origins 6 1
		for patch in 0 1; do
			for i in 0 1 2; do
				echo "tess-control main 0,0,0 $patch,$i,0 control point $i of patch $patch"
				echo "tess-evaluation main 0,0,0 $patch,0,0 corner" \
					"$((i == 0)), $((i == 1)), $((i == 2)) of patch $patch"
			done
			for i in 0 1; do
				echo "geometry main 0,0,0 $patch,$i,0 copy $i of primitive $patch"
			done
		done
		pixel_origins
	} | prints with="drawing,tessellation,geometry,${1:-}" pipeline="$PATCHES" run=6 wait picture
}

mesh() {
	local group i

	{
		for group in 0 1; do
			for i in 0 1; do
				echo "task main $group,0,0 $i,0,0 task $group.$i"
			done
			for i in 0 1 2; do
				echo "mesh main 0,$group,0 $i,0,0 mesh $group.$i"
			done
		done
		pixel_origins
	} | prints with="drawing,mesh,${1:-}" pipeline="$MESH" run=2 wait picture
}

ray_origins() {
	local y

	for y in 0 1; do
		while read -r stage x text; do
			echo "$stage main 0,0,0 $x,$y,0 ray $x, $y $text"
		done <<-'END'
			ray-generation 0 starts
			any-hit 0 may hit
			closest-hit 0 hits at 1.0
			callable 0 calls with 1
			ray-generation 0 ends with 10
			ray-generation 1 starts
			intersection 1 is in the box
			closest-hit 1 hits at 1.5
			callable 1 calls with 2
			ray-generation 1 ends with 20
			ray-generation 2 starts
			miss 2 misses
			callable 2 calls with 3
			ray-generation 2 ends with 30
		END
	done
}

rays() {
	ray_origins | prints with="rays,${1:-}" pipeline="$RAYS" run=3,2 wait words=6
}

test_compute() {
	count_shader
	each_driver compute
}

test_all_three_axes_of_a_grid() {
	shader grid.comp <<-'END'
		layout(local_size_x = 3, local_size_y = 2, local_size_z = 5) in;
		void main() { debugPrintfEXT("%v3u", gl_GlobalInvocationID); }
	END
	printf '%s\n' {0..5}\ {0..5}\ {0..9} | awk '{
		printf "compute main %d,%d,%d %d,%d,%d %d, %d, %d\n",
			$1 / 3, $2 / 2, $3 / 5, $1 % 3, $2 % 2, $3 % 5, $1, $2, $3
	}' | prints pipeline=grid.comp.spv run=2,3,2 wait
}

# The triangle's derivatives need helper invocations, which must print nothing.
test_vertex_and_fragment() {
	triangle_shaders
	each_driver triangle
}

test_tessellation_and_geometry() {
	patch_shaders
	each_driver patches
}

test_task_and_mesh() {
	need_features mesh
	mesh_shaders
	mesh
}

test_ray_tracing() {
	need_features rays
	ray_shaders
	rays
	# One ray's lines keep their order as it passes from shader to shader.
	assert_eq "$(ray_origins | grep 'ray 0, 1')" "$(origins <run.json | grep 'ray 0, 1')"
}

# leaves WAY: pixels of even x leave that way. They lead their groups, unless they are masked out.
leaves() {
	shader triangle.frag <<-END
		#extension GL_EXT_demote_to_helper_invocation : enable
		#extension GL_EXT_terminate_invocation : enable
		layout(location = 0) out vec4 color;
		void say() { debugPrintfEXT("pixel %v2u\n", uvec2(gl_FragCoord.xy)); }
		void main()
		{
			say();
			if (int(gl_FragCoord.x) % 2 == 0)
				$1;
			say();
			color = vec4($2);
		}
	END
	{
		vertex_origins 3 1
		pixel_origins
		pixel_origins | grep 'pixel [1357],'
	} >wanted
	each_driver draws_wanted
}

draws_wanted() {
	prints with=drawing pipeline="$TRIANGLE" run=3 wait picture <wanted
}

test_a_demoted_invocation_prints_no_more() {
	triangle_shaders
	leaves demote 'dFdx(gl_FragCoord.x) / 2'
}

test_a_discarded_invocation_prints_no_more() {
	triangle_shaders
	leaves discard 1
}

# every_kind FEATURE
every_kind() {
	need_features "$1,mesh,rays"
	count_shader
	patch_shaders
	mesh_shaders
	ray_shaders
	[[ $1 == libraries ]] || compute "$1"
	patches "$1"
	mesh "$1"
	# Rays have no shader objects, and their inline modules are in the deferred test.
	[[ $1 != libraries ]] || rays "$1"
}

test_inline_modules() {
	every_kind inline
}

test_pipeline_libraries() {
	every_kind libraries
}

test_shader_objects() {
	every_kind objects
}

# The validation layer crashes on these, even alone.
test_a_deferred_pipeline() {
	need_features rays,inline
	ray_shaders
	assert_eq "words 10 20 30" \
		"$(as_json run.json captured with=rays,deferred,inline pipeline="$RAYS" run=3,2 wait words=3)"
	same_lines <(ray_origins) <(origins <run.json | once)
}

# Without this, silence could mean that it looks at nothing.
test_the_validation_layer_sees_through_ours() {
	shader bad.comp <<<'void main() { debugPrintfEXT("%f", double(pushed[0])); }'
	validating findings with_warnings pipeline=bad.comp.spv >/dev/null
	assert_contains "$(<findings)" Float64
}

sanitize_only vertex_and_fragment tessellation_and_geometry a_deferred_pipeline
tap_main
