#!/bin/bash
# SPDX-License-Identifier: MIT
# The command with the module, systemd and real users.
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../cli/lib.sh"

setup() {
	chmod 777 .
	load_module
}

# start USER OUTPUT STEP...: a printer that is waiting for "go", and then takes the steps. Sets pid.
start() {
	rm -f ready
	GPUPRINTF_OUTPUT=$2 setpriv --reuid "$1" --regid "$1" --clear-groups \
		"$PRINTER" line="from $1" flush touch=ready await=go "${@:3}" >"$1.out" &
	pid=$!
	wait_for test -e ready
}

has_logged() {
	[[ $(as_user "$1" gpuprintf log --bare "${@:3}") == "$2" ]]
}

test_users_see_and_filter_only_their_own() {
	local alices

	start_daemon
	start alice stdout,journal sleep=200 levels=x
	alices=$pid
	start bob stdout
	# The daemon knows of the first; the second is found through /proc.
	assert_eq '["alice","module",1] ["bob","module",1]' \
		"$(gpuprintf status --json | jq -c '[.user, .mode, .calls]' | paste -sd' ')"
	assert_eq "$pid" "$(as_user bob gpuprintf status --json | jq .pid)"

	exits 1 as_user bob gpuprintf filter "$alices" level=debug
	as_user alice gpuprintf filter "$alices" level=error
	touch go
	wait
	wait_for has_logged alice $'from alice\nerror x'
	assert_eq "" "$(as_user bob gpuprintf log 2>/dev/null)"
}

test_log_selects_a_service_and_run_waits_for_the_journal() {
	start_daemon
	systemd-run -q --wait --unit trainer gpuprintf run -o journal "$PRINTER" line=trained die || true
	journalctl --sync
	assert_eq trained "$(gpuprintf log --bare --unit trainer)"
}

test_doctor_passes_for_a_user_and_explains_a_closed_device() {
	start_daemon
	as_user alice gpuprintf doctor --no-gpu >report
	reports "ok device" "ok mode module, the library's first" "ok journal the line arrived"

	chmod 600 /dev/gpuprintf
	defer chmod 666 /dev/gpuprintf
	exits 1 as_user alice gpuprintf doctor --no-gpu >report
	reports "FAIL device /dev/gpuprintf: Permission denied" "-> install 60-gpuprintf.rules" \
		"ok mode socket, as the module's device cannot be opened" "ok journal the line arrived"
}

tap_main
