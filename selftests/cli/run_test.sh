#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf run stands in for its program.
# shellcheck disable=SC2016,SC2094
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

SIGNALS=$GPF_BUILD/selftests/cli/signals
PLUGINS=$GPF_BUILD/lib/gpuprintf
export GPUPRINTF_MODE=private

setup() {
	export XDG_CACHE_HOME=$TAP_DIR
}

test_exit_status_and_stdin_pass_through() {
	exits 42 gpuprintf run -- sh -c 'exit 42'
	assert_eq "in put" "$(echo "in put" | gpuprintf run cat)"
	exits 7 bash -c 'trap "" CHLD; exec gpuprintf run sh -c "exit 7"'
	exits 3 gpuprintf run sh -c 'exit 3' <&- >&- 2>&-
}

test_the_program_starts_with_no_error_left_over() {
	no_sanitizer "its own start leaves some"
	assert_eq "0 none" "$(gpuprintf run "$GPF_BUILD/selftests/cli/pristine")"
}

test_exec_leaves_no_supervisor() {
	gpuprintf run --exec --prefix sh -c 'echo $$ $PPID $GPUPRINTF_PREFIX $OPENCL_LAYERS
		exec pgrep -cP $$' >out &
	exits 1 wait $!
	assert_eq "$! $BASHPID 1 $PLUGINS/libgpuprintf-opencl.so"$'\n0' "$(<out)"
	exits 127 gpuprintf run --exec ./missing
	exits 125 xargs gpuprintf run --exec sh -c 'kill -USR1 $$'
}

test_it_needs_no_proc() {
	no_sanitizer "they need /proc"
	unshare -rm true || skip "cannot make a mount namespace"
	unshare -rm sh -c 'mount -t tmpfs none /proc && exec "$@"' - gpuprintf run sh -c \
		'echo "$OPENCL_LAYERS"; exec >&- 2>&-; until [ -e seen ]; do sleep 0.05; done' 2>&1 |
		{ timeout 30 cat >out || touch late; touch seen; }
	assert_eq "$PLUGINS/libgpuprintf-opencl.so" "$(<out)"
	assert_fails test -e late
}

test_options_after_the_program_are_its_own() {
	assert_eq "--lines -o x" "$(gpuprintf run echo --lines -o x)"
}

test_death_by_signal_is_passed_on_as_that_signal() {
	# Unlike a shell, xargs tells a signal from a status of 128 and more.
	exits 125 xargs gpuprintf run sh -c 'kill -USR1 $$' 2>err
	assert_contains "$(<err)" "signal $(kill -l USR1)"
}

test_a_program_that_cannot_run_gives_a_shells_status() {
	touch plain
	exits 127 gpuprintf run ./missing 2>err
	assert_contains "$(<err)" '"./missing": No such file'
	exits 126 gpuprintf run ./plain
	exits 126 gpuprintf run /
}

test_program_starts_with_our_descriptors_and_signal_state() {
	local probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd'

	trap '' HUP
	assert_eq "$(sh -c "$probe" 7</dev/null)" "$(gpuprintf run sh -c "$probe" 7</dev/null)"
	assert_eq "$(sh -c "$probe" 7</dev/null)" "$(gpuprintf run --exec sh -c "$probe" 7</dev/null)"
}

test_pipe_ends_when_the_program_closes_it() {
	gpuprintf run sh -c 'exec >&-; until [ -e seen ]; do sleep 0.05; done' |
		{ timeout 30 cat || touch late; touch seen; }
	assert_fails test -e late
}

test_bad_values_are_refused_before_the_program_starts() {
	refuses '"sideways"' gpuprintf run --output stdout,sideways touch ran
	refuses "No such file" gpuprintf run --output file:no/such/file touch ran
	refuses '"maybe"' gpuprintf run --full maybe touch ran
	refuses '"3"' gpuprintf run --ring-size 3 touch ran
	refuses $'block=x\n        ^' gpuprintf run --filter block=x touch ran
	refuses "column 9: this quote is never closed" env GPUPRINTF_FILTER="!format='a" gpuprintf run touch ran
	refuses "column 6: expected a number" gpuprintf run --exec --filter rank=x touch ran
	refuses GPUPRINTF_FULL env GPUPRINTF_FULL=maybe gpuprintf run touch ran
	refuses "no program" gpuprintf run --lines
	assert_fails test -e ran
}

test_options_reach_the_library() {
	assert_match "$(gpuprintf run --prefix "$PRINTER" line=a)" '^\[[0-9:.]+ pid [0-9]+ .*\] a$'
	assert_eq $'a\n.' "$(gpuprintf run --lines "$PRINTER" piece=a && echo .)"
	assert_eq $'warn a\nerror a' "$(gpuprintf run --filter level=warn "$PRINTER" levels=a)"
	assert_eq "error a" "$(gpuprintf run --filter level=warn --filter '!format=warn' "$PRINTER" levels=a)"
	assert_eq a "$(gpuprintf run -o stdout -o json:out "$PRINTER" line=a)"
	assert_eq a "$(jq -r .message out)"
}

test_relative_outputs_survive_a_change_of_directory() {
	mkdir -p "a, b/sub"
	cd "a, b"
	gpuprintf run --output " File: out , json:sub/../out.json" \
		sh -c 'cd sub && "$0" line=one && gpuprintf run "$0" line=two' "$PRINTER"
	assert_eq $'one\ntwo' "$(<out)"
	assert_eq $'one\ntwo' "$(jq -r .message out.json)"
	assert_eq "" "$(ls sub)"
}

test_plugins_join_the_users_own_once() {
	local layers

	layers=$(OPENCL_LAYERS=/my/layer.so gpuprintf run gpuprintf run printenv OPENCL_LAYERS)
	assert_eq "/my/layer.so:$PLUGINS/libgpuprintf-opencl.so" "$layers"
}

test_vulkans_folder_follows_the_users_or_the_usual_one_once() {
	local twice=(gpuprintf run gpuprintf run printenv) share=$PLUGINS/share

	unset XDG_CONFIG_DIRS VK_IMPLICIT_LAYER_PATH
	assert_eq "/etc/xdg:$share" "$("${twice[@]}" XDG_CONFIG_DIRS)"
	assert_eq "/etc/xdg:$share" "$(XDG_CONFIG_DIRS='' "${twice[@]}" XDG_CONFIG_DIRS)"
	assert_eq "/my/share:$share" "$(XDG_CONFIG_DIRS=/my/share "${twice[@]}" XDG_CONFIG_DIRS)"
	# Setting this one would hide every other implicit layer.
	assert_fails "${twice[@]}" VK_IMPLICIT_LAYER_PATH
	assert_eq "/mine:$share/vulkan/implicit_layer.d" \
		"$(VK_IMPLICIT_LAYER_PATH=/mine "${twice[@]}" VK_IMPLICIT_LAYER_PATH)"
}

test_nothing_is_preloaded() {
	local pattern='^(LD_PRELOAD|LD_AUDIT|ASAN_OPTIONS)='

	assert_eq "$(env | sed -En "/$pattern/p")" "$(gpuprintf run env | sed -En "/$pattern/p")"
	assert_lacks "$(gpuprintf run cat /proc/self/maps)" "$GPF_BUILD"
}

test_a_program_built_with_asan_still_runs() {
	no_sanitizer "its runtime must be loaded first"
	command -v cc >/dev/null || skip "needs a compiler"
	cc -fsanitize=address -x c - -o checked <<<'int main(void) { return 5; }'
	exits 5 gpuprintf run ./checked
}

test_install_path_may_have_a_space_and_a_colon() {
	mkdir "my tools:2"
	cp -a "$GPF_BUILD"/{bin,lib} "my tools:2"
	"my tools:2/bin/gpuprintf" run sh -c 'realpath "$OPENCL_LAYERS"' >out 2>err
	assert_eq "" "$(<err)"
	assert_contains "$(<out)" "$PWD/my tools:2/lib/gpuprintf/libgpuprintf-opencl.so"
}

test_unchanged_opencl_program_is_captured() {
	no_sanitizer "PoCL leaks"
	cat >k.cl <<<'kernel void k(global int *p) { printf("item %d\n", (int)get_global_id(0)); }'
	XDG_CACHE_HOME=$PWD gpuprintf run -o file:out "$GPF_BUILD/selftests/opencl/clrun" \
		build=k.cl run=k finish
	assert_eq "item 0" "$(<out)"
}

# The pipe is read only once the killed printer is gone, so most of its lines are still in the ring.
# Under "drop", host calls go through it as a kernel's do. It has room for them all.
returns_after_the_last_line() {
	{ gpuprintf run --full drop "$@" || true; touch returned; } 2>/dev/null | {
		wait_for test -e printed
		sleep 0.3
		assert_fails test -e returned
		# A kill just after a write repeats that write.
		assert_eq 7000 "$(sort -u | wc -l)"
	}
}

test_returns_only_when_a_killed_programs_lines_are_written() {
	returns_after_the_last_line "$PRINTER" flood=7000 touch=printed die
}

test_returns_only_when_a_killed_childs_lines_are_written() {
	returns_after_the_last_line sh -c '"$0" flood=7000 touch=printed die; true' "$PRINTER"
}

test_returns_only_when_a_child_killed_at_the_last_moment_is_written() {
	returns_after_the_last_line bash -c '"$0" flood=7000 touch=printed await=never &
		until [[ -e printed ]]; do sleep 0.02; done; kill $!' "$PRINTER"
}

test_daemons_left_running_are_not_waited_for() {
	defer touch stop
	# The file gives it a guardian, which lives as long as it does.
	timeout 30 gpuprintf run -o stdout,file:copy sh -c '
		"$0" line=early flush touch=ready await=stop line=late &
		echo $! >pid; until [ -e ready ]; do sleep 0.02; done' "$PRINTER" >out
	assert_eq early "$(<out)"
	touch stop
	wait_for is_gone "$(<pid)"
	assert_eq $'early\nlate' "$(<out)"
}

test_a_signal_ends_the_wait_for_a_stalled_pipe() {
	local run

	mkfifo pipe
	exec 7<>pipe
	gpuprintf run --full drop sh -c 'echo $$ >pid; exec "$0" flood=7000 die' "$PRINTER" \
		>pipe 7<&- &
	run=$!
	wait_for has_lines 1 pid
	wait_for test ! -e "/proc/$(<pid)"
	kill "$run"
	exits 143 wait "$run"
}

test_the_signal_that_kills_the_program_ends_that_wait_too() {
	local run

	mkfifo pipe
	exec 7<>pipe
	gpuprintf run --full drop "$PRINTER" flood=7000 touch=printed await=never >pipe 7<&- &
	run=$!
	wait_for test -e printed
	kill "$run"
	wait_for is_gone "$run"
	exits 143 wait "$run"
	exec 8<pipe 7<&-
	assert_eq 7000 "$(sort -u <&8 | wc -l)"
}

test_as_pid_1_it_outlasts_that_signal_and_loses_nothing() {
	local namespace run

	unshare -rpf --mount-proc true 2>/dev/null || skip "cannot make a pid namespace"
	mkfifo pipe
	exec 7<>pipe
	unshare -rpf --mount-proc --kill-child gpuprintf run --full drop "$PRINTER" flood=7000 \
		touch=printed await=never >pipe 7<&- &
	namespace=$!
	wait_for test -e printed
	run=$(pgrep -P "$namespace")
	kill "$run"
	sleep 1.5
	assert_fails is_gone "$run"
	exec 8<pipe 7<&-
	assert_eq 7000 "$(sort -u <&8 | wc -l)"
}

# Sets run and program, which have a process group to themselves.
start_signals() {
	set -m
	gpuprintf run "$@" "$SIGNALS" >out &
	run=$!
	set +m
	wait_for has_lines 1 out
	program=$(head -1 out)
}

# got NAME...: ends the program, which must have had just these.
got() {
	wait_for has_lines $(($# + 1)) out
	# This comes through run after any second copy would, and is taken after those.
	kill -s RTMAX "$run"
	wait_for has_lines $(($# + 2)) out
	kill -USR2 "$run"
	wait "$run"
	assert_eq "$* RT" "$(tail -n +2 out | xargs)"
}

test_signals_reach_the_program() {
	local name count=1

	start_signals
	for name in HUP INT QUIT USR1 TERM WINCH; do
		kill -s "$name" "$run"
		wait_for has_lines $((++count)) out
	done
	got HUP INT QUIT USR1 TERM WINCH
}

test_a_signal_to_the_group_arrives_once() {
	start_signals
	kill -s RTMIN -- "-$run"
	kill -s RTMIN "$run"
	got RT RT
}

test_a_program_that_left_the_group_still_gets_its_signals() {
	start_signals setsid
	kill -INT -- "-$run"
	got INT
}

test_sigkill_takes_the_program_too() {
	start_signals
	kill -KILL "$run"
	wait_for is_gone "$program"
}

test_run_stops_and_goes_on_with_the_program() {
	local name target

	start_signals
	for name in STOP TSTP; do
		for target in "$program" "$run" "-$run"; do
			kill -s "$name" "$program"
			wait_for in_state "$run" T
			kill -CONT -- "$target"
			wait_for in_state "$program" S
			wait_for in_state "$run" S
		done
	done
	kill -INT "$run"
	got INT
}

test_continuing_run_alone_ends_a_stop_of_the_whole_group() {
	start_signals
	kill -STOP -- "-$run"
	wait_for in_state "$run" T
	wait_for in_state "$program" T
	kill -INT "$run"
	kill -CONT "$run"
	got INT
}

test_run_ends_when_its_stopped_program_is_killed() {
	start_signals
	kill -STOP "$program"
	wait_for in_state "$run" T
	kill -KILL "$program"
	wait_for is_gone "$run"
	exits 137 wait "$run"
}

test_a_shell_sees_a_program_stop_itself() {
	{
		echo "gpuprintf run sh -c 'kill -TSTP \$\$; exit 7'"
		wait_for grep -q Stopped screen
		echo 'fg; echo "status $?"; exit'
		wait_for grep -q "status 7" screen
	} | on_terminal "HISTFILE= env --default-signal bash --norc -i" >screen
}

test_ctrl_c_and_ctrl_z_work_on_a_terminal() {
	{
		echo "gpuprintf run '$SIGNALS' >out"
		wait_for has_lines 1 out
		program=$(head -1 out)
		printf '\003'
		wait_for has_lines 2 out
		printf '\032'
		wait_for grep -q Stopped screen
		in_state "$program" T || fail "the program runs on"
		echo 'fg; echo "status $?"; exit'
		wait_for in_state "$program" S
		printf '\003'
		wait_for has_lines 3 out
		kill -USR2 "$program"
		wait_for grep -q "status 0" screen
	} | on_terminal "HISTFILE= env --default-signal bash --norc -i" >screen
	assert_eq "INT INT" "$(tail -n +2 out | xargs)"
}

tap_main
