#!/bin/bash
# SPDX-License-Identifier: MIT
# The wheel, installed in each of pip's ways and by the oldest and a recent Python.
# shellcheck source=selftests/wheel/lib.sh
. "$(dirname "$0")/lib.sh"

OLDEST=$("$GPF_SRC/scripts/conda-python" 3.9) || exit
RECENT=$("$GPF_SRC/scripts/conda-python" 3.14) || exit

test_in_a_venv_of_the_oldest_python() {
	new_venv env "$OLDEST"
	install_wheel
	check_installation
}

test_in_a_venv_of_a_recent_python_with_an_odd_name() {
	new_venv "my [1] {préfix} #2" "$RECENT"
	install_wheel
	check_installation
}

test_in_a_target_folder() {
	PATH=$PWD/packages/bin:${RECENT%/*}:$PATH
	install_wheel --target packages
	PYTHONPATH=$PWD/packages check_installation
}

test_for_the_user_the_command_is_that_of_the_last_python_to_install() {
	local python

	export PYTHONUSERBASE=$PWD/local
	PATH=$PWD/local/bin:$PATH
	for python in "$RECENT" "$OLDEST" "$RECENT"; do
		PATH=${python%/*}:$PATH
		install_wheel --user --force-reinstall
		assert_eq "$(python -m site --user-site)/gpuprintf" "$(gpuprintf --install-dir)"
	done
	check_installation
}

test_uninstalling_leaves_nothing() {
	new_venv env
	find env | sort >before
	install_wheel
	check_installation
	python -m pip uninstall -qy gpuprintf
	# pip keeps the empty folders that packages share.
	assert_eq "" "$(find env | sort | comm -13 before - | grep -vxE 'env/share(/man|/bash-completion)?')"
}

tap_main
