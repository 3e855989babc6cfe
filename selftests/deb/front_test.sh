#!/bin/bash
# SPDX-License-Identifier: MIT
# The packages carry the front library, without passing it off as NVIDIA's, and the Vulkan layer.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../front/lib.sh"
. "$(dirname "$0")/../install/vulkan.sh"

compgen -G "$GPF_BUILD/dist/*.deb" >/dev/null || skip "needs make deb"

test_no_package_provides_or_needs_a_driver() {
	local deb

	for deb in "$GPF_BUILD"/dist/*.deb; do
		assert_lacks "$(dpkg -c "$deb")" libcuda.so
		dpkg -e "$deb" "${deb##*/}"
	done
	grep -q '^libgpuprintf 0 ' libgpuprintf0_*/shlibs
	assert_fails grep -r --exclude=md5sums -e libcuda -e libze ./*.deb
}

test_the_packaged_command_finds_the_front() {
	dpkg -x "$GPF_BUILD"/dist/gpuprintf_*.deb root
	dpkg -x "$GPF_BUILD"/dist/libgpuprintf0_*.deb root
	install "$BUILT/library.so" root/usr/lib/libgpuprintf.so.0
	assert_eq "$(captured system)" "$(root/usr/bin/gpuprintf run "$CLIENT" 2>&1)"
}

test_the_vulkan_layer_is_installed_but_not_turned_on() {
	local deb

	for deb in "$GPF_BUILD"/dist/*.deb; do
		dpkg -x "$deb" root
	done
	check_vulkan root/usr
	find root | check_vulkan_files
}

tap_main
