# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the command's tests share. Source it after tap.sh or guest.sh.

PRINTER=$GPF_BUILD/selftests/core/printer
GRID=$GPF_BUILD/selftests/cli/grid

# exits STATUS COMMAND...
exits() {
	local status=0

	"${@:2}" || status=$?
	assert_eq "$1" "$status" "the status of ${*:2}"
}

# refuses PART COMMAND...: it is a usage error, and the message has PART.
refuses() {
	exits 2 "${@:2}" 2>"$TAP_DIR/refusal"
	assert_contains "$(<"$TAP_DIR/refusal")" "$1"
}

# has_lines FILE COUNT
has_lines() {
	[[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# in_state PID LETTER
in_state() {
	[[ $(ps -o state= -p "$1") == "$2" ]]
}

is_gone() {
	[[ ! -e /proc/$1 ]] || in_state "$1" Z
}

# on_terminal COMMAND: runs that shell command with a terminal for its stdin and stdout.
on_terminal() {
	TERM=xterm SHELL=/bin/bash script -qec "$1" /dev/null
}
