#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf env, and enable and disable with --user, on a stand-in CUDA driver.
# shellcheck disable=SC2016,SC1003
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../front/lib.sh"

GENERATOR=/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator

setup() {
	installation tools
	driver system
	mkdir cache home
	PATH=$PWD/tools/bin:$PATH
	export LD_LIBRARY_PATH=$BASE:$PWD/system HOME=$PWD/home SHELL=/bin/bash CLIENT
	unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR
}

snapshot() {
	find "$HOME" -printf '%p %y %m %n %l\n' | sort
	find "$HOME" -type f -exec cksum {} + | sort
}

enable() {
	gpuprintf enable --user >said
}

disable() {
	gpuprintf disable --user >said
}

# As sshd has bash run a command.
remote() {
	SSH_CLIENT=x SHLVL=0 bash -c '"$CLIENT"; :'
}

test_env_prints_lines_that_capture() {
	local lines

	mapfile -t lines < <(XDG_CACHE_HOME=$PWD/cache gpuprintf env)
	assert_eq "LD_LIBRARY_PATH OPENCL_LAYERS OCL_ICD_LAYERS OCL_ICD_FILENAMES HSA_TOOLS_LIB \
HSA_TOOLS_REPORT_LOAD_FAILURE XDG_CONFIG_DIRS" "${lines[*]%%=*}"
	assert_eq "$(captured system)" "$(env -i "${lines[@]}" "$CLIENT" 2>&1)"
	assert_eq "${lines[*]}" "$(XDG_CACHE_HOME=$PWD/cache env "${lines[@]}" gpuprintf env | xargs)"
}

test_env_for_a_shell_keeps_text_as_text() {
	local odd=$'a b\'$(touch ran)`touch ran`"\n'

	export XDG_CACHE_HOME=$PWD/cache
	eval "$(OPENCL_LAYERS=$odd gpuprintf env --shell)"
	assert_eq "$odd:$PWD/tools/lib/gpuprintf/libgpuprintf-opencl.so" "$OPENCL_LAYERS"
	assert_fails test -e ran
	assert_eq "$(captured system)" "$("$CLIENT")"
	assert_fails gpuprintf env >out 2>err
	assert_contains "$(<err)" "OPENCL_LAYERS has a newline"
}

test_env_with_no_driver_follows_the_path_that_a_program_has() {
	need_no_driver
	eval "$(XDG_CACHE_HOME=$PWD/cache with "" gpuprintf env --shell)"
	assert_eq "$(captured system)" "$(LD_LIBRARY_PATH+=:$PWD/system "$CLIENT" 2>&1)"
	assert_eq "$(native system)" "$(LD_LIBRARY_PATH=$PWD/system:$LD_LIBRARY_PATH "$CLIENT" 2>&1)"
}

test_env_with_only_a_stub_leaves_cuda_alone() {
	need_no_driver
	install -D "$BUILT/driver.so" stubs/libcuda.so
	assert_lacks "$(with "$PWD/stubs" gpuprintf env 2>err)" /gpuprintf-cuda-
	assert_contains "$(<err)" "stubs/libcuda.so would be taken for it"
}

test_logins_shells_and_remote_commands_are_captured() {
	echo 'case $- in *i*) ;; *) return ;; esac' >home/.bashrc
	enable
	assert_contains "$(<said)" Cron
	assert_eq "$(captured system)" "$(bash -lc '"$CLIENT"')"
	assert_eq "$(captured system)" "$(sh -lc '"$CLIENT"')"
	assert_eq "$(captured system)" "$(bash -ic '"$CLIENT"' 2>/dev/null)"
	assert_eq "$(captured system)" "$(remote 2>&1)"
	disable
	assert_eq "$(native system)" "$(bash -lc '"$CLIENT"')"
}

test_it_follows_what_the_users_files_do_to_the_path() {
	driver compat
	echo "export LD_LIBRARY_PATH=$BASE:$PWD/compat" | tee home/.bash_profile >home/.bashrc
	enable
	assert_eq "$(captured compat)" "$(bash -lc '"$CLIENT"')"
	assert_eq "$(captured compat)" "$(remote 2>&1)"
}

test_it_comes_after_a_bashrc_that_returns_early() {
	driver compat
	printf '%s\n' "[ \"\$LD_LIBRARY_PATH\" != $BASE ] || LD_LIBRARY_PATH+=:$PWD/compat" \
		'echo once; return' >home/.bashrc
	enable
	assert_eq "once"$'\n'"$(captured compat)" "$(with "" remote 2>&1)"
}

test_links_that_must_last_go_to_no_temporary_folder() {
	local as_user=()

	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	mkdir -m 1777 tmp
	chmod 777 home
	assert_lacks "$(TMPDIR=$PWD/tmp "${as_user[@]}" gpuprintf env 2>err)" LD_LIBRARY_PATH
	assert_contains "$(<err)" "CUDA kernels keep their native printf"
	assert_contains "$(gpuprintf env --links "$PWD/cache")" ":$PWD/cache/gpuprintf-cuda-"
	assert_fails gpuprintf env --links cache 2>/dev/null
}

test_user_units_get_the_variables() {
	[[ -x $GENERATOR ]] || skip "needs systemd"
	installation 'odd "name\'
	'odd "name\/bin/gpuprintf' enable --user >/dev/null
	eval "$(LD_LIBRARY_PATH=$BASE OPENCL_LAYERS=theirs.so "$GENERATOR" | grep -E '^(LD|OPEN)')"
	assert_eq "theirs.so:$PWD"'/odd "name\/lib/gpuprintf/libgpuprintf-opencl.so' "$OPENCL_LAYERS"
	assert_eq "$(captured system)" "$("$CLIENT" 2>&1)"
}

test_disable_leaves_an_empty_home_empty() {
	SHELL=/bin/zsh enable
	test -e home/.zshenv
	bash -lc true
	disable
	assert_eq "" "$(ls -A home)"
}

test_disable_restores_files_to_the_byte() {
	mkdir -m 775 home/dotfiles home/.config
	printf 'no_newline=1' >home/.profile
	printf 'a=1\r\n\n\0b\n' >home/dotfiles/bashrc
	chmod 600 home/dotfiles/bashrc
	ln -s dotfiles/bashrc home/.bashrc
	touch home/.zshrc
	ln home/.profile home/dotfiles/profile
	ln -s /dev/null home/.zshenv
	snapshot >before
	enable
	test -L home/.bashrc
	assert_eq 1 "$(sh -lc 'echo $no_newline')"
	snapshot >enabled
	enable
	snapshot | diff enabled -
	disable
	snapshot | diff before -
}

test_disable_keeps_what_the_user_has_added() {
	printf one >home/.profile
	enable
	echo two | tee -a home/.bashrc >>home/.profile
	disable
	assert_eq $'one\ntwo' "$(<home/.profile)"
	assert_eq two "$(<home/.bashrc)"
}

test_with_the_installation_deleted_a_shell_is_silent_and_native() {
	enable
	rm -r tools
	assert_eq "$(native system)" "$(sh -euc '. ~/.profile; "$CLIENT"' 2>&1)"
}

test_a_failure_halfway_is_undone() {
	install -D /dev/null home/.config/environment.d/90-gpuprintf.conf
	snapshot >before
	assert_fails enable 2>err
	assert_contains "$(<err)" "90-gpuprintf.conf is in the way"
	snapshot | diff before -
}

test_a_home_that_is_not_ours_is_refused() {
	assert_fails env -u HOME gpuprintf enable --user 2>err
	assert_contains "$(<err)" "not a folder of your own"
	need_root
	chown 65534 home
	assert_fails enable 2>/dev/null
	assert_eq "" "$(ls -A home)"
}

tap_main
