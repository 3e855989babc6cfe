#!/bin/bash
# SPDX-License-Identifier: MIT
# %p, %r and %h in the path of an output.
. "$(dirname "$0")/../lib/tap.sh"

setup() {
	no_sanitizer "the program lacks its runtime"
	cat >program.c <<-'END'
		#include <gpuprintf.h>
		#include <sys/wait.h>
		#include <unistd.h>

		int main(void)
		{
			gpuprintf("%d\n", getpid());
			if (chdir("/") || !fork())
				gpuprintf("%d\n", getpid());
			wait(0);
		}
	END
	cc program.c -I"$GPF_SRC/lib/include" -L"$GPF_BUILD/lib" -lgpuprintf -Wl,-rpath,"$GPF_BUILD/lib" -o program
	mkdir out
}

test_a_forked_child_has_its_own_file_in_the_same_folder() {
	local file

	GPUPRINTF_OUTPUT=file:out/%p ./program
	assert_eq 2 "$(find out -type f | wc -l)"
	for file in out/*; do
		assert_eq "${file#out/}" "$(<"$file")"
	done
}

test_rank_and_host_name_the_file_and_run_makes_no_other() {
	gpuprintf run -o json:out/%h-%r.json -- sh -c 'RANK=3 ./program; SLURM_PROCID=12 ./program'
	assert_eq "$(uname -n)-12.json $(uname -n)-3.json" "$(cd out && echo *)"
	assert_eq "[3,\"$(uname -n)\"]" "$(jq -c '[.rank, .host]' out/*-3.json | uniq)"
	GPUPRINTF_OUTPUT=file:out/rank%r ./program
	test -s out/rank0
}

test_other_percent_signs_stay_and_so_do_those_of_the_working_folder() {
	mkdir 100%pure
	(cd 100%pure && gpuprintf run -o 'file:%%p %d%' -- ../program)
	assert_eq 2 "$(wc -l <"100%pure/%p %d%")"
}

test_a_tilde_is_the_home_folder() {
	HOME=$PWD/out gpuprintf run -o 'file:~/lines' -- ./program
	assert_eq 2 "$(wc -l <out/lines)"
}

test_run_quotes_a_mistake_as_it_was_typed() {
	assert_fails gpuprintf run -o jsno:x -- ./program 2>err
	assert_contains "$(<err)" '"jsno:x" is not'
	assert_contains "$(gpuprintf run program 2>&1 || true)" "Write ./program"
}

test_run_refuses_a_folder_that_is_missing() {
	assert_fails gpuprintf run -o json:missing/%r.json -- touch started 2>err
	assert_contains "$(<err)" 'missing/%r.json": No such file or directory'
	assert_fails test -e started
}

tap_main
