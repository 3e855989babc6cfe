#!/bin/bash
# SPDX-License-Identifier: MIT
# What the program's signals, children, threads and descriptors do to its lines.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_drop_does_not_wait_and_every_output_counts_what_it_dropped() {
	local result

	export GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K GPUPRINTF_OUTPUT=stdout,json:json
	printer threads=4 flood=50000 report touch=over 2>err | { wait_for test -e over && cat; } >out
	result=$(audit out)
	assert_match "$(<err)" "^dropped [1-9]"
	assert_eq "$(<err)" "dropped $(figure reported "$result")"
	assert_eq 200000 $(($(figure lines "$result") + $(figure reported "$result")))
	assert_eq "$(<err)" "dropped $(jq -s 'map(select(.loss == "dropped").count) | add' json)"
}

test_a_forked_child_prints_its_own_lines_once() {
	GPUPRINTF_OUTPUT=stdout,json:json printer line=a child=b line=c child=d >out
	assert_eq "a b c d" "$(paste -sd' ' out)"
	assert_eq 3 "$(jq .pid json | sort -u | wc -l)" "processes"
}

test_a_child_that_closes_every_descriptor_still_prints_to_the_file() {
	GPUPRINTF_OUTPUT=file:out printer line=a tidy-child=b line=c
	assert_eq "a b c" "$(paste -sd' ' out)"
	assert_eq "" "$(<own)"
}

test_a_program_ends_with_its_own_last_thread() {
	no_sanitizer "it has threads and rules of its own"
	assert_eq "a goodbye" "$(timeout -s KILL 20 printer line=a leave-thread | xargs)"
	GPUPRINTF_OUTPUT=file:out timeout -s KILL 60 printer line=a leave-thread=late &
	wait_for has_lines 1 out
	wait_for grep -q '^State:.Z' "/proc/$(pgrep -P $!)/status"
	sleep 0.3
	prlimit --pid "$(pgrep -P $!)" --nofile=3:
	touch late
	wait $!
	assert_eq "a late goodbye" "$(xargs <out)"
}

test_a_child_of_a_raw_fork_exits_and_prints() {
	no_sanitizer "it does not follow _Fork()"
	GPUPRINTF_OUTPUT=stdout,file:text timeout -s KILL 60 printer line=a flush raw-child raw-child=b line=c >out
	assert_eq "a b c,a b c" "$(xargs <out),$(xargs <text)"
}

test_a_raw_fork_is_safe_while_the_reader_holds_stdio_s_lock() {
	no_sanitizer "it does not follow _Fork()"
	# The pipe is full and the reader blocked in it, until the child has ended.
	timeout -s KILL 60 printer kernel=20000 ended sleep=100 raw-child touch=forked wait |
		{ wait_for test -e forked && cat; } | assert_whole 20000
}

test_a_fork_in_a_handler_that_interrupts_a_call_is_safe() {
	no_sanitizer "it has rules of its own for handlers"
	GPUPRINTF_OUTPUT=stdout,file:text timeout -s KILL 120 printer line=a forks-in-handler=50000 >out
	tail -n +2 out | assert_whole 50000
	# A child that was forked just ahead of a call makes that call too.
	assert_match "$(audit text)" "^lines=50000 skipped=0 repeated=[0-9]{1,2} reported=0 other=1$"
}

test_a_fork_in_a_handler_that_interrupts_the_first_call_is_safe() {
	no_sanitizer "it has rules of its own for handlers"
	mkfifo pipe
	GPUPRINTF_OUTPUT=file:pipe printer fork-on-sigusr1 line=a reap 2>/dev/null &
	# The call is blocked in opening the FIFO.
	wait_for eval "grep -qsx gpuprintf:fds /proc/$!/task/*/comm"
	kill -USR1 $!
	wait_for test -e forked
	assert_eq "a a" "$(timeout 60 head -n 2 <>pipe | xargs)"
	wait $!
}

test_a_child_s_thread_keeps_its_lock_on_stdout() {
	no_sanitizer "it allows no thread after a fork"
	assert_eq "a b b b" "$(timeout -s KILL 20 printer launch gpu=$'a\n' wait threaded-child=b | xargs)"
}

test_a_thread_s_child_ends_with_its_own_last_thread() {
	no_sanitizer "it allows no thread after a fork"
	timeout -s KILL 20 printer child-of-thread=a >out
	assert_eq "a a" "$(xargs <out)"
}

test_the_program_has_the_descriptors_that_it_would_natively() {
	assert_eq "$(printer descriptors 2>&1)" \
		"$(GPUPRINTF_OUTPUT=stdout,json:json printer line=a kernel=1 wait descriptors 2>&1 >/dev/null)"
}

test_closefrom_costs_no_line_and_nothing_lands_in_the_program_s_files() {
	local before

	# The second way is that of kernels before 5.9.
	for before in sleep=0 forbid=close_range; do
		rm -f text
		{ GPUPRINTF_OUTPUT=stdout,file:text printer $before line=a flush closefrom flood=5000 \
			kernel=5000 ended die || true; } 2>/dev/null | cat >out
		wait_for has_lines 10001 text
		tail -n +2 out | assert_whole_but_a_write 10000
		tail -n +2 text | assert_whole_but_a_write 10000
		assert_eq "" "$(<own)"
	done
}

test_host_lines_need_no_thread_process_descriptor_or_ring() {
	local lack

	no_sanitizer "it needs them itself"
	for lack in "forbid=clone forbid=clone3" "forbid=close_range forbid=unshare" files=3 \
		forbid=memfd_create forbid=execve forbid=ppoll; do
		# shellcheck disable=SC2086 # it is a list of steps
		printer $lack sites=100 >out 2>err
		assert_eq "$(seq -f 'site %g' 0 299)" "$(<out)" "$lack"
		assert_eq "" "$(<err)" "$lack"
	done
	GPUPRINTF_OUTPUT=file:text printer forbid=clone forbid=clone3 line=a >out 2>err
	assert_eq a "$(<out)"
	assert_contains "$(<err)" 'cannot open "text"'
}

test_kernels_lines_need_no_process_or_descriptor() {
	local lack

	no_sanitizer "it needs them itself"
	for lack in "forbid=close_range forbid=unshare" files=3 forbid=memfd_create forbid=execve; do
		# shellcheck disable=SC2086 # it is a list of steps
		printer $lack kernel=1000 wait >out 2>err
		assert_whole 1000 out
		assert_eq "" "$(<err)" "$lack"
	done
}

test_a_reader_out_of_memory_leaves_its_records_for_later() {
	no_sanitizer "it maps its memory in advance"
	GPUPRINTF_OUTPUT=file:out printer line=a flush touch=ready await=go wide=100 touch=written \
		await=end &
	wait_for test -e ready
	prlimit --pid $! --data=4096:
	touch go
	wait_for test -e written
	sleep 0.2
	prlimit --pid $! --data=unlimited:
	touch end
	wait $!
	assert_eq "a $(seq -s' ' 0 99)" "$(tr -d ' ' <out | paste -sd' ')"
}

test_a_program_s_leak_checker_finds_nothing_of_ours() {
	no_sanitizer "the program must be the only instrumented part"
	cat >leaks.c <<-'EOF'
		#include <gpuprintf.h>
		#include <sys/wait.h>
		#include <unistd.h>
		int main(void)
		{
			int status = 0;

			gpuprintf("parent\n");
			if (fork())
				wait(&status);
			else
				gpuprintf("child\n");
			return status != 0;
		}
	EOF
	cc -fsanitize=address -I"$GPF_SRC/lib/include" leaks.c -L"$GPF_BUILD/lib" -lgpuprintf \
		-Wl,-rpath,"$GPF_BUILD/lib" -o leaks
	# A leak gives a status of 1. The child also warns that it lacks its parent's threads.
	ASAN_OPTIONS=log_path=stderr GPUPRINTF_OUTPUT=stdout,json:json GPUPRINTF_FULL=wait ./leaks >out
	assert_eq "parent child" "$(xargs <out)"
}

test_the_library_s_threads_take_no_signal() {
	local status

	GPUPRINTF_OUTPUT=stdout,file:text printer kernel=100000 wait touch=ready await=go >out &
	wait_for test -e ready
	# shellcheck disable=SC2013 # the paths have no spaces
	for status in $(grep -l '^Name:.gpuprintf:' "/proc/$!"/task/*/status); do
		# All but SIGKILL, SIGSTOP and glibc's own two.
		assert_eq fffffffe7ffbfeff "$(awk '/^SigBlk/ { print $2 }' "$status")"
		echo "$status" >>seen
	done
	has_lines 4 seen
}

test_exec_loses_nothing_and_inherits_nothing() {
	printf '#!/bin/sh\nexec ls /proc/self/fd >fds\n' >list
	chmod +x list
	./list
	mv fds expected
	GPUPRINTF_OUTPUT=stdout,file:text printer flood=20000 kernel=20000 ended exec=./list | cat >out
	wait_for has_lines 40000 text
	assert_whole_but_a_write 40000 out
	assert_whole_but_a_write 40000 text
	cmp expected fds
}

test_exit_from_a_signal_handler_during_a_flush_does_not_hang() {
	local status=0

	mkfifo pipe
	printer exit-on-sigterm kernel=20000 ended touch=flushing flush >pipe &
	{
		wait_for test -e flushing
		sleep 0.1
		kill -TERM $!
		cat
	} <pipe >out
	wait $! || status=$?
	assert_eq 15 $status
	assert_whole 20000 out
}

test_a_program_s_own_thread_sanitizer_reports_nothing() {
	local outputs

	no_sanitizer "the library must be built without one"
	cc -fsanitize=thread -D_GNU_SOURCE -I"$GPF_SRC"/{lib,lib/include,uapi} -o checked \
		"$GPF_SRC/selftests/core/printer.c" -L"$GPF_BUILD/lib" -lgpuprintf -lm
	export LD_LIBRARY_PATH=$GPF_BUILD/lib TSAN_OPTIONS=halt_on_error=1
	./checked || skip "ThreadSanitizer does not run here"
	for outputs in stdout stdout,file:text,json:json; do
		GPUPRINTF_OUTPUT=$outputs ./checked threads=4 flood=2000 kernel=20000 native-rows=1000 wait |
			assert_whole 29000
	done
}

test_nothing_wakes_while_idle() {
	no_sanitizer "its runtime has a thread that polls"
	printer flood=500 kernel=500 wait sleep=100000 >out &
	wait_for has_lines 1000 out
	wait_for is_steady 0.5 context_switches $!
}

tap_main
