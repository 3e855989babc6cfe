#!/bin/bash
# SPDX-License-Identifier: MIT
# The rewriter by itself: the sites that it finds, and that spirv-val accepts all that it emits.
. "$(dirname "$0")/../lib/tap.sh"

TOOL=$GPF_BUILD/selftests/spirv/tool
ENTRIES=$GPF_SRC/selftests/spirv/entries.spvasm

# compile FILE [OPTION]... <GLSL: into in.spv.
compile() {
	{ printf '#version 460\n#extension GL_EXT_debug_printf : require\n' && cat; } >"$1"
	glslangValidator --quiet -V "${@:2}" "$1" -o in.spv
}

# rewrites VULKAN SITES: in.spv has these sites, and is valid for every kind of device.
rewrites() {
	mkdir -p out
	assert_eq "$2" "$("$TOOL" in.spv out)"
	assert_eq 24 "$(find out -name '*.spv' | wc -l)"
	for module in out/*.spv; do
		spirv-val --target-env "vulkan$1" "$module" || fail "$module is invalid"
	done
}

left_alone() {
	assert_eq "left alone: $1" "$("$TOOL" in.spv)" "${2:-}"
}

# assemble SED-SCRIPT: entries.spvasm, so changed.
assemble() {
	sed "$1" "$ENTRIES" | spirv-as --target-env spv1.3 -o in.spv -
}

test_every_version_and_both_memory_models() {
	local versions=(1.1 1.1 1.1 1.1 1.2 1.2 1.3) minor

	for minor in {0..6}; do
		compile a.comp --target-env "spirv1.$minor" <<<'void main() { debugPrintfEXT("x %d", 1); }'
		rewrites "${versions[minor]}" 'main stage 6 :0 "x %d" 2x1'
	done
	compile a.comp --target-env vulkan1.2 <<-'END'
		#extension GL_KHR_memory_scope_semantics : require
		#pragma use_vulkan_memory_model
		void main() { debugPrintfEXT("x"); }
	END
	assert_contains "$(spirv-dis in.spv)" "Logical Vulkan"
	rewrites 1.2 'main stage 6 :0 "x"'
}

test_every_stage() {
	local ray='#extension GL_EXT_ray_tracing : require' mesh='#extension GL_EXT_mesh_shader : require'
	local names=(vert tesc tese geom frag comp task mesh rgen rint rahit rchit rmiss rcall) i
	local heads=("" "layout(vertices = 3) out;" "layout(triangles) in;"
		"layout(points) in; layout(points, max_vertices = 1) out;" "" "" "$mesh"
		"$mesh"$'\n'"layout(points, max_vertices = 1, max_primitives = 1) out;"
		"$ray" "$ray" "$ray" "$ray" "$ray" "$ray")

	for i in "${!names[@]}"; do
		compile "a.${names[i]}" --target-env vulkan1.2 \
			<<<"${heads[i]}"$'\n''void main() { debugPrintfEXT("%f", 1.5); }'
		rewrites 1.2 "main stage $((i + 1)) :0 \"%f\" 10x1"
	done
}

test_a_modules_own_built_ins_are_used() {
	compile a.frag --target-env vulkan1.3 <<-'END'
		#extension GL_EXT_demote_to_helper_invocation : require
		void main() {
			if (gl_FragCoord.x > 4) demote;
			debugPrintfEXT("%v4f %d", gl_FragCoord, gl_HelperInvocation);
		}
	END
	rewrites 1.3 'main stage 5 :0 "%v4f %d" 10x4 6x1'
	assert_eq 1 "$(spirv-dis out/0.spv | grep -c 'BuiltIn FragCoord')"
}

test_every_type_of_argument() {
	compile a.comp --target-env vulkan1.2 <<-'END'
		#extension GL_EXT_shader_explicit_arithmetic_types : require
		#extension GL_EXT_buffer_reference : require
		layout(buffer_reference) buffer Word { uint value; };
		layout(push_constant) uniform Push { Word word; };
		void main() {
			debugPrintfEXT("narrow", int8_t(1), uint16_t(1), float16_t(1), i16vec3(1), f16vec2(1));
			debugPrintfEXT("wide", int64_t(1), u64vec2(1), 1.0lf, dvec3(1), word);
			debugPrintfEXT("other", true, bvec2(true), uvec3(1), ivec4(1), mat2(1));
		}
	END
	rewrites 1.2 'main stage 6 :0 "narrow" 18x1 6x1 10x1 22x3 10x2
main stage 6 :0 "wide" 3x1 7x2 11x1 11x3 15x1
main stage 6 :0 "other" 6x1 6x2 6x3 2x4 14x1'
}

test_values_that_a_module_may_only_convert() {
	compile a.comp --target-env vulkan1.2 <<-'END'
		#extension GL_EXT_shader_16bit_storage : require
		layout(binding = 0) buffer Data { f16vec4 halves; };
		void main() { debugPrintfEXT("%v4f", halves); }
	END
	rewrites 1.2 'main stage 6 :0 "%v4f" 10x4'
}

test_arguments_past_the_limits_are_marked() {
	compile a.comp --target-env vulkan1.1 <<-END
		void main() {
			debugPrintfEXT("many"$(printf ', %d' {1..65}));
			debugPrintfEXT("wide"$(printf ', dvec4(%d)' {1..64}));
		}
	END
	rewrites 1.1 "main stage 6 :0 \"many\"$(printf ' 2x1%.0s' {1..64}) excess
main stage 6 :0 \"wide\"$(printf ' 11x4%.0s' {1..62}) excess"
}

test_both_kinds_of_debug_information() {
	for option in -g -gVS; do
		compile a.comp "$option" <<-'END'
			void f() {
				debugPrintfEXT("one");
			}
			void main() {
				f();
				debugPrintfEXT("two");
			}
		END
		rewrites 1.1 $'main stage 6 a.comp:8 "two"\nmain stage 6 a.comp:4 "one"'
	done
}

test_each_entry_point_has_the_sites_that_it_reaches() {
	local sites='corner stage 1 all.slang:12 "shared %d" 2x1
shade stage 5 all.slang:12 "shared %d" 2x1
sum stage 6 :0 "own %s" 14x1
sum stage 6 all.slang:12 "shared %d" 2x1'

	assemble ""
	rewrites 1.1 "$sites"
	spirv-as --target-env spv1.6 -o in.spv "$ENTRIES"
	rewrites 1.3 "$sites"
}

# Older assemblers lack OpMemberDecorateIdEXT, so it is given as numbers.
test_a_decoration_that_is_newer_than_the_headers() {
	assemble '/^OpName %call/a !0x00051407 %block !0 !5125 %seven'
	assert_contains "$("$TOOL" in.spv)" '"shared %d"'
}

test_a_module_that_does_not_print_is_left_alone() {
	compile a.comp <<<'void main() {}'
	left_alone "it does not import debug printf"
	assemble '/OpFunctionCall\|%own_text %file/d'
	left_alone "no entry point prints"
}

test_what_cannot_be_rewritten_says_why() {
	assemble 's/Logical GLSL450/Physical64 OpenCL/'
	left_alone "its addressing model is not one of Vulkan's"
	assemble 's/OpEntryPoint GLCompute/OpEntryPoint Kernel/'
	left_alone "it prints from a stage that gpuprintf does not know"
	assemble 's/%shade "shade"/%corner "shade"/'
	left_alone "two of its entry points are the same function"
	assemble 's/%shared_text %seven/%shared_text %nothing/'
	left_alone "an argument of a call is not a value of any known type"
}

test_a_malformed_module_is_left_alone() {
	local edit size

	# shellcheck disable=SC2016
	for edit in '$d' '/OpMemoryModel/d' '/OpMemoryModel/p' '/^%file = /p' 's/1 %dead_text/1 %seven/' \
		's/1 %dead_text/2 %dead_text/' 's/%3 = OpFunctionCall %void %shared/&_too/' \
		's/%sum "sum"/%seven "sum"/' '/^%11 = /d' '$a OpCapability Int64' '$a OpName %sum "late"'; do
		assemble "$edit"
		left_alone "its SPIR-V is malformed" "$edit"
	done
	assemble ""
	size=$(stat -c %s in.spv)
	for size in $((size - 1)) $((size - 12)) $((size / 2 & ~3 | 2)); do
		truncate -s "$size" in.spv
		left_alone "its SPIR-V is malformed" "$size bytes"
	done
}

tap_main
