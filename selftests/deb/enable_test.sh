#!/bin/bash
# SPDX-License-Identifier: MIT
# A whole machine, with real systemd: install, enable, start an unchanged OpenCL program in every
# way, disable and purge. The tests build on each other. "make check-deb" runs this.
# timeout: 1800
# shellcheck disable=SC2016

if [[ ! ${GPF_GUEST:-} ]]; then
	. "$(dirname "$0")/../lib/tap.sh"
	compgen -G "$GPF_BUILD/dist/*.deb" >/dev/null || skip "needs make deb"
	# Under emulation, compiling doctor's kernel can take longer than doctor waits.
	exec scripts/guest/run -k 6.1 -t 1700 -a 'slub_debug=- page_poison=0' -w 'bin/gpuprintf doctor' \
		-b '' bash selftests/deb/enable_test.sh
fi
. "$(dirname "$0")/../lib/guest.sh"
. "$(dirname "$0")/../front/lib.sh"

unset -f setup
KEPT=/tmp/kept
# "say TAG" has a kernel print one line, and leaves it in the journal under that command's name.
SAY=$KEPT/say
# A login or a unit starts without the variables that lead PoCL to its compiled kernels.
USE_CACHE="set -a; . /src/scripts/guest/pocl.env; POCL_CACHE_DIR=$POCL_CACHE_DIR"

quietly() {
	"$@" >said 2>&1 || fail "$* failed: $(<said)"
}

install_packages() {
	quietly dpkg -i /build/dist/{gpuprintf,libgpuprintf0}_*.deb
}

snapshot() {
	find /etc /usr/{bin,lib,share} /var/lib/systemd /var/cache -xdev -printf '%p %y %m %l\n' |
		grep -v ^/var/cache/debconf | sort
	# Account tools keep a copy of each file as it was before their last change.
	find /etc -type f ! -name '*-' -exec cksum {} + | sort -k3
}

is_logged() {
	journal "GPUPRINTF_COMM=$1" GPUPRINTF_API=opencl | grep -x "hello from a kernel" >/dev/null
}

logged() {
	wait_for -t 300 is_logged "$1"
}

# As a captured program's line comes after, the journal has had its chance.
assert_native() {
	assert_eq "hello from a kernel" "$("${@:2}" "$SAY" "$1")"
	gpuprintf run --output journal "$SAY" after
	assert_fails is_logged "$1"
}

remote() {
	ssh -q -i "$KEPT/key" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
		-o BatchMode=yes "$1@127.0.0.1" "${@:2}"
}

test_the_machine_has_logins_and_cron() {
	local user

	mkdir -m 777 "$KEPT"
	cp /build/selftests/opencl/clrun "$KEPT"
	cat >"$KEPT/k.cl" <<<'kernel void k(global int *p) { printf("hello from a kernel\n"); }'
	install /dev/stdin "$SAY" <<-EOF
		#!/bin/sh
		ln -sf clrun "$KEPT/\$1"
		$USE_CACHE
		exec "$KEPT/\$1" build=$KEPT/k.cl run=k finish
	EOF
	ssh-keygen -qN '' -t ed25519 -f "$KEPT/key"
	for user in alice bob; do
		install -Dm644 "$KEPT/key.pub" "/home/$user/.ssh/authorized_keys"
	done
	systemctl start systemd-user-sessions dbus systemd-logind cron ssh
	assert_eq "hello from a kernel" "$(remote alice "$SAY" first)"
	ldconfig
	snapshot >"$KEPT/bare.files"
}

test_installing_does_not_enable() {
	install_packages
	systemctl -q is-active gpuprintfd
	assert_native installed env
	assert_contains "$(gpuprintf doctor)" "not captured: gpuprintf is not enabled"
}

test_one_user_enables_and_disables_without_root() {
	loginctl enable-linger bob
	defer loginctl disable-linger bob
	find /home/bob -type f -exec cksum {} + | sort >before
	remote bob gpuprintf enable --user >/dev/null
	assert_eq "hello from a kernel" "$(remote bob "$SAY" user-ssh)"
	logged user-ssh
	su - bob -c "$SAY user-login" >/dev/null
	logged user-login
	remote bob systemd-run -q --user --wait "$SAY" user-unit
	logged user-unit
	assert_native other-user remote alice
	remote bob gpuprintf disable --user >/dev/null
	find /home/bob -type f -exec cksum {} + | sort | diff before -
	assert_lacks "$(remote bob systemctl --user show-environment)" gpuprintf
	assert_native user-after remote bob
}

test_enable_reaches_a_login() {
	snapshot >"$KEPT/installed.files"
	quietly gpuprintf enable
	assert_eq "hello from a kernel" "$(su - alice -c "$SAY login")"
	logged login
	assert_match "$(su - alice -c "$USE_CACHE; gpuprintf doctor")" \
		"ok +opencl +a program started now is captured"
}

test_enable_reaches_an_ssh_command() {
	assert_eq "hello from a kernel" "$(remote alice "$SAY" ssh)"
	logged ssh
}

test_enable_reaches_a_unit() {
	systemd-run -q --wait -p SyslogIdentifier=job -p User=alice -p ProtectSystem=full "$SAY" unit
	logged unit
	assert_eq "hello from a kernel" "$(journalctl -q -o cat -t job)"
}

test_enable_reaches_cron() {
	echo "@reboot alice printenv HSA_TOOLS_LIB >$KEPT/cron.tool; $SAY cron >$KEPT/cron.out" \
		>/etc/cron.d/job
	defer rm /etc/cron.d/job
	# It takes the absence of this file for a boot.
	rm /run/crond.reboot
	systemctl restart cron
	logged cron
}

# HIP is too slow here. enable/hip shows that this variable captures it.
test_enable_names_rocrs_tool_to_logins_ssh_units_and_cron() {
	local tool=/usr/lib/gpuprintf-enabled/libgpuprintf-hsa.so show=(printenv HSA_TOOLS_LIB)

	test -r $tool
	assert_eq $tool "$(su - alice -c "${show[*]}")"
	assert_eq $tool "$(remote alice "${show[@]}")"
	assert_eq $tool "$(systemd-run -q --pipe "${show[@]}")"
	assert_eq $tool "$(remote alice systemd-run -q --user --pipe "${show[@]}")"
	assert_eq $tool "$(<"$KEPT/cron.tool")"
}

test_enable_reaches_a_cleared_environment() {
	assert_eq "hello from a kernel" "$(as_user alice env -i "$SAY" cleared)"
	logged cleared
}

test_a_program_opts_out() {
	assert_native opted-out env GPUPRINTF_CAPTURE=0
}

test_with_the_daemon_stopped_a_program_runs_as_ever() {
	stop_daemon
	defer start_daemon
	assert_eq "hello from a kernel" "$(as_user alice "$SAY" no-daemon 2>&1)"
}

is_front_first() {
	[[ $(GPUPRINTF_CAPTURE=0 "$CLIENT" open who maps) == "driver $1"*gpuprintf-enabled* ]]
}

test_cuda_drivers_that_come_move_and_go_are_followed() {
	driver one
	echo "$PWD/one" >/etc/ld.so.conf.d/one.conf
	ldconfig
	wait_for -t 120 is_front_first one
	rm one/lib* /etc/ld.so.conf.d/one.conf
	driver two
	echo "$PWD/two" >/etc/ld.so.conf.d/two.conf
	ldconfig
	wait_for -t 120 is_front_first two
	rm two/lib* /etc/ld.so.conf.d/two.conf
	ldconfig
	wait_for -t 120 eval '! grep -qa libcuda /etc/ld.so.cache'
}

test_a_driver_that_comes_as_a_refresh_ends_is_followed() {
	local addition=/run/systemd/system/gpuprintf-refresh.service.d

	install -Dm644 /dev/stdin $addition/hold.conf <<-EOF
		[Service]
		ExecStartPost=sh -c 'touch $KEPT/held; while [ -e $KEPT/hold ]; do sleep 1; done'
	EOF
	defer systemctl daemon-reload
	defer rm -r $addition
	systemctl daemon-reload
	touch "$KEPT/hold"
	defer rm -f "$KEPT/hold"
	ldconfig
	wait_for -t 120 test -e "$KEPT/held"
	driver late
	echo "$PWD/late" >/etc/ld.so.conf.d/late.conf
	ldconfig
	wait_for -t 120 eval '[[ $(systemctl is-active gpuprintf-refresh) == deactivating ]]'
	rm "$KEPT/hold"
	wait_for -t 120 is_front_first late
	rm late/lib* /etc/ld.so.conf.d/late.conf
	ldconfig
	wait_for -t 120 eval '! grep -qa libcuda /etc/ld.so.cache'
}

test_an_upgrade_leaves_it_enabled() {
	install_packages
	"$SAY" upgraded >/dev/null
	logged upgraded
}

test_disable_leaves_the_files_as_they_were() {
	quietly gpuprintf disable
	snapshot | diff "$KEPT/installed.files" -
	assert_eq "" "$(systemctl list-units -q --all 'gpuprintf-refresh*')"
	assert_lacks "$(systemctl show-environment)" HSA_
	assert_native disabled env
}

test_a_purge_disables_and_leaves_the_files_as_they_were() {
	quietly gpuprintf enable
	quietly dpkg --purge gpuprintf libgpuprintf0
	snapshot | diff "$KEPT/bare.files" -
	assert_eq "hello from a kernel" "$("$SAY" purged 2>&1)"
}

tap_main
