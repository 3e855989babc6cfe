# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the tests of the host path. Source tap.sh first. printer.c lists the steps.

PATH=$GPF_BUILD/selftests/core:$PATH
# A daemon on the developer's machine must not get these floods.
[[ ${GPF_GUEST:-} ]] || export GPUPRINTF_MODE=private
unset GPUPRINTF_LINES GPUPRINTF_PREFIX RANK

# guardian_of PID
guardian_of() {
	pgrep -xf "gpuprintf-guard $1"
}

# guardian_has_ended PID: of the program
guardian_has_ended() {
	! guardian_of "$1" >/dev/null
}

# library_fds PID: the folder of the library's own descriptors
library_fds() {
	dirname "$(grep -lx gpuprintf:fds "/proc/$1"/task/*/comm)" | sed 's,$,/fd,'
}

# context_switches PID: of each thread of the program and of its guardian
context_switches() {
	cat "/proc/$1"/task/*/status "/proc/$(guardian_of "$1")"/task/*/status | grep ctxt_switches
}

# is_steady SECONDS COMMAND...: it prints the same after that long
is_steady() {
	local before

	before=$("${@:2}")
	sleep "$1"
	[[ $before && $("${@:2}") == "$before" ]]
}

# audit [FILE]: reads a flood, and prints what became of its lines as "KEY=COUNT" words.
#   lines: seen for the first time  skipped: passed over within a thread  repeated: seen before
#   reported: dropped, by the reader's own account  other: anything else
audit() {
	awk '
	/^thread [0-9]+ line [0-9]+$/ {
		if ($4 < next_line[$2]) {
			repeated++
		} else {
			lines++
			skipped += $4 - next_line[$2]
			next_line[$2] = $4 + 1
		}
		next
	}
	/^gpuprintf: [0-9]+ calls? dropped: the buffer was full$/ { reported += $2; next }
	{ other++ }
	END {
		printf "lines=%d skipped=%d repeated=%d reported=%d other=%d\n",
			lines, skipped, repeated, reported, other
	}' "$@"
}

# figure KEY AUDIT
figure() {
	grep -Po "\\b$1=\\K\\d+" <<<"$2"
}

# assert_whole COUNT [FILE]: that many lines, each once, and each thread's in order
assert_whole() {
	assert_eq "lines=$1 skipped=0 repeated=0 reported=0 other=0" "$(audit "${@:2}")"
}

# assert_whole_but_a_write COUNT [FILE]: the same, but a kill may have repeated PIPE_BUF bytes
assert_whole_but_a_write() {
	local result

	result=$(audit "${@:2}")
	assert_match "$result" "^lines=$1 skipped=0 repeated=[0-9]+ reported=0 other=0$"
	(($(figure repeated "$result") * ${#SHORTEST_LINE} <= 4096)) || fail "$result"
}

SHORTEST_LINE=$'thread 0 line 0\n'

# The count that printer's "tally" step keeps in a file.
tallied() {
	od -An -td8 "$1" | tr -d ' '
}
