#!/bin/bash
# SPDX-License-Identifier: MIT
# Each kind of term keeps just the calls that it should.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

# Two compute shaders with different names and files. The first has two sites.
grids() {
	local size='layout(local_size_x = 4, local_size_y = 2, local_size_z = 2) in;'

	shader fruit.comp -g <<-END
		$size
		void main()
		{
			debugPrintfEXT("apple");
			debugPrintfEXT("pear");
		}
	END
	shader roots.comp -g <<<"$size void main() { debugPrintfEXT(\"beet\"); }"
	STEPS=(with=names name=orchard pipeline=fruit.comp.spv "run=3,2,2"
		name=field pipeline=roots.comp.spv "run=3,2,2" wait)
	as_json all.json captured "${STEPS[@]}"
	assert_eq 576 "$(wc -l <all.json)"
}

filtered() {
	GPUPRINTF_FILTER=$1 as_json kept.json captured "${STEPS[@]}"
	touch kept.json
}

# keeps FILTER JQ: of the lines in all.json, those for which that is true.
keeps() {
	echo "filter: $1"
	filtered "$1"
	same_lines <(jq -c "select($2)" all.json | origins) <(origins <kept.json)
}

# counts FILTER "COUNT TEXT..."
counts() {
	filtered "$1"
	assert_eq "$2" "$(jq -r '.message | split(" ")[0]' kept.json | sort | uniq -c | xargs)" "$1"
}

test_terms_about_a_site() {
	grids
	keeps 'format=app*e format=bee level=info' '.message != "pear"'
	keeps 'kernel=chard !format=apple' '.message == "pear"'
	keeps 'file=fruit.comp:4' '.message == "apple"'
	keeps '!file=fruit.comp:5 !kernel=field' '.message == "apple"'
	keeps level=warn false
	RANK=3 keeps 'rank=2-3 file=roots.comp' '.message == "beet"'
	RANK=3 keeps '!rank=3' false
}

test_terms_about_a_place() {
	grids
	keeps 'block=1-2 block.z=1 thread=1-2 thread.y=0' \
		'.block[0] >= 1 and .block[2] == 1 and (.thread[0] | . == 1 or . == 2) and .thread[1] == 0'
	keeps 'block=2,1,0 thread=3,0-1,1' '.block == [2,1,0] and .thread[0] == 3 and .thread[2] == 1'
	keeps '!block=1 !block.y=0 !thread=0-1 !thread.z=1' \
		'.block[0] != 1 and .block[1] != 0 and .thread[0] > 1 and .thread[2] != 1'
}

# Each site has 192 calls.
test_terms_that_count() {
	grids
	counts 'first=5 !format=pear' '5 apple 5 beet'
	counts 'every=10 kernel=field' '20 beet'
	counts 'every=50 first=3 kernel=field' '3 beet'
	counts 'first=110 !first=100 kernel=field' '10 beet'
	counts '!every=3 kernel=field' '128 beet'
	counts 'thread=3 every=2 kernel=field' '24 beet'
	assert_eq 3 "$(jq '.thread[0]' kept.json | sort -u)"
}

# Helper invocations must not be counted. Lavapipe's vertices write a record each.
test_vertices_and_pixels() {
	triangle_shaders
	STEPS=(with=drawing pipeline="$TRIANGLE" "run=3,2" wait)
	as_json all.json captured "${STEPS[@]}"
	keeps 'thread=1-2 !thread.y=0' '(.thread[0] | . == 1 or . == 2) and .thread[1] != 0'
	counts first=4 '4 pixel 4 vertex'
	counts 'every=2 format=pixel' '36 pixel'
}

sanitize_only vertices_and_pixels
tap_main
