#!/bin/bash
# SPDX-License-Identifier: MIT
# The scripts of "make install" and "make uninstall" as root, beside the guest's own copy in /usr.
# timeout: 900
. "$(dirname "$0")/../lib/guest.sh"

MANIFEST=/usr/lib/gpuprintf-enabled/manifest

# The guest has no make.
run_script() {
	(cd /src && O=/build PREFIX=/usr/local DESTDIR='' VERSION=0 SYSTEM=yes "scripts/$1")
}

contents() {
	find /etc /usr/local /usr/lib/gpuprintf* ! -name ld.so.cache | sort
	ldconfig -p | grep gpuprintf
}

test_uninstalling_disables_it_and_stops_the_daemon() {
	local before

	ldconfig
	before=$(contents)
	run_script install
	assert_fails test -e $MANIFEST
	systemctl daemon-reload
	systemctl -q enable --now gpuprintfd
	assert_contains "$(systemctl show -P ExecStart gpuprintfd)" /usr/local/bin/gpuprintfd
	/usr/local/bin/gpuprintf enable

	# Installing again mends what has gone missing.
	rm /etc/OpenCL/vendors/gpuprintf.icd
	run_script install
	ls /etc/OpenCL/vendors/gpuprintf.icd

	run_script uninstall
	assert_fails pgrep -x gpuprintfd
	diff <(echo "$before") <(contents)
}

test_another_installation_stays_enabled() {
	/usr/bin/gpuprintf enable
	defer /usr/bin/gpuprintf disable
	run_script install
	run_script uninstall
	assert_eq /usr/lib/libgpuprintf.so.0 "$(realpath ${MANIFEST%/*}/lib/libgpuprintf.so.0)"
}

tap_main
