#!/bin/bash
# SPDX-License-Identifier: MIT
# The takeover itself, on a library that prints as HIP's runtime does. client.c lists the steps.
. "$(dirname "$0")/../lib/tap.sh"

CLIENT=$GPF_BUILD/selftests/takeover/client
RUNTIME=$GPF_BUILD/selftests/takeover/libamdhip64.so
LINE="line 0 of a kernel"
export GPUPRINTF_MODE=private GPUPRINTF_OUTPUT=file:taken

test_only_the_librarys_kernel_text_is_taken() {
	assert_contains "$(nm -Du "$RUNTIME")" __vfprintf_chk
	assert_eq $'mine\nthe runtime\'s own' "$("$CLIENT" "$RUNTIME" load start mine lines log)"
	assert_eq "$LINE" "$(<taken)"
}

test_the_programs_text_never_lands_inside_a_message() {
	export GPUPRINTF_OUTPUT=stdout
	assert_eq $'line 0mine\n of a kernel' "$("$CLIENT" "$RUNTIME" load interrupt lines)"
	assert_eq $'mine\n'"$LINE" "$("$CLIENT" "$RUNTIME" load start interrupt lines)"
}

test_another_threads_call_does_not_cut_a_buffered_message() {
	assert_eq $'mine\n'"$LINE" "$(GPUPRINTF_OUTPUT=stdout "$CLIENT" "$RUNTIME" load start query)"
}

# The look-alike never waits, so it is the other thread's call that delivers "line 0".
test_a_line_is_joined_when_another_threads_call_delivers_its_start() {
	GPUPRINTF_OUTPUT=stdout,json:json "$CLIENT" "$RUNTIME" load start query lines >out
	assert_contains "$(<out)" "line 0mine"
	assert_eq "$LINE"$'\n'"$LINE" "$(jq -r .message json)"
}

test_the_start_of_a_message_is_written_at_exit() {
	"$CLIENT" "$RUNTIME" load start leave lines
	assert_eq "line 0" "$(<taken)"
}

test_exit_does_not_wait_for_a_thread_that_prints_with_stdout_locked() {
	GPUPRINTF_OUTPUT=stdout timeout 20 "$CLIENT" "$RUNTIME" load start lines overtake lines unlock >out
}

# It takes "make check-tsan" to see a race here.
test_one_thread_may_exit_while_another_starts_the_library() {
	GPUPRINTF_OUTPUT=stdout timeout 20 "$CLIENT" "$RUNTIME" load start overtake lines unlock >out 2>err
	assert_eq "" "$(<err)"
}

test_a_signals_handler_may_exit_while_a_message_is_written() {
	local status=0

	no_sanitizer "exit() is not safe in a handler"
	GPUPRINTF_OUTPUT=stdout,file:taken timeout 20 "$CLIENT" "$RUNTIME" load start break lines || status=$?
	assert_eq "$(kill -l PIPE) $LINE" "$status $(<taken)"
}

test_a_library_is_known_by_its_name_or_a_wheels() {
	local name

	for name in libamdhip64.so.7 libamdhip64-0123abcd.so.6.3 libamdhip64-0123abcd-ffffffff.so; do
		cp "$RUNTIME" $name
		assert_eq "" "$("$CLIENT" ./$name load start lines 2>&1)" $name
	done
	for name in libamdhip64-tools.so libamdhip64x.so mylibamdhip64.so; do
		cp "$RUNTIME" $name
		assert_eq "$LINE" "$("$CLIENT" ./$name load start lines 2>&1)" $name
	done
}

test_a_library_may_come_late_go_and_come_back() {
	assert_eq "" "$("$CLIENT" "$RUNTIME" start load start lines unload start load start lines 2>&1)"
	assert_eq "$LINE"$'\n'"$LINE" "$(<taken)"
}

test_a_library_with_other_imports_stays_native_and_is_named_once() {
	cc -shared -x c - -o libamdhip64.so <<<'int puts(); void print_line() { puts("native"); }'
	assert_eq native "$("$CLIENT" ./libamdhip64.so load start unload load start lines 2>err)"
	assert_match "$(<err)" $'^gpuprintf: ./libamdhip64.so [^\n]* stays native$'
}

# On NVIDIA's and Intel's GPUs it is the driver that prints, and that is captured.
test_openmps_runtimes_are_not_named_without_rocr() {
	local name

	for name in libgomp-plugin-gcn.so.1 libomptarget.so.14; do
		cc -shared -xc /dev/null -o $name
		assert_eq "" "$("$CLIENT" ./$name load start 2>&1)"
	done
}

test_threads_keep_their_lines_whole() {
	GPUPRINTF_RING_SIZE=64K GPUPRINTF_OUTPUT=stdout,json:json \
		"$CLIENT" "$RUNTIME" load start threads=2000 threads=2000 >out
	seq -f "      8 line %g of a kernel" 0 1999 | sort >expected
	sort out | uniq -c | diff expected -
	jq -r .message json | sort | uniq -c | diff expected -
}

test_a_forked_child_has_lines_of_its_own() {
	[[ ${GPF_SANITIZER:-} != t* ]] || skip "ThreadSanitizer refuses threads in a forked child"
	# LeakSanitizer complains of the threads that the child lacks.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
	GPUPRINTF_OUTPUT=json:json "$CLIENT" "$RUNTIME" load start lines fork lines
	assert_eq '[true,false,true]' "$(jq -cs '.[0].pid as $parent | map(.pid == $parent)' json)"
}

test_a_later_copy_of_the_library_leaves_it_to_the_first() {
	LC_ALL=C sed 's/libgpuprintf\.so\.0/libgpuprintf-w.so/g' "$GPF_BUILD/lib/libgpuprintf.so.0" >wheel.so
	no_sanitizer "Python lacks its runtime"
	GPUPRINTF_OUTPUT=json:json python3 - "$RUNTIME" "$GPF_BUILD/lib/libgpuprintf.so.0" <<-EOF
		import ctypes, sys
		runtime, first, second = map(ctypes.CDLL, sys.argv[1:] + ["./wheel.so"])
		for copy in second, first:
		    copy.gpf_takeover_start()
		    runtime.print_line(0)
	EOF
	# One ring has both.
	assert_eq "0 1" "$(jq .position json | xargs)"
}

tap_main
