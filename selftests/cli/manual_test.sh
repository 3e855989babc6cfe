#!/bin/bash
# SPDX-License-Identifier: MIT
# The pages' commands work, and --help and the manual agree.
. "$(dirname "$0")/../lib/tap.sh"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=socket
MAN=$GPF_SRC/docs/man/gpuprintf.1

# Makes the program that the pages speak of, and runs two ranks of it.
run_saxpy() {
	start_daemon
	{
		echo "kernel void scale<float>(float*, int)"
		printf '0 %s,0,0 0-63 6 saxpy.cu 12 start\n' {0..7}
		echo "0 7,0,0 31-31 4 saxpy.cu 40 y[%d] is nan"
	} >script
	mkdir real
	ln -s "$GRID" real/saxpy
	printf '#!/bin/sh\nexec %q <script\n' "$PWD/real/saxpy" >saxpy
	chmod +x saxpy
	for rank in 0 1; do
		SLURM_JOB_ID=8812 RANK=$rank GPUPRINTF_OUTPUT=journal,json:rank$rank.json ./saxpy
		settle
	done
}

# Each line of the input is a command that succeeds and writes something.
each_works() {
	local command count=0

	while IFS= read -r command; do
		[[ $command != *--follow* ]] || command+=" | head -n 1 || [[ \$? == 141 ]]"
		rm -rf made
		mkdir made
		cp script saxpy rank?.json made
		(cd made && bash -o pipefail -c "$command" >out </dev/null && rm script saxpy rank?.json) ||
			fail "failed: $command"
		[[ $(find made -type f -size +0) ]] || fail "no output from: $command"
		((++count))
	done
	((count >= 7)) || fail "only $count commands"
}

test_commands_of_the_guide_work() {
	run_saxpy
	mkdir /var/log/journal/remote
	cp /var/log/journal/*/system.journal /var/log/journal/remote
	replay reading-logs.md true
	blocks sh reading-logs.md | each_works
}

test_examples_of_the_manual_work() {
	run_saxpy
	"$PRINTER" line=running flush touch=ready await=never >/dev/null &
	wait_for test -e ready
	wait_for eval "journal | grep -x running >/dev/null"
	sed -n '/^\.EX/,/^\.EE/{/^\.E/d; s/\\-/-/g; p}' "$MAN" |
		pid=$! each_works
}

test_manual_has_every_option() {
	local command section option

	for command in $(gpuprintf --help | awk '/^  [a-z]/ { print $1 }'); do
		section=$(sed -n "/^\.SH ${command^^}\$/,/^\.SH/s/\\\\-/-/gp" "$MAN")
		for option in $(gpuprintf "$command" --help | grep -oE -- '(-\w, )?--[a-z][a-z-]*' | tr -d ' '); do
			assert_contains "$section" "${option/,/, }"
		done
	done
	assert_contains "$section" --binary
}

test_completion_offers_the_journal_s_values() {
	need_completion
	run_saxpy
	completes 8812 "log --job "
	completes scale "log --kernel s"
}

tap_main
