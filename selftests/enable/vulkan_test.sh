#!/bin/bash
# SPDX-License-Identifier: MIT
# Each way of turning Vulkan's layer on, under the old loader and the new, and what doctor says.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../vulkan/lib.sh"
. "$(dirname "$0")/../vulkan/quirks.sh"

no_sanitizer "the other runtimes that doctor tries refuse it"

setup() {
	own_machine
	install_tools
	# Doctor would try these too, which is slow.
	rm -f /etc/OpenCL/vendors/*
	mkdir home
	export HOME=$PWD/home
	unset XDG_{CACHE_HOME,RUNTIME_DIR,CONFIG_HOME,CONFIG_DIRS} VK_IMPLICIT_LAYER_PATH
	shader k.comp <<<'void main() { debugPrintfEXT("hello %d", 7); }'
}

# prints TEXT [COMMAND...]: the lines go to a file, which only gpuprintf can reach.
prints() {
	: >out
	assert_eq "" "$(GPUPRINTF_OUTPUT=file:out "${@:2}" "$VKRUN" pipeline=k.comp.spv run=1 wait 2>&1)"
	assert_eq "$1" "$(<out)"
}

# rows: doctor's rows for Vulkan and their remedies, with one space between words.
rows() {
	{ gpuprintf doctor || true; } | awk '/^[^ ]/ { ours = $2 == "vulkan" } ours { $1 = $1; print }'
}

test_run_and_env() {
	local lines

	each_driver prints "hello 7" gpuprintf run --
	mapfile -t lines < <(gpuprintf env | grep ^XDG)
	each_driver prints "hello 7" env "${lines[@]}"
	prints "" env "${lines[@]}" GPUPRINTF_CAPTURE=0
	prints ""
}

test_run_where_the_loader_is_kept_from_its_usual_folders() {
	VK_IMPLICIT_LAYER_PATH=$PWD/home each_driver prints "hello 7" gpuprintf run --
}

test_an_installation_with_an_odd_name() {
	local odd=$'my "tools":\\ é'

	cp -r tools/ "$odd"
	each_driver prints "hello 7" "$odd/bin/gpuprintf" run --
	"$odd/bin/gpuprintf" enable --user >/dev/null
	each_driver prints "hello 7"
}

test_the_machine_is_enabled_and_disabled() {
	snapshot >before
	assert_contains "$(gpuprintf enable)" "vulkan  captured, by /etc/vulkan/implicit_layer.d/"
	each_driver prints "hello 7"
	# The loader then finds the layer twice.
	each_driver prints "hello 7" gpuprintf run --
	prints "" env GPUPRINTF_CAPTURE=0
	"${NOBODY[@]}" cat /etc/vulkan/implicit_layer.d/gpuprintf{.json,/libgpuprintf-vulkan.so} >/dev/null
	gpuprintf disable >/dev/null
	snapshot | diff before -
	prints ""
}

test_a_user_needs_no_variable() {
	XDG_CONFIG_HOME=$HOME/settings gpuprintf enable --user >/dev/null
	each_driver prints "hello 7"
	prints "hello 7" env XDG_CONFIG_HOME="$HOME/settings"
	prints "" env HOME=/nonexistent
	assert_lacks "$(sh -c '. ~/.profile; env; cat ~/.config/environment.d/*')" XDG_CONFIG_DIRS
	gpuprintf disable --user >/dev/null
	assert_eq "" "$(find home -name '*gpuprintf*' -o -name vulkan)"
	prints ""
}

test_programs_run_as_before_once_the_installation_is_gone() {
	gpuprintf enable --user >/dev/null
	rm -r "${TOOLS:?}"/*
	each_driver prints ""
}

test_doctor_before_and_after_enable() {
	assert_match "$(rows)" "^ok vulkan .*: a line arrived.*not captured: gpuprintf is not enabled"
	gpuprintf enable >/dev/null
	assert_contains "$(rows)" "ok vulkan a program started now is captured"
	assert_match "$(VK_IMPLICIT_LAYER_PATH=$PWD/home rows)" "FAIL .* VK_IMPLICIT_LAYER_PATH hides"
	rm /etc/vulkan/implicit_layer.d/gpuprintf.json
	assert_match "$(rows)" "FAIL .* missing or out of date.*sudo gpuprintf enable mends"
	gpuprintf disable >/dev/null
	gpuprintf enable --user >/dev/null
	assert_contains "$(rows)" "ok vulkan a program started now is captured"
	rm ~/.config/vulkan/implicit_layer.d/gpuprintf.json
	assert_match "$(rows)" "FAIL .* missing or out of date.*gpuprintf enable --user mends"
}

test_doctor_says_that_a_setting_keeps_the_layer_out() {
	assert_match "$(VK_LOADER_LAYERS_DISABLE='~implicit~' rows)" \
		"^FAIL vulkan .*: no line arrived.*VK_LOADER_LAYERS_DISABLE"
}

test_doctor_names_a_missing_feature_and_blames_no_door() {
	gpuprintf enable >/dev/null
	QUIRK=shaderInt64 quirky rows >said
	assert_match "$(<said)" "^FAIL vulkan .*: no line arrived.*lacks shaderInt64.*a newer driver"
	assert_lacks "$(<said)" "started now"
}

no_driver() {
	assert_eq "-- vulkan no driver is installed that works here" "$(VK_DRIVER_FILES=$PWD/none rows)"
}

test_doctor_is_calm_with_no_driver_or_no_loader() {
	each_driver no_driver
	use_driver debian
	rm /usr/lib/*/libvulkan.so*
	assert_eq "-- vulkan libvulkan.so.1 is not installed" "$(rows)"
}

tap_main
