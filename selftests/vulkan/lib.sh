# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the Vulkan tests share. They run on conda-forge's lavapipe, or on Debian's after
# "use_driver debian". With VULKAN_ON=gpu they run on the machine's own driver instead.
# VULKAN_TOOLS may name a copy of the folder that scripts/vulkan-tools makes.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

VKRUN=$GPF_BUILD/selftests/vulkan/vkrun
VULKAN_TOOLS=${VULKAN_TOOLS:-$("$GPF_SRC/scripts/vulkan-tools")} || exit 1
# A test that runs another passes on the machine's own settings.
export OWN_LIBRARY_PATH=${OWN_LIBRARY_PATH-${LD_LIBRARY_PATH:-}}
export OWN_DRIVER_FILES=${OWN_DRIVER_FILES-${VK_DRIVER_FILES:-}}

export GPUPRINTF_OUTPUT=stdout
export PATH=$VULKAN_TOOLS/bin:$PATH VK_LAYER_PATH=$VULKAN_TOOLS/layers
# No driver keeps compiled shaders on disk, and Mesa's own layer does not look for a display.
export MESA_SHADER_CACHE_DISABLE=true __GL_SHADER_DISK_CACHE=0 NODEVICE_SELECT=1
# Threads must meet on every machine, and must not swamp a large one.
export LP_NUM_THREADS=4
# Mesa and LLVM never free what they set up.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0

# use_driver conda|debian|gpu: each lavapipe comes with its own distribution's loader.
use_driver() {
	local icds=(/usr/share/vulkan/icd.d/lvp_icd*.json)

	DRIVER=$1
	export LD_LIBRARY_PATH=$VULKAN_TOOLS/runtime${OWN_LIBRARY_PATH:+:$OWN_LIBRARY_PATH}
	[[ $1 == debian ]] || LD_LIBRARY_PATH=$VULKAN_TOOLS/loader:$LD_LIBRARY_PATH
	case $1 in
	conda) export VK_DRIVER_FILES=$VULKAN_TOOLS/lavapipe/icd.json ;;
	debian) export VK_DRIVER_FILES=${icds[0]} ;;
	gpu) export VK_DRIVER_FILES=$OWN_DRIVER_FILES ;;
	*) fail "unknown driver: $1" ;;
	esac
	[[ $VK_DRIVER_FILES ]] || unset VK_DRIVER_FILES
}

use_driver "${VULKAN_ON:-conda}"

have_vulkan_gpu() (
	use_driver gpu
	[[ $("$VKRUN" device 2>/dev/null) == *"(GPU)" ]]
)

need_lavapipe() {
	[[ $DRIVER != gpu ]] || skip "is about lavapipe"
}

# each_driver COMMAND...: on both lavapipes, or on the one driver that VULKAN_ON names.
each_driver() {
	local driver

	for driver in ${VULKAN_ON:-debian conda}; do
		echo "on $driver"
		use_driver "$driver"
		"$@"
	done
}

# need_features FEATURE,...: as vkrun's "with" takes them.
need_features() {
	local why status=0

	why=$("$VKRUN" with="$1" wait 2>&1) || status=$?
	((status != 77)) || skip "$why"
	assert_eq 0 "$status" "$why"
}

# shader NAME.STAGE [GLSLANG OPTION]... <GLSL: makes NAME.STAGE.spv, for $TARGET or else for Vulkan
# 1.2. The text needs no #version, and has rig/rig.h's words[] and pushed[]. Its first line is 1.
shader() {
	cat - /dev/fd/3 3<&0 >"$1" <<-'EOT'
		#version 460
		#extension GL_EXT_debug_printf : require
		layout(binding = 0) coherent volatile buffer Words { uint words[]; };
		layout(push_constant) uniform Pushed { uint pushed[8]; };
		#line 1
	EOT
	glslangValidator --quiet --target-env "${TARGET:-vulkan1.2}" "${@:2}" "$1" -o "$1.spv" >&2
}

native() {
	"$VKRUN" "$@"
}

# layered COMMAND...: with gpuprintf's layer. It replaces the shell, so call it in a subshell.
layered() {
	XDG_DATA_DIRS=$GPF_BUILD/lib/gpuprintf/share:${XDG_DATA_DIRS:-/usr/local/share:/usr/share} \
		exec "$@"
}

with_warnings() {
	(layered "$VKRUN" "$@")
}

# Fails if gpuprintf has anything to say, such as that it dropped a call.
captured() {
	unwarned with_warnings "$@"
}

# validating FILE COMMAND...: the validation layer, which is below ours, writes its findings there.
validating() {
	VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_LOG_FILENAME=$1 \
		VK_LAYER_REPORT_FLAGS=error,warn VK_LAYER_VALIDATE_SYNC=1 \
		VK_LAYER_CHECK_SHADERS_CACHING=0 "${@:2}"
}

# validated COMMAND...: fails if the validation layer finds anything, or was not loaded.
validated() {
	local log=$TAP_DIR/validation status=0

	rm -f "$log"
	validating "$log" "$@" >"$log.out" || status=$?
	sed '/^Validation Layer Info - Logging/d' "$log.out"
	[[ -e $log ]] || fail "the validation layer was not loaded"
	assert_eq "" "$(<"$log")" "the validation layer's findings"
	return "$status"
}

# same_lines EXPECTED ACTUAL: two files, or <(...), that have the same lines in any order.
same_lines() {
	diff <(LC_ALL=C sort "$1") <(LC_ALL=C sort "$2") >"$TAP_DIR/difference" ||
		fail "line ${BASH_LINENO[0]}: < is missing, > is unwanted:
$(head -n 20 "$TAP_DIR/difference")"
}

# origins <JSON: "STAGE KERNEL BLOCK THREAD MESSAGE" for each line.
origins() {
	jq -r 'if .api != "vulkan" or .launch != 0 then error("not from Vulkan: \(.)") else . end |
		"\(.stage) \(.kernel) \(.block | join(",")) \(.thread | join(",")) \(.message)"'
}

# as_json FILE COMMAND...
as_json() {
	rm -f "$1"
	GPUPRINTF_OUTPUT=json:$1 "${@:2}"
}

# as_peer COMMAND...: the validation layer does the printing, with $PEER_BUFFER bytes or 64 MiB.
as_peer() {
	VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_PRINTF_ONLY_PRESET=1 \
		VK_LAYER_PRINTF_TO_STDOUT=1 VK_LAYER_PRINTF_BUFFER_SIZE=${PEER_BUFFER:-67108864} \
		VK_LAYER_REPORT_FLAGS=error "$@"
}
