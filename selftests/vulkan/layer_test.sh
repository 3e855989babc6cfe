#!/bin/bash
# SPDX-License-Identifier: MIT
# The layer as the loader and a program see it: devices, handles, names and what can be saved.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"
# shellcheck source=selftests/vulkan/quirks.sh
. "$(dirname "$0")/quirks.sh"

REQUEST=$GPF_BUILD/selftests/vulkan/request
HANDLES=$GPF_BUILD/selftests/vulkan/handles
NOT_CAPTURED="gpuprintf: Vulkan printf is not captured:"

# saying WORD: makes WORD.comp.spv, which prints that.
saying() {
	TARGET=vulkan1.0 shader "$1.comp" <<<"void main() { debugPrintfEXT(\"$1\"); }"
}

setup() {
	saying hello
	TARGET=vulkan1.0 shader quiet.comp <<<'void main() {}'
}

under() {
	(layered "$@")
}

# kernels COMMAND...: the kernel of each of its lines, joined by commas.
kernels() {
	rm -f lines.jsonl
	GPUPRINTF_OUTPUT=json:lines.jsonl "$@"
	jq -r .kernel lines.jsonl | paste -sd,
}

# Its list of layers, and the one extension, are left out.
device_info() {
	"$@" vulkaninfo 2>&1 | sed -e '/^Layers:/,/^Presentable Surfaces\|^Device Groups/d' \
		-e '/VK_KHR_shader_non_semantic_info\|^Device Extensions: count/d' \
		-e '/^\s*\(budget\|usage\) *=/d'
}

same_device_info() {
	assert_contains "$(under vulkaninfo 2>&1)" VK_LAYER_GPUPRINTF_printf
	device_info env >expected
	assert_contains "$(<expected)" shaderInt64
	device_info under | diff expected -
}

test_vulkaninfo_only_gains_the_layer() {
	[[ $DRIVER != gpu ]] || command -v vulkaninfo || skip "needs vulkaninfo"
	each_driver same_device_info
}

same_functions() {
	local words

	for words in "" api=0 api=1 api=3 "api=1 extension=VK_EXT_external_memory_host"; do
		# shellcheck disable=SC2086
		set -- "$REQUEST" $words functions
		"$@" <names >expected
		assert_contains "$(<expected)" vkCreateShaderModule
		under "$@" <names | diff expected -
	done
}

test_a_device_has_the_functions_that_it_would_natively() {
	cc -E - <<<'#include <vulkan/vulkan.h>' >header || {
		[[ $DRIVER == gpu ]] && skip "needs a compiler and Vulkan's headers"
	}
	grep -ow 'vk[A-Z]\w*' header | sort -u >names
	printf '%s\n' vk{Create{ShadersEXT,PipelineBinariesKHR},GetPipelineKeyKHR} v >>names
	each_driver same_functions
}

valid_requests() {
	local words

	for words in "" api=1 api=2 "api=1 extension=VK_KHR_buffer_device_address"; do
		# shellcheck disable=SC2086
		assert_eq hello "$(validated under "$REQUEST" $words \
			extension=VK_KHR_shader_non_semantic_info run=hello.comp.spv 2>&1)" "$words"
	done
}

test_a_device_that_asks_for_nothing_prints() {
	each_driver valid_requests
}

test_a_read_only_chain_of_unknown_structures_arrives_whole() {
	shader model.comp <<<$'#pragma use_vulkan_memory_model\nvoid main() { debugPrintfEXT("hello"); }'
	assert_eq "across pages,at the end,hello" \
		"$(quirky under "$REQUEST" api=2 chain run=model.comp.spv 2>errors | paste -sd,)"
	assert_lacks "$(<errors)" gpuprintf
}

# lacks CAUSE WORD...: only a shader that prints brings a line, which names the cause.
lacks() {
	quirky under "$REQUEST" "${@:2}" run=quiet.comp.spv >out 2>&1
	assert_lacks "$(<out)" gpuprintf
	quirky under "$REQUEST" "${@:2}" run=hello.comp.spv >out 2>&1
	assert_lacks "$(<out)" hello
	assert_match "$(grep gpuprintf out)" "^$NOT_CAPTURED [^"$'\n'"]* lacks $1\$"
}

test_a_device_that_lacks_something_runs_natively_and_says_why() {
	local feature

	for feature in shaderInt64 bufferDeviceAddress shaderBufferInt64Atomics \
		vulkanMemoryModelDeviceScope; do
		QUIRK=$feature lacks $feature api=2 chain
	done
	QUIRK=version lacks "Vulkan 1.1"
	QUIRK=refusal lacks "a feature that it lists, as its driver refused it" api=1
	QUIRK=refusal lacks "a feature that it lists, as its driver refused it" api=2 chain
	need_lavapipe
	lacks "a single GPU, as it is a device group" api=1 group
	lacks "access to the host's memory, as it has a protected queue" api=1 protected
	lacks "bufferDeviceAddress, as VK_EXT_buffer_device_address rules it out" api=1 \
		extension=VK_EXT_buffer_device_address
}

test_a_stage_that_cannot_store_leaves_the_others_printing() {
	local pair

	triangle_shaders
	for pair in fragmentStoresAndAtomics:vertex vertexPipelineStoresAndAtomics:pixel; do
		QUIRK=${pair%:*} quirky with_warnings with=drawing pipeline="$TRIANGLE" run=3 wait \
			>out 2>errors
		assert_eq "${pair#*:}" "$(cut -d' ' -f1 out | sort -u)"
		assert_eq 1 "$(grep -c "is not captured" errors)"
	done
}

untouched() {
	local expected

	set -- "$REQUEST" api=3 messages run=hello.comp.spv
	expected=$("$@" 2>&1)
	assert_eq "${expected:+$expected$'\n'}hello" "$(under "$@" 2>&1)"
	assert_eq "$expected" "$(GPUPRINTF_NO_VULKAN_LAYER=1 under "$@" 2>&1)"
	assert_eq "$expected" "$(GPUPRINTF_CAPTURE=0 LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded \
		under "$@" 2>&1)"
	assert_contains "$(cat loaded.*)" libgpuprintf-vulkan.so
	assert_lacks "$(cat loaded.*)" libgpuprintf.so
	rm loaded.*
}

test_a_program_that_opts_out_runs_untouched() {
	each_driver untouched
}

# The loader of a 32-bit program would see what this one sees of a 32-bit layer.
skips_other_size() {
	XDG_DATA_DIRS=$PWD/share "$REQUEST" messages run=hello.comp.spv >out 2>&1
	assert_eq "$("$REQUEST" messages 2>&1)" "$(<out)"
}

test_a_program_of_another_word_size_skips_the_layer() {
	mkdir -p share/vulkan/implicit_layer.d
	sed 's/"library_arch": "64"/"library_arch": "32"/' \
		"$GPF_BUILD"/lib/gpuprintf/share/vulkan/implicit_layer.d/gpuprintf.json \
		>share/vulkan/implicit_layer.d/gpuprintf.json
	each_driver skips_other_size
}

found_twice() {
	assert_eq "$(under "$REQUEST" messages run=hello.comp.spv 2>&1)" \
		"$(XDG_DATA_DIRS=$GPF_BUILD/lib/gpuprintf/share:/usr/local/share:/usr/share \
			under "$REQUEST" messages run=hello.comp.spv 2>&1)"
	assert_eq hello "$(XDG_DATA_DIRS=$PWD/other/lib/gpuprintf/share:/usr/share \
		under "$REQUEST" run=hello.comp.spv 2>&1)"
}

test_a_layer_that_is_found_twice_prints_once() {
	mkdir -p other/lib/gpuprintf
	cp -a "$GPF_BUILD"/lib/libgpuprintf.so.0 other/lib
	cp -a "$GPF_BUILD"/lib/gpuprintf/{share,libgpuprintf-vulkan.so} other/lib/gpuprintf
	each_driver found_twice
}

# The copy has another name, as in a wheel, and other words, which show whose layer has run.
test_the_first_copy_of_the_library_is_the_layer() {
	no_sanitizer "its runtime must be the first library"
	mkdir -p wheel/gpuprintf
	cp "$GPF_BUILD/lib/gpuprintf/gpuprintf-guard" wheel/gpuprintf
	LC_ALL=C sed 's/libgpuprintf\.so\.0/libgpuprintf-w.so/g; s/Vulkan printf is/Wheels printf is/g' \
		"$GPF_BUILD/lib/libgpuprintf.so.0" >wheel/libgpuprintf-w.so
	set -- under env LD_PRELOAD="$PWD/wheel/libgpuprintf-w.so" "$REQUEST" run=hello.comp.spv
	assert_eq hello "$("$@" 2>&1)"
	assert_contains "$(QUIRK=version quirky "$@" 2>&1)" "Wheels printf is not captured"
}

follows_names() {
	assert_eq main,first,main,second,second,module,stage \
		"$(kernels validated under "$HANDLES" names hello.comp.spv)"
}

test_names_follow_modules_stages_and_lone_pipelines() {
	each_driver follows_names
	assert_eq marked "$(kernels quirky under "$HANDLES" marker hello.comp.spv)"
	need_features objects
	assert_eq object "$(kernels captured with=names,objects name=object \
		pipeline=hello.comp.spv run=1 wait)"
}

test_one_call_makes_pipelines_that_print_and_that_do_not() {
	saying again
	assert_eq $'hello\nagain' "$(validated under "$HANDLES" batch {quiet,hello,again}.comp.spv 2>&1)"
}

test_a_linked_pipeline_names_its_libraries_shaders() {
	triangle_shaders
	set -- validated captured with=names,drawing,libraries name=linked \
		pipeline=triangle.vert.spv,triangle.frag.spv run=3 wait
	assert_eq $'pixel\nvertex' "$("$@" 2>&1 | cut -d' ' -f1 | sort -u)"
	assert_eq linked "$(kernels "$@" | tr , '\n' | sort -u)"
}

test_inline_code_in_shader_groups_prints() {
	local first word

	need_lavapipe
	shader quiet.vert <<<'void main() { gl_Position = vec4(0); }'
	for word in first last; do
		shader $word.vert <<<"void main() { gl_Position = vec4(0); debugPrintfEXT(\"$word\"); }"
	done
	for first in quiet first; do
		assert_eq "3 last" "$(quirky under "$HANDLES" groups {$first,last}.vert.spv 2>&1 | uniq -c | xargs)"
	done
}

test_a_deferred_build_keeps_its_code() {
	local how

	need_features rays
	ray_shaders
	captured with=rays pipeline="$RAYS" run=3 wait | sort >expected
	assert_contains "$(<expected)" "ray 2, 0 misses"
	for how in inline inline,libraries; do
		rm -f lines.jsonl
		# Freed memory is spoiled, so that the driver cannot build from it.
		MALLOC_PERTURB_=90 GPUPRINTF_OUTPUT=stdout,json:lines.jsonl quirky captured \
			with=rays,deferred,names,$how name=late pipeline="$RAYS" run=3 wait |
			sort | diff expected -
		assert_eq late "$(jq -r .kernel lines.jsonl | sort -u)"
	done
}

test_nothing_that_is_saved_comes_from_a_shader_that_prints() {
	local ours

	saying again
	assert_eq "$(quirky "$HANDLES" saved quiet.comp.spv 2>&1)" \
		"$(quirky under "$HANDLES" saved quiet.comp.spv 2>&1)"
	quirky under "$HANDLES" saved hello.comp.spv >out 2>errors
	ours=$(head -1 out)
	assert_match "$ours" '^identifier [0-9a-f]{64}$'
	assert_eq "$ours,$ours,global d2,key 2d,cached 1000483000 0,binaries -3 0" "$(paste -sd, out)"
	assert_match "$(<errors)" '^gpuprintf: .*vkCreatePipelineBinariesKHR\(\) fails for it$'
	assert_contains "$(quirky under "$HANDLES" saved hello.comp.spv 2>&1)" "$ours"
	assert_lacks "$(quirky under "$HANDLES" saved again.comp.spv 2>&1)" "$ours"
}

# Makes the two stages for "handles save", of which the first may have a STATEMENT.
object_shaders() {
	need_features drawing,objects
	shader a.vert <<-EOT
		layout(constant_id = 0) const uint number = 1;
		void main() { gl_Position = vec4(0); if (gl_VertexIndex == 0) { $1; } }
	EOT
	shader a.frag <<<'void main() {}'
}

test_the_binary_of_a_shader_object_prints_in_another_run() {
	local incompatible="result 1000482000"

	object_shaders 'debugPrintfEXT("number %u", number)'
	validated under "$HANDLES" save a.{vert,frag}.spv vert frag
	assert_eq "number 42" "$(GPUPRINTF_RING_SIZE=1M validated under "$HANDLES" load vert frag 2>&1)"
	assert_eq "$incompatible" "$("$HANDLES" load vert frag)"
	head -c -1 vert >short
	LC_ALL=C sed 's/number %u/number %d/' vert >changed
	for file in short changed; do
		assert_eq "$incompatible" "$(under "$HANDLES" load $file frag)"
	done
}

test_the_binary_of_a_quiet_shader_object_is_the_drivers() {
	# NVIDIA's driver refuses this binary even without gpuprintf.
	need_lavapipe
	object_shaders ""
	under "$HANDLES" save a.{vert,frag}.spv vert frag
	assert_eq "" "$("$HANDLES" load vert frag 2>&1)"
	assert_eq "" "$(under "$HANDLES" load vert frag 2>&1)"
}

test_threads_make_and_destroy_devices_and_pipelines_at_once() {
	assert_eq "7 hello" "$(under "$HANDLES" threads hello.comp.spv 2>&1 | uniq -c | xargs)"
}

sanitize_only inline_code_in_shader_groups_prints \
	a_read_only_chain_of_unknown_structures_arrives_whole \
	one_call_makes_pipelines_that_print_and_that_do_not \
	the_binary_of_a_shader_object_prints_in_another_run \
	threads_make_and_destroy_devices_and_pipelines_at_once

tap_main
