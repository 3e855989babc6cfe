#!/bin/bash
# SPDX-License-Identifier: MIT
# An unchanged OpenMP program under "gpuprintf run", on Debian's libomptarget and the simulated GPU.
# OPENMP_BUILDS picks the builds of program.c.
. "$(dirname "$0")/../lib/tap.sh"
. "$GPF_SRC/selftests/lib/daemon.sh"
. "$GPF_SRC/selftests/lib/guide.sh"
. "$GPF_SRC/selftests/hip/lib.sh"
need_hip
no_sanitizer "the programs are not built with it"
need_journald

read -ra builds <<<"${OPENMP_BUILDS:-19 22}"
program=$GPF_BUILD/selftests/openmp/program
export OMP_TARGET_OFFLOAD=mandatory LC_ALL=C
THREADS=40
COMPLAINT="omptarget error: Call to omp_target_memcpy with invalid arguments"

on_gpu() {
	timeout 60 "$GPF_SRC/selftests/lib/with-amdgpu" gfx942 "$@"
}

# native BUILD: leaves native.out, .err and .log, and the device's lines of the first two in .gpu.
# There is one wave, so the order is always the same.
native() {
	on_gpu "$program-$1" $THREADS native.log >native.out 2>native.err
	grep -h ^gpu native.out native.err | sort >native.gpu
	assert_eq $((4 * THREADS)) "$(wc -l <native.gpu)"
	assert_contains "$(<native.out)" "gpu 3 has 1.5 and [     d] 15000000000"
}

test_stdout_stderr_files_and_results_are_as_native() {
	for build in "${builds[@]}"; do
		native "$build"
		on_gpu gpuprintf run --output stdout,file:copy -- "$program-$build" $THREADS log >out 2>err
		diff native.out out
		diff native.err err
		diff native.log log
		sort copy | diff native.gpu -
		rm copy
	done
}

test_json_and_the_journal_get_the_devices_lines_alone() {
	start_daemon
	for build in "${builds[@]}"; do
		native "$build"
		on_gpu gpuprintf run --output json:json,journal -- "$program-$build" $THREADS log >out 2>err
		assert_eq "$(grep ^host native.out)" "$(<out)"
		assert_eq "$COMPLAINT" "$(<err)"
		diff native.log log

		jq -r .message json | sort | diff native.gpu -
		assert_eq "openmp null null" "$(jq -r '"\(.api) \(.block) \(.thread)"' json | sort -u)"
		wait_drained
		journal GPUPRINTF_PID="$(jq .pid json | uniq)" | sort | diff native.gpu -
		rm json
	done
}

test_the_guides_command_prints() {
	ln -s "$program-${builds[0]}" program
	on_gpu bash -c "$(blocks sh llvm-libc.md | grep '^gpuprintf run') 1 log" >out 2>err
	assert_eq "$(grep -h ^gpu out err | sort)" "$(jq -r .message lines.json | sort)"
	assert_eq 4 "$(wc -l <lines.json)"
}

test_a_hung_kernels_lines_survive_a_kill() {
	for build in "${builds[@]}"; do
		on_gpu gpuprintf run --output stdout,json:json -- "$program-$build" 2 log hang >out 2>err &
		wait_for has_lines 7 out
		wait_for has_lines 1 json
		kill -KILL "$(jq .pid json | head -n1)"
		assert_fails wait $!
		assert_eq "gpu raw" "$(tail -n1 out)"
		wait_for has_lines 8 json
		rm out json
	done
}

# with_library FILE: runs the program with that library loaded too.
with_library() {
	# shellcheck disable=SC2016 # the inner shell expands these
	on_gpu gpuprintf run --output file:copy -- sh -c 'LD_PRELOAD="$LD_PRELOAD $0" exec "$@"' \
		"$1" "$program-${builds[0]}" 1 log >out 2>err
}

test_a_runtime_that_stays_native_is_named_once() {
	local name

	for name in libgomp-plugin-gcn.so.1 libLLVMOffload.so.22.1 libomptarget.so.14; do
		cc -shared -xc /dev/null -o "$name"
		with_library "$PWD/$name"
		assert_match "$(grep ^gpuprintf: err)" "^gpuprintf: $PWD/$name [^"$'\n'"]* stays native$"
	done
}

test_the_service_of_amds_fork_is_taken_over() {
	local level

	for level in 0 2; do
		cc -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=$level -fPIC -shared \
			"$GPF_SRC/selftests/openmp/amd-service.c" -o libomptarget.so
		with_library "$PWD/libomptarget.so"
		assert_eq "service 7" "$(grep service copy)"
		assert_eq "own 8" "$(grep -E 'own|service' out)"
		rm copy
	done
}

test_cudas_door_takes_the_server_over_too() {
	cc -O2 -fPIC -shared "$GPF_SRC/selftests/openmp/amd-service.c" -o libomptarget.so
	install -D "$GPF_BUILD/selftests/front/driver.so" driver/libcuda.so.1
	LD_LIBRARY_PATH=$PWD/driver XDG_CACHE_HOME=$PWD gpuprintf run --output file:copy -- \
		env LD_PRELOAD=./libomptarget.so "$GPF_BUILD/selftests/front/client" >out
	assert_eq "service 7" "$(<copy)"
}

tap_main
