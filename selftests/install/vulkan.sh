# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# How each package's test checks the Vulkan layer. Source it after tap.sh.

# check_vulkan PREFIX: that installation captures a shader, on the machine's own drivers.
check_vulkan() {
	rm -f shader.out
	XDG_CACHE_HOME=$PWD "$1/bin/gpuprintf" run -o file:shader.out -- \
		"$1/lib/gpuprintf/gpuprintf-probe" vulkan </dev/null
	assert_eq "a test line from gpuprintf doctor" "$(sort -u shader.out)"
}

# check_vulkan_files <PATHS: the layer is among them, and its one manifest is where no loader looks.
check_vulkan_files() {
	assert_eq "lib/gpuprintf/libgpuprintf-vulkan.so
lib/gpuprintf/share/vulkan/implicit_layer.d/gpuprintf.json" \
		"$(grep -E 'vulkan\.so$|_layer\.d/.' | sed 's,.*/usr/lib/,lib/,' | sort)"
}
