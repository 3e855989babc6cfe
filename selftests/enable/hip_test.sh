#!/bin/bash
# SPDX-License-Identifier: MIT
# ROCr's door under enable, env and doctor, with the real runtime and PAM. deb/enable has real
# systemd, ssh and cron.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../takeover/lib.sh"

compile program
PROGRAM=$PROGRAMS/program
GENERATOR=/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator

setup() {
	own_machine
	install_tools
	mkdir home
	export HOME=$PWD/home
	unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR
	# Keeps doctor's other trials short.
	rm -rf /etc/OpenCL/vendors
}

# result VARIABLE=VALUE...: what becomes of a program that has them.
result() {
	local text

	text=$(env "$@" GPUPRINTF_PREFIX=1 "${GPU[@]}" "$PROGRAM" line wait 2>&1)
	case $text in
	"$LINE") echo native ;;
	"["*" hip] $LINE") echo captured ;;
	*) echo "$text" ;;
	esac
}

# Sets "session" to the variables that PAM gives a new one.
log_in() {
	mapfile -t session < <(env -i su root -s /bin/sh -c env | grep ^HSA_ | sort)
}

verdict() {
	{ env "$@" "${GPU[@]}" gpuprintf doctor || true; } |
		sed -En "s/^([^ ]+) +hip +a program started now/\1/p"
}

test_a_new_session_is_captured_until_disable() {
	assert_eq "-- is not captured: gpuprintf is not enabled" "$(verdict)"
	assert_contains "$(gpuprintf enable)" "Not in sessions that are open"
	assert_match "$(verdict)" "^FAIL is not captured: this session lacks HSA_TOOLS_LIB"
	log_in
	assert_eq captured "$(result "${session[@]}")"
	assert_eq native "$(result "${session[@]}" GPUPRINTF_CAPTURE=0)"
	assert_eq "ok is captured" "$(verdict "${session[@]}")"
	assert_contains "$(cat /etc/systemd/system.conf.d/*gpuprintf*)" "DefaultEnvironment=${session[*]}"
	gpuprintf disable >/dev/null
	assert_eq native "$(result "${session[@]}")"
}

test_the_machines_own_settings_win_and_come_back_to_the_byte() {
	printf '# theirs\nA=1\nHSA_TOOLS_LIB=theirs.so' >/etc/environment
	echo "DefaultEnvironment=HSA_TOOLS_LIB=theirs.so" >>/etc/systemd/system.conf
	snapshot >before
	assert_contains "$(gpuprintf enable)" "/etc/environment has its own list"
	gpuprintf enable >/dev/null
	echo >>/etc/environment
	log_in
	truncate -s -1 /etc/environment
	assert_contains "${session[*]}" "HSA_TOOLS_LIB=theirs.so"
	assert_fails grep -rs HSA_TOOLS_LIB /etc/systemd/system.conf.d
	assert_match "$(verdict "${session[@]}")" "^FAIL .* names other tools only"
	gpuprintf disable >/dev/null
	snapshot | diff before -
}

test_settings_in_pams_and_systemds_other_files_win_too() {
	gpuprintf enable >/dev/null
	cp /etc/security/pam_env.conf .
	echo "HSA_TOOLS_LIB DEFAULT=theirs.so" >>/etc/security/pam_env.conf
	gpuprintf enable --refresh
	log_in
	assert_eq HSA_TOOLS_LIB=theirs.so "${session[*]}"
	cp pam_env.conf /etc/security
	install -D /dev/stdin /etc/environment.d/50-tools.conf <<<HSA_TOOLS_LIB=theirs.so
	gpuprintf enable --refresh
	assert_eq HSA_TOOLS_LIB=theirs.so "$("$GENERATOR" | grep ^HSA_)"
}

test_a_setting_that_was_edited_is_the_administrators() {
	local edit

	for edit in 's/_LIB=.*/& theirs.so/' 's/_LIB=.*/_LIB=theirs.so/' s/FAILURE=0/FAILURE=1/; do
		rm -f /etc/environment
		gpuprintf enable >/dev/null
		sed -n "${edit}p" /etc/environment >theirs
		sed -i "$edit" /etc/environment
		gpuprintf enable --refresh
		log_in
		assert_contains "${session[*]}" "$(<theirs)"
		gpuprintf disable >/dev/null
		grep -Fxf theirs /etc/environment
	done
}

test_disable_finds_its_lines_after_a_change_of_line_ends() {
	printf 'HSA_TOOLS_REPORT_LOAD_FAILURE=0\n#HSA_TOOLS_LIB=old.so' | tee theirs >/etc/environment
	gpuprintf enable >/dev/null
	assert_fails cmp -s theirs /etc/environment
	sed -i 's/$/\r/' theirs /etc/environment
	gpuprintf disable >/dev/null
	cmp theirs /etc/environment
}

test_scripts_can_still_take_the_file_as_words() {
	echo A=1 >/etc/environment
	gpuprintf enable >/dev/null
	# shellcheck disable=SC2046
	assert_eq 1 "$(env $(</etc/environment) printenv A)"
}

test_a_user_is_captured_in_shells_and_units() {
	gpuprintf enable --user >/dev/null
	mapfile -t session < <(sh -lc env | grep ^HSA_)
	assert_eq captured "$(result "${session[@]}")"
	eval "$(HSA_TOOLS_LIB=theirs.so "$GENERATOR" | grep ^HSA_)"
	assert_eq "theirs.so $TOOLS/lib/gpuprintf/libgpuprintf-hsa.so" "$HSA_TOOLS_LIB"
	assert_eq 0 "$HSA_TOOLS_REPORT_LOAD_FAILURE"
}

test_variables_that_outlive_the_installation_do_no_harm() {
	mapfile -t session < <(gpuprintf env 2>/dev/null | grep ^HSA_)
	assert_eq captured "$(result "${session[@]}")"
	rm -r "${TOOLS:?}/lib"
	assert_eq native "$(result "${session[@]}")"
}

test_a_set_user_id_program_is_left_alone() {
	install -m 4755 /usr/bin/python3 layers/privileged
	set -- -c 'import ctypes, sys
ctypes.CDLL(sys.argv[1]).OnLoad(None, 0, 0, None)
print("libgpuprintf.so" in open("/proc/self/maps").read())' "$TOOLS/lib/gpuprintf/libgpuprintf-hsa.so"
	assert_eq False "$("${NOBODY[@]}" layers/privileged "$@")"
}

tap_main
