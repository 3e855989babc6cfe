#!/bin/bash
# SPDX-License-Identifier: MIT
# One installation of the wheel, on machines that have more or less of the rest.
. "$(dirname "$0")/../lib/env.sh"
need_journald
# shellcheck source=selftests/wheel/lib.sh
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../lib/daemon.sh"

VENV=$(mktemp -d)/"my env"
new_venv "$VENV" && install_wheel || exit
PACKAGE=$(gpuprintf --install-dir)
SYSTEM=$GPF_BUILD/lib/libgpuprintf.so.0

# library SONAME: its file on this machine.
library() {
	realpath "$(cc -print-file-name="$1")"
}

# What a program inherits, when it is started with odd settings of each.
inherited() {
	python - "$@" <<-'END'
		import os, signal, sys
		signal.signal(signal.SIGPIPE, signal.SIG_DFL)
		signal.signal(signal.SIGHUP, signal.SIG_IGN)
		signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
		os.execve(sys.argv[1], sys.argv[1:], {"odd.name": "1", "LANG": "C", "HOME": os.getcwd()})
	END
}

test_the_launcher_changes_nothing_that_a_program_inherits() {
	local launcher=("$VENV/bin/gpuprintf" run --) signals=(/bin/grep '^Sig[BI]' /proc/self/status)
	local status=0

	assert_eq "$(inherited "${signals[@]}")" "$(inherited "${launcher[@]}" "${signals[@]}")"
	inherited "${launcher[@]}" /usr/bin/env >variables
	grep -qx odd.name=1 variables
	assert_eq "$(inherited "$PACKAGE/bin/gpuprintf" run -- /usr/bin/env)" "$(<variables)"
	gpuprintf run -- sh -c 'exit 42' || status=$?
	assert_eq 42 "$status"
}

test_the_launcher_works_through_a_link_and_says_when_it_is_alone() {
	ln -s "$VENV/bin/gpuprintf" link
	assert_eq "$PACKAGE" "$(./link --install-dir)"
	install -D "$VENV/bin/gpuprintf" bin/copy
	bin/copy --version 2>error && fail "it ran"
	assert_contains "$(<error)" "$PWD has no Python package gpuprintf"
}

test_only_the_journal_needs_libsystemd() {
	local bare=(without "$(library libsystemd.so.0)" -- gpuprintf)

	check_opencl "${bare[@]}" run -o file:out,json:run.json --
	assert_contains "$("${bare[@]}" log run.json)" "hello 7"
	assert_fails "${bare[@]}" log 2>error
	assert_contains "$(<error)" libsystemd.so.0
}

test_only_decoding_needs_libelf() {
	cp /bin/true object
	assert_fails gpuprintf decode --binary object /dev/null 2>error
	assert_contains "$(<error)" "not an AMD or Intel GPU"
	assert_fails without "$(library libelf.so.1)" -- gpuprintf decode --binary object /dev/null 2>error
	assert_contains "$(<error)" libelf.so.1
	assert_lacks "$(<error)" damaged
}

test_doctor_is_calm_with_nothing_else_installed() {
	unset GPUPRINTF_MODE GPUPRINTF_OUTPUT
	without "$(library libsystemd.so.0)" /usr{,/local}/bin/gpuprintfd /run -- gpuprintf doctor 2>&1 |
		tee report
	grep -q '^ok *opencl .*a line arrived' report
	grep -q 'gpuprintfd is not installed' report
	assert_fails grep -E 'FAIL|sudo|gpuprintf:' report
}

test_it_uses_the_machines_daemon() {
	unset GPUPRINTF_MODE GPUPRINTF_OUTPUT
	PATH=$PATH:$GPF_BUILD/bin start_daemon
	defer stop_daemon
	compile_count
	./count stored 2 >/dev/null
	wait_drained
	assert_eq $'stored 1\nstored 2' "$(journal)"
	assert_contains "$(gpuprintf log --boot)" "stored 2"
	assert_match "$(gpuprintf doctor --no-gpu)" "ok +journal +the line arrived"
}

# two_copies FIRST SECOND [COMMAND...]
two_copies() {
	local copies=$GPF_BUILD/selftests/copies

	rm -f out
	GPUPRINTF_OUTPUT=file:out "${@:3}" "$copies/client" "local=$1" call=gpuprintf_opencl_init print=a \
		"local=$2" call=gpuprintf_opencl_init print=b \
		"local=$copies/opencl.so" main=build=k.cl,run=k,finish "local=$1" print=c >stdout 2>&1
	assert_eq "a,b,kernel,c" "$(cat stdout out | paste -sd,)" "$*"
}

test_beside_a_system_installation_each_line_arrives_once() {
	local own=$PACKAGE/lib/libgpuprintf.so.0 command

	lines 'kernel void k(global int *p) { printf("kernel\n"); }' >k.cl
	for command in "" "$VENV/bin/gpuprintf" "$GPF_BUILD/bin/gpuprintf"; do
		two_copies "$own" "$SYSTEM" ${command:+"$command" run --}
		two_copies "$SYSTEM" "$own" ${command:+"$command" run --}
	done
}

test_python_captures_beside_a_system_installation() {
	check_python env LD_PRELOAD="$SYSTEM"
	check_python "$GPF_BUILD/bin/gpuprintf" run --
}

test_the_guardian_is_found() {
	compile_count
	strace -fqq -e execve -e signal=none -o calls env GPUPRINTF_OUTPUT=file:out ./count hello 1
	grep -F "$PACKAGE/lib/gpuprintf/gpuprintf-guard" calls | grep -vq ENOENT
}

test_enable_for_the_user() {
	export HOME=$PWD/home
	mkdir home
	gpuprintf enable --user
	GPUPRINTF_OUTPUT=file:out check_opencl bash -lc '"$@"' -
	gpuprintf disable --user
	assert_eq "" "$(find home -type f -size +0)"
}

# Scripts search the disk for this name, and would take such a file for the driver.
test_no_file_is_named_as_a_driver() {
	assert_eq "" "$(find "$VENV" -name 'libcuda.so*')"
}

# As on a login node: the variables are made with no driver in sight, and used where there is one.
test_a_driver_is_found_later_from_a_noexec_cache() {
	[[ $(/sbin/ldconfig -p) != *libcuda.so* ]] || skip "this machine has a driver"
	mkdir links driver
	mount -t tmpfs -o noexec,mode=755 none links
	defer umount "$PWD/links"
	eval "$(gpuprintf env --shell --links "$PWD/links")"
	test -s links/finder-*.so
	cp "$BUILT/libcuda.so.1" driver/libcuda.so
	cubin prints
	assert_contains "$(LD_LIBRARY_PATH+=:$PWD/driver:$BUILT GPUPRINTF_OUTPUT=file:out \
		"$BUILT/client" image=prints load run=_Z5printi wait 2>&1)" "run on 0: print(int)"
}

test_cmake_finds_it() {
	cmake -S "$GPF_SRC/selftests/install" -B out -DCMAKE_PREFIX_PATH="$PACKAGE" >/dev/null
	cmake --build out >/dev/null
	assert_eq "hello 1" "$(out/count hello 1)"
}

test_the_manual_the_completion_and_the_licences_are_there() {
	cmp "$GPF_SRC/docs/man/gpuprintf.1" "$VENV/share/man/man1/gpuprintf.1"
	cmp "$GPF_SRC/daemon/cli/gpuprintf.bash" "$VENV/share/bash-completion/completions/gpuprintf"
	grep -q 'Yann Collet' "$PACKAGE/licenses/lz4"
	grep -q 'Meta Platforms' "$PACKAGE/licenses/zstd"
}

tap_main
