#!/bin/bash
# SPDX-License-Identifier: MIT
# Shaders of many shapes, versions and languages, with full validation below.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

# prints STEP...: the lines of the file "expected", and the same results as natively.
prints() {
	rm -f out
	assert_eq "$(native "$@")" "$(GPUPRINTF_OUTPUT=file:out validated captured "$@")" "the results"
	same_lines expected out
}

test_divergent_calls() {
	divergent_shader
	divergent_lines 4096 >expected
	each_driver prints pipeline=divergent.comp.spv run=64 wait
}

test_calls_in_loops_keep_their_order_and_the_results() {
	shader loops.comp <<-'END'
		layout(local_size_x = 50) in;
		shared uint steps[50];
		uint next(uint id, uint n)
		{
			debugPrintfEXT("%u: %u", id, n);
			if (n % 2 == 0)
				return n / 2;
			return 3 * n + 1;
		}
		void main()
		{
			uint id = gl_LocalInvocationID.x, count = 0;
			for (uint n = id + 1; n != 1; n = next(id, n))
				if (++count == 40)
					break;
			steps[id] = count;
			barrier();
			debugPrintfEXT("%u: its neighbour took %u", id, steps[(id + 1) % 50]);
			words[id] = steps[49 - id];
		}
	END
	awk 'function walk(id, loud, n, count) {
		for (n = id + 1; n != 1 && ++count < 40; n = n % 2 ? 3 * n + 1 : n / 2)
			if (loud)
				print id ": " n
		return count + 0
	}
	BEGIN {
		for (id = 0; id < 50; id++) {
			walk(id, 1)
			print id ": its neighbour took " walk((id + 1) % 50, 0)
		}
	}' >expected
	each_driver prints pipeline=loops.comp.spv run wait words=50
	assert_eq "$(<expected)" "$(sort -snk1,1 out)"

	# Now the loop has OpPhi instructions, and the function is gone.
	spirv-opt -O loops.comp.spv -o optimized.spv
	prints pipeline=optimized.spv run wait words=50
}

test_specialization_constants() {
	shader special.comp <<-'END'
		layout(local_size_x_id = 0) in;
		layout(constant_id = 1) const int factor = 1;
		void main() { debugPrintfEXT("%u times %d", gl_LocalInvocationID.x, factor); }
	END
	printf '%s\n' {0..2}' times 7' {0..99}' times -2' >expected
	prints spec=3,7 pipeline=special.comp.spv run spec=100,-2 pipeline=special.comp.spv run wait
}

# GLSL cannot express this. $1 has the entry points and their modes.
shared_function() {
	spirv-as --target-env vulkan1.1 -o shared.spv - <<-END
		OpCapability Shader
		OpExtension "SPV_KHR_non_semantic_info"
		%printf = OpExtInstImport "NonSemantic.DebugPrintf"
		OpMemoryModel Logical GLSL450
		$1
		%format = OpString "called with %u"
		%void = OpTypeVoid
		%uint = OpTypeInt 32 0
		%plain = OpTypeFunction %void
		%unary = OpTypeFunction %void %uint
		%one = OpConstant %uint 1
		%two = OpConstant %uint 2
		%say = OpFunction %void None %unary
		%value = OpFunctionParameter %uint
		%10 = OpLabel
		%11 = OpExtInst %void %printf 1 %format %value
		OpReturn
		OpFunctionEnd
		%a = OpFunction %void None %plain
		%20 = OpLabel
		%21 = OpFunctionCall %void %say %one
		OpReturn
		OpFunctionEnd
		%b = OpFunction %void None %plain
		%30 = OpLabel
		%31 = OpFunctionCall %void %say %two
		OpReturn
		OpFunctionEnd
	END
}

# has_origins STEP...: those of the file "expected".
has_origins() {
	as_json run.json validated captured "$@"
	same_lines expected <(origins <run.json)
}

test_a_function_that_two_kernels_share() {
	shared_function 'OpEntryPoint GLCompute %a "first"
		OpEntryPoint GLCompute %b "second"
		OpExecutionMode %a LocalSize 2 1 1
		OpExecutionMode %b LocalSize 1 2 1'
	printf 'compute %s\n' 'first 0,0,0 '{0,1}',0,0 called with 1' \
		'second '{0,1}',0,0 0,'{0,1}',0 called with 2' >expected
	each_driver has_origins pipeline=shared.spv:first run pipeline=shared.spv:second run=2 wait
}

test_a_function_that_two_stages_share() {
	shared_function 'OpEntryPoint GLCompute %a "count"
		OpEntryPoint Fragment %b "paint"
		OpExecutionMode %a LocalSize 2 1 1
		OpExecutionMode %b OriginUpperLeft'
	shader dot.vert <<<'void main() {
		gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.5 / 32 - 1, 0, 1); }'
	printf '%s\n' 'compute count 0,0,0 '{0,1}',0,0 called with 1' \
		'fragment paint 0,0,0 '{0\,0,0\,1,1\,0}',0 called with 2' >expected
	each_driver has_origins with=drawing pipeline=shared.spv:count run \
		pipeline=dot.vert.spv,shared.spv:paint run=3 wait
}

# versions API SPIR-V...: one program of that version of Vulkan runs a module of each version.
versions() {
	local version steps=()

	rm -f expected
	for version in "${@:2}"; do
		TARGET=spirv$version count_shader -V
		assert_contains "$(spirv-dis count.comp.spv)" "; Version: $version"
		mv count.comp.spv "$version.spv"
		steps+=(pipeline="$version.spv" run)
		count_lines 64 >>expected
	done
	each_driver prints api="$1" "${steps[@]}" wait words=64
}

test_vulkan_1_0() {
	versions 1.0 1.0
}

test_vulkan_1_1() {
	versions 1.1 1.1 1.2 1.3
}

test_vulkan_1_2() {
	versions 1.2 1.4 1.5
}

test_vulkan_1_3() {
	versions 1.3 1.6
}

# The other tests have GLSL's model. This program does not ask for the device scope.
test_vulkans_memory_model() {
	TARGET=vulkan1.1 shader model.comp <<-'END'
		#pragma use_vulkan_memory_model
		#extension GL_KHR_memory_scope_semantics : require
		layout(local_size_x = 64) in;
		void main() { debugPrintfEXT("item %u", gl_GlobalInvocationID.x); }
	END
	assert_contains "$(spirv-dis model.comp.spv)" "OpMemoryModel Logical Vulkan"
	printf 'item %s\n' {0..127} >expected
	prints api=1.1 with=memory-model pipeline=model.comp.spv run=2 wait
	each_driver prints with=memory-model pipeline=model.comp.spv run=2 wait
}

test_hlsl() {
	cat >scale.hlsl <<-'END'
		[[vk::binding(0)]] RWStructuredBuffer<uint> words;

		[numthreads(2, 1, 1)]
		void scale(uint3 id : SV_DispatchThreadID)
		{
			words[id.x] = id.x * 3;
			printf("item %u is %1.1v2f\n", id.x, float2(id.x, 0.5));
		}
	END
	glslangValidator --quiet -V -D -S comp -e scale --target-env vulkan1.1 scale.hlsl -o scale.spv
	printf 'compute scale %s, 0.5\n' '0,0,0 0,0,0 item 0 is 0.0' '0,0,0 1,0,0 item 1 is 1.0' \
		'1,0,0 0,0,0 item 2 is 2.0' '1,0,0 1,0,0 item 3 is 3.0' >expected
	each_driver has_origins pipeline=scale.spv:scale run=2 wait
}

# sites [GLSLANG OPTION]
sites() {
	printf '%s\n' '' 'void say() { debugPrintfEXT("included"); }' >say.glsl
	shader sites.comp "$@" <<-'END'
		#extension GL_GOOGLE_include_directive : require
		#include "say.glsl"
		void main()
		{
			debugPrintfEXT("first");
			say();
			debugPrintfEXT("last");
		}
	END
	as_json run.json validated captured pipeline=sites.comp.spv run wait
	jq -r '"\(.message)@\(.file // "" | sub(".*/"; "")):\(.line)"' run.json | xargs
}

test_file_and_line() {
	local known='first@sites.comp:5 included@say.glsl:2 last@sites.comp:7'

	assert_eq "$known" "$(sites -g)" "from OpLine"
	assert_eq "$known" "$(sites -gV)" "from NonSemantic.Shader.DebugInfo.100"
	assert_contains "$(spirv-dis sites.comp.spv)" " DebugLine "
	assert_eq 'first@:null included@:null last@:null' "$(sites)"
}

# kernel_of STEP...
kernel_of() {
	as_json run.json validated captured with=names "$@" pipeline=one.comp.spv run wait
	jq -r .kernel run.json
}

test_a_debug_name_is_the_kernel() {
	shader one.comp <<<'void main() { debugPrintfEXT("one"); }'
	assert_eq 'blur "x"' "$(kernel_of module-name='blur "x"')"
	assert_eq sharpen "$(kernel_of name=sharpen)"
	assert_eq sharpen "$(kernel_of with=inline name=sharpen)"
	need_features objects
	assert_eq sharpen "$(kernel_of with=objects name=sharpen)"
}

# crowd.comp prints nothing, but its 244 sites of 1 KiB fill the ring's table, as reloads would.
crowd_shader() {
	{
		echo 'layout(constant_id = 9) const bool loud = false; void main() { if (loud) {'
		printf 'debugPrintfEXT("%01004d");\n' {1..244}
		echo '} }'
	} | shader crowd.comp
}

test_shaders_print_once_the_table_of_sites_is_full() {
	local steps=(module=crowd.comp.spv pipeline=divergent.comp.spv run=4 wait)

	crowd_shader
	divergent_shader
	divergent_lines 256 >expected
	each_driver prints "${steps[@]}"
	GPUPRINTF_RING_SIZE=64K prints "${steps[@]}"
	GPUPRINTF_FULL=overwrite prints "${steps[@]}"

	shared_function 'OpEntryPoint GLCompute %a "a_name_that_is_longer"
		OpEntryPoint GLCompute %b "second"
		OpExecutionMode %a LocalSize 3 1 1
		OpExecutionMode %b LocalSize 1 2 1'
	# There is no room for the debug name either.
	steps=(with=names module=crowd.comp.spv name=blur pipeline=shared.spv:a_name_that_is_longer run
		pipeline=shared.spv:second run wait)
	printf 'compute %s\n' 'a_name_that_is_longer 0,0,0 '{0..2}',0,0 called with 1' \
		'second 0,0,0 0,'{0,1}',0 called with 2' >expected
	has_origins "${steps[@]}"
	sed -i /second/d expected
	GPUPRINTF_FILTER='!kernel=second' has_origins "${steps[@]}"
}

# In each run the ring is elsewhere, and the shader's site has another number.
cached_runs() {
	rm -f cache
	count_lines 64 >expected
	GPUPRINTF_OUTPUT=file:first captured cache=cache pipeline=count.comp.spv run wait
	same_lines expected first
	rm first
	[[ -s cache ]]
	assert_eq "words 0 1 4" "$(native cache=cache pipeline=count.comp.spv run wait words=3)"
	echo one >>expected
	GPUPRINTF_RING_SIZE=1M prints cache=cache pipeline=one.comp.spv run pipeline=count.comp.spv \
		run wait words=64
}

test_a_pipeline_cache_from_another_run() {
	count_shader
	shader one.comp <<<'void main() { debugPrintfEXT("one"); }'
	# The drivers' own caches on disk are part of this.
	unset MESA_SHADER_CACHE_DISABLE __GL_SHADER_DISK_CACHE
	export MESA_SHADER_CACHE_DIR=$PWD __GL_SHADER_DISK_CACHE_PATH=$PWD
	each_driver cached_runs
}

sanitize_only a_function_that_two_stages_share vulkan_1_0 file_and_line \
	shaders_print_once_the_table_of_sites_is_full
tap_main
