#!/bin/bash
# SPDX-License-Identifier: MIT
# A shader's stage, from the ring to prefixes, JSON, the journal and gpuprintf log.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
need_journald "$@"
# shellcheck source=selftests/lib/daemon.sh
. "$GPF_SRC/selftests/lib/daemon.sh"

setup() {
	journalctl -q --rotate --vacuum-time=1us
	start_daemon
	defer stop_daemon
	shader a.comp <<<'void main() { debugPrintfEXT("same"); }'
}

# Each of three stages prints the same text from the same place, under the same name.
print_from_three_stages() {
	shader a.vert <<-'EOF'
		void main() {
			gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0, 1);
			if (gl_VertexIndex == 0) debugPrintfEXT("same");
		}
	EOF
	shader a.frag <<-'EOF'
		void main() { if (gl_FragCoord.x < 2 && gl_FragCoord.y < 1) debugPrintfEXT("same"); }
	EOF
	GPUPRINTF_OUTPUT=stdout,journal,json:json GPUPRINTF_PREFIX=1 captured with=drawing \
		pipeline=a.vert.spv,a.frag.spv run=3 wait pipeline=a.comp.spv run=1 wait >out
	wait_drained
}

after() {
	sed -n "s/.* $1 //p"
}

test_every_output_has_the_stage() {
	local keys='{message, api, stage, kernel, block, thread}' source

	print_from_three_stages
	after 'pid [0-9]*\( gpu [0-9]*\)\?' <out | sort | diff - <(printf '%s] same\n' 'compute block 0,0,0 thread 0,0,0' \
		'fragment thread '{0,1},0,0 'vertex thread 0,0,0')
	diff <(jq -c "$keys" json) <(gpuprintf log --api vulkan --json | jq -c "$keys")
	assert_eq $'same\nsame' "$(journal GPUPRINTF_STAGE=fragment)"
	for source in json --api=vulkan; do
		gpuprintf log "$source" --collapse | after 'kernel main' |
			diff - <(printf '%s: same\n' 'vertex thread 0,0,0' 'fragment thread 0-1,0,0' \
				'compute block 0,0,0 thread 0,0,0')
		assert_eq "vertex compute" "$(gpuprintf log "$source" --stage Vertex --stage compute --json |
			jq -r .stage | xargs)"
	done
	assert_eq "compute fragment fragment vertex" \
		"$(gpuprintf log json --last --json | jq -r .stage | sort | xargs)"
	gpuprintf log json --trace trace
	assert_eq "vertex,fragment,compute block 0,0,0" \
		"$(jq -r '[.traceEvents[] | select(.name == "thread_name").args.name] | join(",")' trace)"
}

test_a_callback_gets_lines_that_are_only_for_the_journal() {
	(VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation GPUPRINTF_OUTPUT=journal layered \
		"$GPF_BUILD/selftests/vulkan/listen" feature messenger pipeline=a.comp.spv run=1 wait) >out
	wait_drained
	assert_eq 1 "$(grep -c '^messenger .*same]$' out)"
	assert_eq same "$(journal GPUPRINTF_STAGE=compute)"
}

tap_main
