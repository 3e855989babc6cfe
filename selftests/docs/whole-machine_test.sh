#!/bin/bash
# SPDX-License-Identifier: MIT
# docs/guides/whole-machine.md, on a machine and a journal of the test's own.
. "$(dirname "$0")/../lib/tap.sh"
need_journald
. "$(dirname "$0")/../enable/lib.sh"
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/../lib/guide.sh"

no_sanitizer "Python has none"

sudo() {
	"$@"
}

# own_machine hides the files by which programs find this script's journald.
own_machine_with_journal() {
	mkdir run
	mount --bind /run run
	defer umount -l "$PWD/run"
	own_machine
	mount --bind run /run
	defer umount -l /run
	[[ ! -e /run/machine-id ]] || cat /run/machine-id >/etc/machine-id
}

test_the_guide_is_right() {
	own_machine_with_journal
	install_tools
	find /etc/OpenCL/vendors -type f ! -name pocl.icd -delete
	ln -s "$GPF_SRC/examples" .
	# Debian's Python is the one that has PyOpenCL.
	PATH=$TOOLS/bin:/usr/bin:$PATH
	export HOME=$PWD XDG_CACHE_HOME=$PWD GPUPRINTF_MODE=socket
	start_daemon
	follow_guide guides/whole-machine.md
}

tap_main
