#!/bin/bash
# SPDX-License-Identifier: MIT
# The life of the RPM packages under rpm, DKMS and systemd. The guest is Debian, so dependencies go
# unchecked. The tests build on each other. "make check-rpm" runs this.
# timeout: 2400

if [[ ! ${GPF_GUEST:-} ]]; then
	. "$(dirname "$0")/../lib/tap.sh"
	compgen -G "$GPF_BUILD/dist/*.rpm" >/dev/null || skip "needs make rpm"
	kernel=$(scripts/guest/kernel default) || exit
	exec scripts/guest/run -k default -t 2300 -a 'slub_debug=- page_poison=0' \
		-b dkms -b gcc -b "linux-headers-$(<"$kernel/release")" -b libc6-dev -b pkgconf -b rpm \
		bash selftests/rpm/packages_test.sh
fi
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../deb/lib.sh"
. "$(dirname "$0")/../install/vulkan.sh"

packages=(/build/dist/*.{noarch,x86_64}.rpm)
count=/usr/local/bin/count
MANIFEST=/usr/lib/gpuprintf-enabled/manifest

# Debian's rpm must be told that this is meant.
change() {
	rpm --force-debian --nodeps "$@" >said 2>&1 || fail "rpm $1 failed: $(<said)"
	assert_lacks "$(<said)" "scriptlet failed"
	assert_lacks "$(<said)" "socket mode"
}

# install/dkms builds drivers against these files.
assert_serves_drivers() {
	local folder

	folder=/lib/modules/$(uname -r)/gpuprintf
	grep -qw gpuprintf_log_create "$folder/Module.symvers"
	ls "$folder"/{driver.mk,kmod/include/linux/gpuprintf.h,uapi/gpuprintf/record.h}
}

test_no_package_provides_or_needs_a_driver() {
	rpm -qp --provides --requires "${packages[@]}" >names
	grep -q '^libgpuprintf.so.0()' names
	assert_fails grep -e libcuda -e libze names
}

test_the_vulkan_layer_is_installed_but_not_turned_on() {
	rpm -qpl "${packages[@]}" | check_vulkan_files
}

test_install_loads_the_module_and_starts_the_service() {
	change -i "${packages[@]}"
	assert_contains "$(dkms status gpuprintf)" installed
	systemctl -q is-active gpuprintfd
	systemctl -q is-enabled gpuprintfd
	assert_eq "gpuprintf 600" "$(stat -c '%U %a' /dev/gpuprintf-control)"
	assert_fails test -e $MANIFEST
	assert_serves_drivers
	reuse_the_build
}

test_a_program_builds_against_the_packages() {
	local flags

	read -ra flags < <(PKG_CONFIG_PATH=/usr/lib64/pkgconfig pkg-config --cflags --libs gpuprintf)
	gcc -o "$count" /src/selftests/install/count.c "${flags[@]}"
	assert_eq "built 1" "$("$count" built 1)"
}

test_reinstalling_keeps_it_enabled_and_loses_no_line() {
	local daemon job

	gpuprintf enable
	rm /etc/OpenCL/vendors/gpuprintf.icd
	clear_journal
	daemon=$(systemctl show -P MainPID gpuprintfd)
	as_user alice "$count" job 1 "$PWD/stop" >out &
	job=$!
	wait_for eval 'journal | grep -x "job 1" >/dev/null'
	change --reinstall "${packages[@]}"
	[[ $(systemctl show -P MainPID gpuprintfd) != "$daemon" ]] || fail "the old daemon still runs"
	touch stop
	wait "$job"
	wait_for eval 'journal GPUPRINTF_COMM=count | cmp -s - out'
	assert_contains "$(dkms status gpuprintf)" installed
	assert_serves_drivers
	ls /etc/OpenCL/vendors/gpuprintf.icd
}

test_erasing_disables_it_and_leaves_no_file() {
	ls $MANIFEST
	compile_again
	change -e gpuprintf gpuprintf-dkms gpuprintf-libs gpuprintf-devel
	assert_eq "" "$(find /etc /usr /var /run /dev -path /usr/src/linux-\* -prune -o \
		-iname '*gpuprintf*' -print)"
	assert_fails test -d /sys/module/gpuprintf
	assert_fails pgrep gpuprintfd
}

tap_main
