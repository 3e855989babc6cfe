#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python package on Vulkan, with no wrapper. vkrun runs inside Python, as a library.
. "$(dirname "$0")/../vulkan/lib.sh"
. "$(dirname "$0")/lib.sh"

setup() {
	export HOME=$PWD
	shader k.comp <<<'void main() { debugPrintfEXT("n=%d", 7); }'
}

# captures [COMMAND...] <PYTHON: that runs first, and may call new_instance().
captures() {
	"$@" /usr/bin/python3 -c "import ctypes, gpuprintf
vulkan, instance = ctypes.CDLL('libvulkan.so.1'), ctypes.c_void_p()
def new_instance():
    assert vulkan.vkCreateInstance((ctypes.c_int * 16)(1), None, ctypes.byref(instance)) == 0
$(cat)
with gpuprintf.capture() as lines:
    steps = (ctypes.c_char_p * 5)(b'', b'pipeline=k.comp.spv', b'run=1', b'wait')
    ctypes.CDLL('$GPF_BUILD/selftests/copies/vulkan.so').main(4, steps)
print([(line.api, line.message, line.args) for line in lines])"
}

CAPTURED="[('vulkan', 'n=7', (7,))]"

in_time() {
	assert_eq "$CAPTURED" "$(captures <<<'' 2>&1)"
	assert_eq "$CAPTURED" "$(captures <<<'new_instance(); vulkan.vkDestroyInstance(instance, None)' 2>&1)"
}

test_capture_works_though_the_loader_is_open_or_has_been_used() {
	each_driver in_time
}

too_late() {
	assert_fails captures <<<'new_instance()' 2>err
	assert_contains "$(<err)" "came too late: this process has already used Vulkan"
	assert_eq "$CAPTURED" "$(captures gpuprintf run -- <<<'new_instance()' 2>&1)"
}

test_an_earlier_instance_is_too_late_but_not_under_run() {
	each_driver too_late
}

tap_main
