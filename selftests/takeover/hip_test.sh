#!/bin/bash
# SPDX-License-Identifier: MIT
# HIP's own printf under gpuprintf run, against the native run of the same program.
. "$(dirname "$0")/../lib/tap.sh"
need_journald "$@"
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

compile hostcall
compile buffered -mprintf-kind=buffered
HOSTCALL=$PROGRAMS/hostcall
BUFFERED=$PROGRAMS/buffered
TOOL=$GPF_BUILD/lib/gpuprintf/libgpuprintf-hsa.so

native() {
	"${GPU[@]}" "$@"
}

captured() {
	"${GPU[@]}" gpuprintf run "$@"
}

# For JSON and the journal, which cut a huge line into pieces and escape what is no text.
messages() {
	jq -j '.message, if .unfinished then "" else "\n" end' "$@" | grep -v 'no text'
}

test_every_output_has_the_native_text() {
	local program

	start_daemon
	for program in hostcall buffered; do
		native "$PROGRAMS/$program" cases wait >expected
		assert_eq 10 "$(wc -l <expected)"
		captured -o stdout,journal,file:$program.txt,json:$program.json \
			"$PROGRAMS/$program" cases wait >out 2>err
		assert_eq "" "$(<err)"
		cmp expected out
		cmp expected $program.txt
		grep -av 'no text' expected | cmp - <(messages $program.json)
		wait_drained
		journalctl --sync
		gpuprintf log --json --api hip --comm $program >logged
		grep -av 'no text' expected | cmp - <(messages logged)
	done
}

test_printf_returns_the_same_and_keeps_its_place_among_the_hosts_text() {
	local program

	for program in "$HOSTCALL" "$BUFFERED"; do
		native "$program" turns >expected
		captured "$program" turns | cmp expected -
		GPUPRINTF_FULL=drop captured --lines "$program" turns | cmp expected -
	done
	assert_contains "$(captured -o file:lines "$HOSTCALL" turns)" "<11 returned 200147>"
}

test_a_message_that_runs_out_of_arguments_is_not_kept_back() {
	assert_eq "cut short at 1 and host" "$(captured "$HOSTCALL" unfinished wait host)"
	assert_eq "cut short at 1 and host" "$(captured "$BUFFERED" unfinished host)"
}

test_such_a_message_is_written_with_no_further_call_and_survives_a_kill() {
	captured -o stdout,file:file "$HOSTCALL" unfinished pause >out 2>pid &
	wait_for has_lines 1 pid
	wait_for test -s out || true
	kill -KILL "$(<pid)"
	assert_fails wait $!
	assert_eq "cut short at 1 and " "$(<out)"
	wait_for cmp -s out file
}

test_a_line_stays_whole_when_another_thread_delivers_its_start() {
	captured -o json:json "$HOSTCALL" unfinished wait line wait
	assert_eq "cut short at 1 and $LINE" "$(jq -r .message json)"
}

test_a_file_has_the_lines_when_a_wait_returns() {
	assert_eq 20 "$(captured -o file:file "$BUFFERED" line wait size=file)"
}

test_what_is_not_known_is_absent() {
	start_daemon LinesPerEntry=32
	captured -o journal,json:json "$HOSTCALL" line wait lines=1 wait
	assert_eq "api command host message part pid position priority time" \
		"$(jq -r 'keys[]' json | sort -u | xargs)"
	assert_eq hip "$(jq -r .api json | sort -u)"
	wait_drained
	set -- --pid "$(jq .pid json | sort -u)"
	assert_eq 65 "$(journal "GPUPRINTF_PID=$2" GPUPRINTF_API=hip | wc -l)"
	journal "GPUPRINTF_PID=$2" -o export >entries
	assert_fails grep -aE '^GPUPRINTF_(BLOCK|THREAD|LAUNCH|GPU|DEVICE|KERNEL|FILE|LINE)=' entries
	gpuprintf log "$@" --json >logged
	jq -S "{$(jq -rs '.[0] | keys | join(",")' json)}" logged | diff <(jq -S . json) -
	assert_fails grep -E '"(block|thread|lane|launch)"' logged
	assert_match "$(gpuprintf log "$@" | sed -n 1p)" " hostcall\[$2\] hip: $LINE\$"
	assert_eq "" "$(gpuprintf log "$@" --block 0; gpuprintf log "$@" --thread 0
		gpuprintf log "$@" --launch 0)"
	assert_eq 65 "$(gpuprintf log "$@" --collapse | wc -l)"
	gpuprintf log "$@" --trace trace
	gpuprintf log "$@" --last >last
	assert_fails grep -E 'block|thread [0-9]|[0-9] thread' trace last
}

test_a_prefix_starts_each_line() {
	native "$HOSTCALL" cases wait >expected
	captured --prefix -o stdout,file:file "$HOSTCALL" cases wait >out
	LC_ALL=C sed -En 's/^\[[0-9:.]{15} pid [0-9]+ hip\] //p' out | cmp expected -
	assert_match "$(head -n 1 file)" '^\[[0-9:.]{15} pid [0-9]+ hip\] plain$'
}

test_a_filter_goes_by_level_and_says_what_it_cannot_do() {
	assert_eq host "$(captured --filter level=warn "$HOSTCALL" line wait host 2>&1)"
	assert_eq 64 "$(captured --filter thread=1,first=1 "$HOSTCALL" lines=1 wait 2>err | wc -l)"
	assert_match "$(<err)" $'^gpuprintf: [^\n]* only level=, rank= and format= apply to it$'
}

test_a_filter_goes_by_the_format_and_the_rank() {
	local program

	for program in "$PROGRAMS"/{hostcall,buffered}; do
		assert_eq $'two\nlines 2\nof it' "$(captured --filter "format='lines %d' format='of %s'" \
			"$program" cases wait 2>&1)"
		# These come of its arguments, which are no part of the format.
		assert_eq "kernel 0 0 text end" "$(captured --filter '!format=text !format=0' "$program" line wait 2>&1)"
		assert_eq host "$(captured --filter '!format="kernel %d*%s end"' "$program" line wait host 2>&1)"
	done
	assert_eq host "$(RANK=1 captured --filter rank=0 "$HOSTCALL" line wait host 2>&1)"
}

test_an_assert_stays_on_stderr_and_is_an_event() {
	local program expected status

	start_daemon
	ulimit -c 0
	for program in hostcall buffered; do
		expected=0 status=0
		native "$PROGRAMS/$program" assert wait 2>expected || expected=$?
		captured --prefix --filter level=error -o stdout,journal,json:$program.json \
			"$PROGRAMS/$program" assert wait >out 2>err || status=$?
		wait_drained
		assert_eq "$expected" "$status" "the exit status"
		assert_eq "" "$(<out)"
		assert_eq 2 "$(grep -c "assertion \`zero == 1' failed" expected)"
		diff <(grep assertion expected) <(grep assertion err)
		wait_for has_lines 2 $program.json
		diff <(grep assertion expected) \
			<(jq -r 'select(.event == "assert" and .priority == 3).message' $program.json)
		diff <(grep assertion expected) <(journal GPUPRINTF_EVENT=assert GPUPRINTF_COMM=$program)
	done
}

test_a_hung_kernels_lines_survive_a_kill() {
	local pid

	start_daemon
	captured -o stdout,journal,file:file "$HOSTCALL" hang pause >out 2>pid &
	wait_for has_lines 2 out
	wait_for has_lines 1 pid
	pid=$(<pid)
	kill -KILL "$pid"
	assert_fails wait $!
	assert_eq $'first 1\nsecond 2' "$(<out)"
	wait_for cmp -s out file
	wait_drained
	journal "GPUPRINTF_PID=$pid" | cmp out -
}

test_the_runtimes_own_log_stays_native() {
	AMD_LOG_LEVEL=3 captured -o file:file "$HOSTCALL" line wait >out 2>err
	assert_eq "$LINE" "$(<file)"
	assert_contains "$(cat out err)" "hipLaunchKernel: Returned hipSuccess"
}

test_a_program_may_hold_stdouts_lock() {
	assert_eq $'host\n'"$LINE" "$(captured "$HOSTCALL" lock line nap silent host unlock wait)"
	assert_eq "$LINE"$'\nhost' "$(captured -o stdout,json:json "$BUFFERED" lock line wait host)"
}

test_a_program_may_exit_while_its_kernel_prints() {
	captured -o stdout,file:file "$HOSTCALL" line wait lines=10 >out
	assert_fails grep -vEx 'kernel [0-9]+ [0-9]+ text end' out file
}

test_tritons_device_print_is_captured() {
	local rocm script=(/usr/bin/python3 -B "$GPF_SRC/selftests/takeover/triton_print.py")

	rocm=$("$GPF_SRC/scripts/rocm")
	export PYTHONPATH=$rocm/python TRITON_CACHE_DIR=$PWD/cache TRITON_HOME=$PWD TRITON_DEFAULT_FP_FUSION=1
	native "${script[@]}" | sort >expected
	assert_contains "$(<expected)" "pid (1, 0, 0) idx (63) x: 227"
	captured -o stdout,json:json "${script[@]}" | sort | cmp expected -
	jq -r .message json | sort | cmp expected -
	assert_eq "" "$(captured --filter '!format=") x:"' "${script[@]}" 2>&1)"
}

test_a_program_that_prints_nothing_gets_no_ring_thread_or_process() {
	local pid

	HSA_TOOLS_LIB=$TOOL native "$HOSTCALL" silent wait pause 2>pid &
	wait_for has_lines 1 pid
	pid=$(<pid)
	defer kill "$pid"
	assert_contains "$(<"/proc/$pid/maps")" libgpuprintf.so
	assert_lacks "$(cat "/proc/$pid"/task/*/comm && grep memfd "/proc/$pid/maps")" gpuprintf
	assert_eq "" "$(cat "/proc/$pid"/task/*/children)"
}

test_a_program_that_opts_out_does_not_load_the_library() {
	GPUPRINTF_CAPTURE=0 GPUPRINTF_PREFIX=1 HSA_TOOLS_LIB=$TOOL LD_DEBUG=files \
		native "$HOSTCALL" line wait >out 2>err
	assert_eq "$LINE" "$(<out)"
	assert_contains "$(<err)" libgpuprintf-hsa.so
	assert_lacks "$(<err)" libgpuprintf.so
}

test_other_tools_keep_working() {
	cc -shared -x c - -o "a tool.so" <<<'int printf(const char *, ...);
		_Bool OnLoad(void *table, long version, long failures) { return printf("tool %ld\n", failures); }'
	export HSA_TOOLS_LIB="$PWD/a\\ tool.so"
	assert_eq "tool 0" "$(captured -o file:file gpuprintf run "$HOSTCALL" line wait 2>&1)"
	assert_eq "$LINE" "$(<file)"
	assert_contains "$(ROCP_TOOL_LIBRARIES=tool.so gpuprintf run true 2>&1)" "under rocprofv3"
}

test_an_installations_name_may_be_odd_and_an_earlier_one_gone() {
	local odd=$'my "tools\\ $2'

	mkdir "$odd" cache
	cp -a "$GPF_BUILD"/{bin,lib} "$odd"
	cp -a "$odd" "${odd% *}"
	export XDG_CACHE_HOME=$PWD/cache HSA_TOOLS_LIB=/gone/libgpuprintf-hsa.so
	native "$odd/bin/gpuprintf" run -o file:file "$HOSTCALL" line wait
	native "${odd% *}/bin/gpuprintf" run --exec -o file:file "$HOSTCALL" line wait
	assert_eq "$LINE"$'\n'"$LINE" "$(<file)"
}

test_hip_may_be_loaded_after_rocr_has_started() {
	compile plugin.so -shared -fPIC
	captured -o file:file /usr/bin/python3 - "$PROGRAMS/plugin.so" <<-EOF
		import ctypes, sys
		assert ctypes.CDLL("libhsa-runtime64.so.1").hsa_init() == 0
		ctypes.CDLL(sys.argv[1]).main(3, (ctypes.c_char_p * 3)(b"", b"line", b"wait"))
	EOF
	assert_eq "$LINE" "$(<file)"
}

test_a_runtime_that_is_not_found_by_name_is_native_and_says_so() {
	ln -s "$("$GPF_SRC/scripts/rocm")/lib/libamdhip64.so" libvendored.so
	# shellcheck disable=SC2016
	captured -o file:file sh -c 'LD_PRELOAD=$LD_PRELOAD:./libvendored.so exec "$0" line wait' \
		"$HOSTCALL" >out 2>err
	assert_eq "$LINE" "$(<out)"
	assert_match "$(<err)" $'^gpuprintf: hostcall has HIP\'s runtime linked in[^\n]* stays native$'
}

tap_main
