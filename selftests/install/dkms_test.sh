#!/bin/bash
# SPDX-License-Identifier: MIT
# "make install MODULE=yes" under real DKMS, and a driver that builds against it. The packages share
# all of this but the call. It runs in a throwaway copy of this machine that has the headers of two
# kernels, and loads nothing: deb/packages does that. The tests build on each other.
# timeout: 900
. "$(dirname "$0")/../lib/tap.sh"

PATH=$PATH:/usr/sbin:/sbin

if [[ ! ${GPF_OWN_MOUNTS:-} ]]; then
	need_root
	command -v qemu-system-x86_64 >/dev/null || skip "needs the guest's packages"
	unshare -m true || skip "cannot make a mount namespace"
	kernels=("$(scripts/guest/kernel 6.1)" "$(scripts/guest/kernel 6.12)")
	dkms=$(. scripts/lib/common.sh && cached dkms download dkms) || exit
	GPF_OWN_MOUNTS=1 exec unshare -m bash "$GPF_SRC/selftests/install/dkms_test.sh" "$dkms" "${kernels[@]}"
fi

DRIVER=$GPF_SRC/selftests/install/driver
old=$(<"$2/release") new=$(<"$3/release")

# With an empty /sys/module and a modprobe that does nothing, this machine's kernel is out of reach.
isolate() {
	local layers folder

	layers=$(mktemp -d)
	mount -t tmpfs none "$layers"
	for folder in usr etc var; do
		mkdir "$layers/$folder"{,.work}
		mount -t overlay none "/$folder" \
			-o "lowerdir=/$folder,upperdir=$layers/$folder,workdir=$layers/$folder.work"
	done
	umount -l "$layers"
	rmdir "$layers"
	mount -t tmpfs none /sys/module
	mount -t tmpfs none /run
	ln -sf /bin/true /usr/sbin/modprobe
	dpkg -x "$1"/*.deb /
	for folder in /lib/modules /usr/src /var/lib/dkms; do
		mkdir -p $folder
		mount -t tmpfs -o mode=755 none $folder
	done
}

# add_kernel FOLDER
add_kernel() {
	local release

	release=$(<"$1/release")
	cp -r "$1/lib/modules/$release" /lib/modules
	ln -s "$1/build" "/lib/modules/$release/build"
}

set -e
isolate "$1"
add_kernel "$2"
add_kernel "$3"
cp -r "$DRIVER" /usr/src/demo-1
install -Dt /usr/src/demo-1/fallback/linux "$GPF_SRC/kmod/include/linux/gpuprintf.h"

run_make() {
	env -u MAKEFLAGS make -sC "$GPF_SRC" -o all O="$GPF_BUILD" PREFIX=/usr/local SYSTEM=no "$@"
}

# build_demo KERNEL [MAKE_ARGUMENT]...: by hand, from the copy in ./demo-1, with nothing to say.
build_demo() {
	[[ -d demo-1 ]] || cp -r /usr/src/demo-1 .
	env -u MAKEFLAGS -u O -u CFLAGS make -sC "/lib/modules/$1/build" M="$PWD/demo-1" W=1 \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}" modules >said 2>&1 || fail "$(<said)"
	assert_fails grep -iE 'warning|error' said
}

# uses FILE: prints "gpuprintf" if the module needs it, and fails if its symbols say otherwise.
uses() {
	local depends

	depends=$(modinfo -F depends "$1") || fail "$1 is no module"
	assert_eq "$depends" "$(nm -u "$1" | grep -om1 gpuprintf || true)"
	echo "$depends"
}

# What DKMS has built of the driver for a kernel uses.
installed_uses() {
	uses "/var/lib/dkms/demo/kernel-$1-$(uname -m)/module/demo.ko"
}

test_with_gpuprintf_absent_a_driver_builds_without_it() {
	build_demo "$new"
	assert_eq "" "$(uses demo-1/demo.ko)"
}

test_installing_serves_each_kernel() {
	local release

	run_make install MODULE=yes
	for release in "$old" "$new"; do
		build_demo "$release"
		assert_eq gpuprintf "$(uses demo-1/demo.ko)"
		assert_eq "" "$(find -L "/lib/modules/$release/gpuprintf" ! -perm -o=r)" "closed to users"
	done
}

test_the_lines_for_a_source_tree_take_the_installed_folder() {
	local folder=/lib/modules/$new/gpuprintf

	cp -r "$DRIVER" demo-1
	# shellcheck disable=SC2016 # make expands these
	printf '%s\n' 'obj-m := demo.o' \
		'ccflags-y := -I$(GPUPRINTF)/uapi -I$(GPUPRINTF)/kmod/include' >demo-1/Kbuild
	build_demo "$new" GPUPRINTF="$folder" KBUILD_EXTRA_SYMBOLS="$folder/Module.symvers"
	assert_eq gpuprintf "$(uses demo-1/demo.ko)"
}

test_other_symbols_on_the_command_line_do_not_push_ours_out() {
	touch other.symvers
	build_demo "$new" KBUILD_EXTRA_SYMBOLS="$PWD/other.symvers"
	assert_eq gpuprintf "$(uses demo-1/demo.ko)"
}

test_a_kernel_that_it_is_not_built_for_does_without() {
	dkms remove "$(dkms status gpuprintf | sed -n '1s/,.*//p')" -k "$old"
	assert_fails test -L "/lib/modules/$old/gpuprintf"
	build_demo "$old"
	assert_eq "" "$(uses demo-1/demo.ko)"
	ls "/lib/modules/$new/gpuprintf/Module.symvers"
}

test_a_new_kernel_gets_it_before_a_dkms_driver() {
	dkms add demo/1
	dkms autoinstall -k "$old"
	assert_eq gpuprintf "$(installed_uses "$old")"
	assert_match "$(grep /demo.ko "/lib/modules/$old/modules.dep")" ': .*/gpuprintf.ko'
}

test_an_upgrade_rebuilds_a_dkms_driver_for_the_new_symbols() {
	local log=/var/lib/dkms/demo/1/$old/$HOSTTYPE/log/make.log

	# One kernel is enough from here on.
	rm "/lib/modules/$new/build"
	mkdir tree
	cp -a "$GPF_SRC"/{dkms.conf,Kbuild,driver.mk,kmod,uapi,scripts} tree
	ln -s "$GPF_SRC"/{lib,daemon,docs} tree
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="99"/' tree/dkms.conf
	echo '#warning this is version 99' >>tree/uapi/gpuprintf/record.h
	sed -i /Werror/d /usr/src/demo-1/Kbuild
	(cd tree && O=$GPF_BUILD PREFIX=/usr/local DESTDIR='' VERSION=99 SYSTEM=no scripts/install)

	assert_eq "gpuprintf/99, $old, $HOSTTYPE: installed" "$(dkms status gpuprintf)"
	assert_fails test -L "/lib/modules/$new/gpuprintf"
	grep -q 'this is version 99' "$log"
	assert_eq gpuprintf "$(installed_uses "$old")"
}

test_uninstalling_leaves_nothing_and_a_driver_that_still_loads() {
	run_make uninstall
	assert_eq "" "$(installed_uses "$old")"
	assert_fails grep gpuprintf "/lib/modules/$old/modules.dep"
	assert_eq "" "$(find /lib/modules/ /usr/src /var/lib/dkms -iname '*gpuprintf*' ! -path '*/fallback/*')"
}

test_the_packages_source_is_not_overwritten() {
	local source

	source=/usr/src/gpuprintf-$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$GPF_SRC/dkms.conf")
	install -D /dev/null "$source/dkms.conf"
	assert_fails run_make install MODULE=yes 2>said
	assert_contains "$(<said)" "belongs to another installation"
	assert_eq "dkms.conf" "$(ls "$source")"
}

tap_main
