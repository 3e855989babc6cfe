#!/bin/bash
# SPDX-License-Identifier: MIT
# "make uninstall" leaves things as "make install" found them. guest/uninstall has the running system.
. "$(dirname "$0")/../lib/tap.sh"

command -v make >/dev/null || skip "needs make"

# "-o all" takes the build as it stands.
run_make() {
	make -sC "$GPF_SRC" -o all O="$GPF_BUILD" "$@"
}

contents() {
	find root -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort
}

setup() {
	mkdir root
}

test_a_new_prefix_goes_whole() {
	run_make install PREFIX="$PWD/root/my #1/préfix"
	"root/my #1/préfix/bin/gpuprintf" --version
	run_make uninstall PREFIX="$PWD/root/my #1/préfix/"
	assert_eq root "$(find root)"
}

test_what_was_there_stays_even_if_empty() {
	local before

	mkdir -p root/{etc,usr/{bin,include,lib/pkgconfig,share/man/man1}}
	echo other >root/usr/bin/gpuprintf-other
	before=$(contents)
	run_make install PREFIX=/usr DESTDIR="$PWD/root"
	ls root/etc/gpuprintf/gpuprintfd.conf root/usr/lib/systemd/system/gpuprintfd.service
	run_make install PREFIX=/usr DESTDIR="$PWD/root"
	run_make uninstall PREFIX=/usr DESTDIR="$PWD/root"
	assert_eq "$before" "$(contents)"
}

test_an_installation_that_was_moved_does_not_take_its_successor_along() {
	local before

	run_make install PREFIX="$PWD/root/p"
	mv root/p root/p.old
	run_make install PREFIX="$PWD/root/p"
	before=$(contents)
	assert_fails run_make uninstall PREFIX="$PWD/root/p.old" 2>err
	assert_contains "$(<err)" "installed under another name"
	assert_eq "$before" "$(contents)"
}

test_what_came_later_stays() {
	run_make install PREFIX="$PWD/root"
	touch root/bin/other
	run_make uninstall PREFIX="$PWD/root"
	assert_eq "root root/bin root/bin/other" "$(find root | paste -sd" ")"
}

test_the_files_of_an_earlier_installation_go_too() {
	run_make install PREFIX=/usr DESTDIR="$PWD/root"
	run_make install PREFIX=/usr DESTDIR="$PWD/root" SYSTEM=no
	run_make uninstall PREFIX=/usr DESTDIR="$PWD/root"
	assert_eq root "$(find root)"
}

test_the_administrators_settings_stay() {
	local settings=root/etc/gpuprintf/gpuprintfd.conf

	run_make install PREFIX=/usr DESTDIR="$PWD/root"
	echo '# mine' >>$settings
	assert_contains "$(run_make uninstall PREFIX=/usr DESTDIR="$PWD/root" 2>&1)" "Keeping $PWD/$settings"
	assert_eq $settings "$(find root ! -type d)"

	# Now they were there first, and are not the installation's even if they are the same.
	cp "$GPF_SRC/daemon/gpuprintfd/gpuprintfd.conf" $settings
	run_make install PREFIX=/usr DESTDIR="$PWD/root"
	run_make uninstall PREFIX=/usr DESTDIR="$PWD/root"
	assert_eq $settings "$(find root ! -type d)"
}

test_files_that_it_did_not_install_are_refused() {
	install -D /dev/null root/bin/gpuprintf
	assert_fails run_make uninstall PREFIX="$PWD/root" 2>err
	assert_contains "$(<err)" "no record"
	ls root/bin/gpuprintf
}

tap_main
