# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For scripts that run in the guest. Each test file starts as guest_reset leaves things.

. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

# These functions load modules and delete journals.
if [[ ! ${GPF_GUEST:-} ]]; then
	echo "Bail out! This runs only in the guest: use selftests/run guest/NAME"
	exit 1
fi

# load_module [PARAMETER=VALUE]...
load_module() {
	modprobe gpuprintf "$@" && udevadm settle
}

# The kernel drops the references of dead processes a moment later.
unload_module() {
	local holder

	for holder in /sys/module/gpuprintf/holders/*; do
		[[ ! -e $holder ]] || wait_for -t 10 rmmod "${holder##*/}"
	done
	[[ ! -d /sys/module/gpuprintf ]] || wait_for -t 10 rmmod gpuprintf 2>/dev/null
}

start_daemon() {
	systemctl start gpuprintfd.service
}

stop_daemon() {
	systemctl stop gpuprintfd.socket gpuprintfd.service
}

clear_journal() {
	journalctl --rotate && rm -f /var/log/journal/*/*@*
}

# as_user NAME COMMAND...: with that user's ids and no capabilities, in the caller's cgroup.
as_user() {
	HOME=/home/$1 USER=$1 LOGNAME=$1 setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"
}

# journal [JOURNALCTL_ARGUMENT]...: the daemon's messages, one a line.
journal() {
	journalctl --sync && journalctl -qa -u gpuprintfd -o cat "$@"
}

# No daemon, no module, default settings and an empty journal.
guest_reset() {
	local unit_settings=(/{etc,run}/systemd/system/gpuprintfd.*.d) path

	pkill -CONT -x systemd-journal
	pkill -KILL -u alice,bob || true
	stop_daemon
	systemctl reset-failed
	rm -rf /{etc,run}/gpuprintf/gpuprintfd.conf.d
	for path in "${unit_settings[@]}"; do
		[[ ! -e $path ]] || { rm -r "$path" && systemctl daemon-reload; }
	done
	clear_journal
	unload_module
}
