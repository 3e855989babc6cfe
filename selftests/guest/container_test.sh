#!/bin/bash
# SPDX-License-Identifier: MIT
# A container with its own user, pid and mount namespaces, given the device or the socket.
. "$(dirname "$0")/../lib/guest.sh"

load_module
start_daemon

# in_container [PATH]: alice prints as the container's root and pid 1. Of the host's /dev and /run
# it has only /dev/null and PATH.
in_container() {
	# shellcheck disable=SC2016 # the inner shell expands these
	as_user alice unshare --user --map-root-user --pid --fork --mount-proc sh -ec '
		mount -t tmpfs tmpfs /mnt
		mkdir /mnt/dev /mnt/run
		for path in /dev/null "$@"; do
			if [ -d "$path" ]; then mkdir "/mnt$path"; else touch "/mnt$path"; fi
			mount --bind "$path" "/mnt$path"
		done
		mount -n --rbind /mnt/dev /dev
		mount -n --rbind /mnt/run /run
		exec /build/selftests/install/count inside 100' sh "$@"
}

journal_has_all() {
	[[ $(journal GPUPRINTF_COMM=count "$@") == "$(seq -f 'inside %.0f' 100)" ]]
}

check_reaches_the_journal_as_alice() {
	clear_journal
	in_container "$1" | cmp - <(seq -f 'inside %.0f' 100)
	wait_for journal_has_all GPUPRINTF_UID=1000 _UID=1000 GPUPRINTF_INNER_PID=1
	assert_eq "" "$(journal GPUPRINTF_PID=1)" "lines under the container's own pid"
}

test_with_the_device() {
	check_reaches_the_journal_as_alice /dev/gpuprintf
}

test_with_the_socket() {
	check_reaches_the_journal_as_alice /run/gpuprintf
}

test_with_neither_stdout_still_works() {
	clear_journal
	in_container | cmp - <(seq -f 'inside %.0f' 100)
	assert_eq "" "$(journal GPUPRINTF_COMM=count)"
}

tap_main
