#!/bin/bash
# SPDX-License-Identifier: MIT
# The life of the Debian packages on a system that has DKMS and the kernel's headers. The tests
# build on each other. "make check-deb" runs this.
# timeout: 2400

if [[ ! ${GPF_GUEST:-} ]]; then
	. "$(dirname "$0")/../lib/tap.sh"
	compgen -G "$GPF_BUILD/dist/*.deb" >/dev/null || skip "needs make deb"
	kernel=$(scripts/guest/kernel default) || exit
	exec scripts/guest/run -k default -t 2300 -a 'slub_debug=- page_poison=0' \
		-b dkms -b gcc -b "linux-headers-$(<"$kernel/release")" -b libc6-dev -b pkgconf \
		-w examples/opencl/hello bash selftests/deb/packages_test.sh
fi
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/lib.sh"

debs=(/build/dist/*.deb)
count=/usr/local/bin/count

# quietly COMMAND...: its output is left in the file "said", and shown only on failure.
quietly() {
	"$@" >said 2>&1 || fail "$* failed: $(<said)"
}

purge() {
	quietly dpkg --purge gpuprintf gpuprintf-dkms libgpuprintf0 libgpuprintf-dev
}

journal_has() {
	journal | grep -E "$1" >/dev/null
}

assert_runs_in_socket_mode() {
	assert_contains "$(<said)" "$1"
	assert_contains "$(<said)" "socket mode"
	assert_fails test -e /dev/gpuprintf
	clear_journal
	as_user alice "$count" fallback 1 >/dev/null
	wait_for journal_has '^fallback 1$'
}

test_install_loads_the_module_and_starts_the_service() {
	quietly dpkg -i "${debs[@]}"
	assert_lacks "$(<said)" "socket mode"
	assert_contains "$(dkms status gpuprintf)" installed
	systemctl -q is-active gpuprintfd
	systemctl -q is-enabled gpuprintfd
	assert_eq "gpuprintf 600" "$(stat -c '%U %a' /dev/gpuprintf-control)"
	reuse_the_build
}

test_an_example_reaches_the_journal_with_no_further_step() {
	# Away from the build tree, it can find only the installed library.
	cp /build/examples/opencl/hello .
	as_user alice ./hello | sort >out
	[[ -s out ]]
	wait_for journal_has .
	wait_for eval 'journal GPUPRINTF_API=opencl | sort | cmp -s - out'
}

test_the_guides_links_lead_somewhere() {
	local link count=0

	# This system's dpkg leaves documents out.
	dpkg -x /build/dist/gpuprintf_*.deb .
	cd usr/share/doc/gpuprintf/guides
	while read -r link; do
		[[ -e $link ]] || fail "nothing at $link"
		((++count))
	done < <(find . -name '*.md' | while read -r page; do
		# Code such as kernel[grid](x) is no link.
		# shellcheck disable=SC2016 # the backquotes are Markdown fences
		sed '/^`\{3\}/,/^`\{3\}$/d' "$page" | grep -oP '\]\(\K(?!https:)[^#)]+' |
			sed "s,^,${page%/*}/," || true
	done)
	((count > 20))
}

test_a_program_builds_against_the_packages() {
	local flags

	read -ra flags < <(pkg-config --cflags --libs gpuprintf)
	gcc -o "$count" /src/selftests/install/count.c "${flags[@]}"
	assert_eq "built 1" "$("$count" built 1)"
}

# upgrade_while_printing RING_FILE DEB...: to dpkg, the same version again is an upgrade too.
upgrade_while_printing() {
	local daemon job

	clear_journal
	daemon=$(systemctl show -P MainPID gpuprintfd)
	as_user alice "$count" job 1 "$PWD/stop" >out &
	job=$!
	wait_for journal_has '^job 1$'
	assert_contains "$(<"/proc/$(pgrep -x count)/maps")" "$1"
	quietly dpkg -i "${@:2}"
	[[ $(systemctl show -P MainPID gpuprintfd) != "$daemon" ]] || fail "the old daemon still runs"
	touch stop
	wait "$job"
	seq -f 'job %.0f' "$(wc -l <out)" | cmp - out
	wait_for eval 'journal GPUPRINTF_COMM=count | cmp -s - out'
}

test_upgrade_while_a_job_prints_loses_nothing() {
	upgrade_while_printing /dev/gpuprintf "${debs[@]}"
}

test_a_module_that_will_not_load_means_socket_mode() {
	stop_daemon
	unload_module
	echo 'install gpuprintf false' >/etc/modprobe.d/refuse.conf
	defer rm /etc/modprobe.d/refuse.conf
	start_daemon
	quietly dpkg-reconfigure gpuprintf-dkms
	assert_runs_in_socket_mode "refused to load"
}

test_upgrade_in_socket_mode_loses_nothing() {
	upgrade_while_printing /memfd: /build/dist/{gpuprintf,libgpuprintf0}_*.deb
}

test_a_driver_builds_against_the_package_and_logs() {
	stop_daemon
	cp -r /src/selftests/install/driver /usr/src/demo-1
	install -Dt /usr/src/demo-1/fallback/linux /src/kmod/include/linux/gpuprintf.h
	quietly dkms install demo/1
	assert_fails test -d /sys/module/gpuprintf
	modprobe demo
	udevadm settle
	start_daemon
	wait_for journal_has '^demo says 42$'
	rmmod demo
}

test_purge_leaves_nothing_and_the_driver_still_loads() {
	compile_again
	purge
	modprobe demo
	rmmod demo
	quietly dkms remove demo/1 --all
	rm -r /usr/src/demo-1
	assert_eq "" "$(find /etc /usr /var /run /dev -path /usr/src/linux-\* -prune -o \
		-iname '*gpuprintf*' -print)"
	assert_fails test -d /sys/module/gpuprintf
	assert_fails getent passwd gpuprintf
	assert_fails getent group gpuprintf
	assert_fails pgrep gpuprintfd
}

test_a_module_that_will_not_build_means_socket_mode() {
	mount --bind /dev/null "/lib/modules/$(uname -r)/build/Makefile"
	defer umount "/lib/modules/$(uname -r)/build/Makefile"
	quietly dpkg -i "${debs[@]}"
	assert_runs_in_socket_mode "does not build"
	assert_eq "" "$(dkms status gpuprintf)" "what would be built at the next kernel upgrade"
	purge
}

test_missing_headers_mean_socket_mode() {
	rm "/lib/modules/$(uname -r)/build"
	quietly dpkg -i "${debs[@]}"
	assert_runs_in_socket_mode "install linux-headers-$(uname -r)"
}

tap_main
