#!/bin/bash
# SPDX-License-Identifier: MIT
# Vulkan's debug printf: gpuprintf beside the validation layer and no layer, in turns. It uses a
# real GPU if there is one, and else lavapipe; VULKAN_ON=gpu, conda or debian chooses. Every run's
# lines are checked, and a run is stopped after $LIMIT seconds. PARTS picks some of ALL_PARTS.
set -euo pipefail
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/../vulkan/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$GPF_SRC/selftests/vulkan/shaders.sh"
unset LP_NUM_THREADS
export LC_ALL=C
[[ ${VULKAN_ON:-} ]] || ! have_vulkan_gpu || use_driver gpu

ALL_PARTS="million one_line divergent vectors fragment sites mixed_sites silent"
RUNS=${RUNS:-5}
LIMIT=${LIMIT:-20}
RESULT=0
TAP_DIR=$(mktemp -d)
trap 'rm -rf "$TAP_DIR"' EXIT
cd "$TAP_DIR"

median() {
	sort -g | awk '{ all[NR] = $1 } END { print all[int(NR / 2) + 1] }'
}

none() {
	timeout -k 2 "$LIMIT" "$VKRUN" "$@"
}

peer() {
	as_peer none "$@"
}

ours() (
	layered timeout -k 2 "$LIMIT" "$VKRUN" "$@"
)

# race STEP...: each side's times go to SIDE.times. The steps must send the lines that the file
# "expected" has to the file "out". A side that fails is not run again, and SIDE.failed says why.
race() {
	local side run status

	sort -o expected expected
	rm -f ./*.times ./*.failed
	for ((run = 0; run < RUNS; run++)); do
		for side in none peer ours; do
			[[ ! -e $side.failed ]] || continue
			: >out
			status=0
			"$side" "$@" >/dev/null 2>>"$side.times" || status=$?
			if ((status == 124 || status == 137)); then
				echo "was stopped after $LIMIT s" >"$side.failed"
			elif ((status)); then
				echo "ended with status $status: $(tail -n 1 "$side.times")" >"$side.failed"
			elif [[ $side != none ]] && ! sort out | cmp -s - expected; then
				echo "printed wrong lines: $(wc -l <out) for $(wc -l <expected)" >"$side.failed"
			fi
		done
	done
	[[ ! -e ours.failed ]] || RESULT=1
}

# spent SIDE LABEL: in microseconds, or nothing if it failed.
spent() {
	[[ -e $1.failed ]] || sed -n "s/^$2 //p" "$1.times" | median
}

# row TITLE LABEL [NOTE [DIVISOR]]
row() {
	awk -v title="$1" -v note="${3:-}" -v each="${4:-1}" -v none="$(spent none "$2")" \
		-v peer="$(spent peer "$2")" -v ours="$(spent ours "$2")" '
		function ms(us) { return us == "" ? "-" : sprintf("%.3f", us / 1000 / each) }
		BEGIN {
			printf "  %-38s %9s %10s %10s %8s  %s\n", title, ms(none), ms(peer), ms(ours),
				peer && ours ? sprintf("%.2fx", peer / ours) : "-", note
		}'
	[[ ! -e none.failed ]] || echo "    The run with no layer $(<none.failed)"
	[[ ! -e peer.failed ]] || echo "    The validation layer $(<peer.failed)"
	[[ ! -e ours.failed ]] || echo "    gpuprintf $(<ours.failed)"
}

# lines TITLE NOTE WARMING SIZE STEP...: from the submit until the lines are in the file. A first
# run, of the size WARMING, has the driver compile the pipeline.
lines() {
	race "${@:5}" run="$3" wait record="$4" stdout=out \
		time submit wait stdout=/dev/null time=lines
	row "$1" lines "$2"
}

million() {
	local target=5

	[[ $DRIVER != gpu ]] || target=50
	count_shader
	count_lines 1048576 >expected
	lines "1,048,576 lines of three arguments" "target ${target}x" 1 16384 pipeline=count.comp.spv
}

one_line() {
	shader one.comp <<<'void main() { debugPrintfEXT("one line of %u\n", pushed[0]); }'
	seq 1000 | sed 's/.*/one line of 0/' >expected
	PEER_BUFFER=1024 race pipeline=one.comp.spv by=fence run wait \
		stdout=out time rounds=1000 stdout=/dev/null time=lines
	row "One line and a wait" lines "" 1000

	echo 'one line of 0' >expected
	PEER_BUFFER=1024 race stdout=out time pipeline=one.comp.spv run wait \
		close time=lines
	row "A whole program that prints one line" lines
}

divergent() {
	divergent_shader
	divergent_lines 262144 >expected
	lines "262,144 invocations that diverge" "" 1 4096 pipeline=divergent.comp.spv
}

vectors() {
	shader vectors.comp <<-'EOT'
		layout(local_size_x = 64) in;
		void main()
		{
			float x = gl_GlobalInvocationID.x;
			debugPrintfEXT("at %1.2v3f is %v4f\n", vec3(x, x / 4, -x - 1), x / vec4(2, 8, 16, 64));
		}
	EOT
	seq 0 262143 | awk '{ printf "at %1.2f, %1.2f, %1.2f is %f, %f, %f, %f\n",
		$1, $1 / 4, -$1 - 1, $1 / 2, $1 / 8, $1 / 16, $1 / 64 }' >expected
	lines "262,144 lines of seven floats" "" 1 4096 pipeline=vectors.comp.spv
}

fragment() {
	triangle_shaders
	sed '/debugPrintfEXT/d; 1,/^#line/d' triangle.vert | shader quiet.vert
	as_peer none with=drawing pipeline=quiet.vert.spv,triangle.frag.spv run=3 wait |
		awk '{ for (i = 0; i < 7000; i++) print }' >expected
	lines "252,000 lines of a fragment shader" "" 3,1 3,7000 with=drawing \
		pipeline=quiet.vert.spv,triangle.frag.spv
}

# build TITLE NOTE <CALLS: invocation N makes the call on line N + 1. Lavapipe leaves most of the
# compiling to a pipeline's first run, so that is shown too.
build() {
	{
		echo 'layout(local_size_x = 64) in; void main() { uint id = gl_GlobalInvocationID.x;'
		awk '{ print "if (id == " NR - 1 ") debugPrintfEXT(" $0 ");" }'
		echo 'words[id] = id; }'
	} | shader sites.comp
	count_shader
	PEER_BUFFER=16384 race pipeline=count.comp.spv run wait stdout=out \
		time pipeline=sites.comp.spv time=create run wait time=run
	row "$1" create "$2"
	row "Its first run" run
}

sites() {
	seq 0 49 | awk '{ printf "site %d of %d: %f %d\n", $1, $1, $1 / 2, 0 - $1 }' >expected
	seq 0 49 | sed 's/.*/"site & of %u: %f %d\\n", id, id * .5, -int(id)/' |
		build "Creating a pipeline with 50 sites" "target 0.5x"
}

# No two calls have the same types: the bits of a call's number choose them.
mixed_sites() {
	seq 0 49 | awk '{
		format = text = "site"; args = ""
		for (n = $1 + 2; n > 1; n = int(n / 2)) {
			format = format (n % 2 ? " %v2u" : " %u")
			args = args (n % 2 ? ", uvec2(id)" : ", id")
			text = text " " $1 (n % 2 ? ", " $1 : "")
		}
		print "\"" format "\\n\"" args
		print text >"expected"
	}' >calls
	build "The same, with 50 lists of types" "" <calls
}

silent() {
	local run work side

	shader silent.comp <<-'EOT'
		layout(local_size_x = 64) in;
		layout(constant_id = 0) const uint seed = 1;
		void main()
		{
			uint id = gl_GlobalInvocationID.x, value = words[id];
			for (uint i = 0; i < pushed[0]; i++)
				value = value * seed + uint(sin(value) * 100);
			words[id] = value;
		}
	EOT
	for ((run = 0; run < RUNS; run++)); do
		(as_peer layered timeout -k 2 "$LIMIT" "$GPF_BUILD/selftests/bench/vulkan-silent" \
			silent.comp.spv 200) || fail "vulkan-silent failed, or took over $LIMIT s"
	done >silent.times
	echo "A program that prints nothing: microseconds, and the change from no layer (target 1%)"
	printf '  %-20s %17s %17s %17s %17s\n' "" "no layer" "no layer again" validation gpuprintf
	for work in submit create; do
		printf '  %-20s' "$([[ $work == submit ]] && echo A submit and a wait || echo A new pipeline)"
		for side in none none-again peer gpuprintf; do
			printf ' %8.1f %+7.2f%%' \
				"$(awk -v key="$work $side" '$1 " " $2 == key { print $3 }' silent.times | median)" \
				"$(awk -v key="$work $side" '$1 " " $2 == key { print $4 * 100 - 100 }' silent.times | median)"
		done
		echo
	done
}

echo "Vulkan on $(native device), median of $RUNS runs"
printf '  %-38s %9s %10s %10s %8s\n' ms "no layer" validation gpuprintf faster
for part in ${PARTS:-$ALL_PARTS}; do
	[[ " $ALL_PARTS " == *" $part "* ]] || fail "PARTS may have only: $ALL_PARTS"
	"$part"
done
((RESULT == 0))
