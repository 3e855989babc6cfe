# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the command's tests share. Source it after tap.sh or guest.sh.

# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

PRINTER=$GPF_BUILD/selftests/core/printer
GRID=$GPF_BUILD/selftests/cli/grid
JSON_LINES=$GPF_SRC/selftests/cli/json-lines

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

# Takes the times and pids out of what gpuprintf log shows.
timeless() {
	sed -E 's/[A-Z][a-z]{2} [0-9]{2} [0-9:.]{15} //; s/^( *[a-z]+)\[[0-9]+\]/\1/'
}

# replay PAGE [COMMAND...]: runs the commands of the page's console blocks, with COMMAND after
# each, and compares their output with the page's.
replay() {
	local command

	blocks console "$1" | sed -n 's/^\$ //p' | while IFS= read -r command; do
		echo "\$ $command"
		bash -c "$command" </dev/null
		"${@:2}"
	done | tee "$TAP_DIR/replayed"
	# The driver numbers launches, and counts its own.
	diff <(blocks console "$1" | timeless | sed -E "s/launch [0-9]+/launch/") \
		<(timeless <"$TAP_DIR/replayed" | sed -E "s/launch [0-9]+/launch/")
}

# With daemon.sh: waits until the journal has all that ended programs printed.
settle() {
	wait_drained
	journalctl --sync
}

# ring PID FILTER: what jq makes of that process's rings.
ring() {
	gpuprintf status --json | jq -c "select(.pid == $1) | $2"
}

ring_is() {
	[[ $(ring "$@") == true ]]
}

# reports PART...: the file "report" has each, spacing aside.
reports() {
	local part

	for part; do
		assert_contains "$(tr -s ' ' <report)" "$part"
	done
}

need_completion() {
	[[ -e /usr/share/bash-completion/bash_completion ]] || skip "needs bash-completion"
}

# completions LINE: what Tab offers after "gpuprintf LINE", split into words as bash does it.
completions() {
	# shellcheck disable=SC2016
	bash -c '
		. /usr/share/bash-completion/bash_completion
		. "$GPF_SRC/daemon/cli/gpuprintf.bash"
		COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=" =:"
		read -ra COMP_WORDS < <(sed -E "s/[=:]+/ & /g" <<<"$1")
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_gpuprintf gpuprintf "$2" 2>/dev/null
		echo "${COMPREPLY[*]}"' - "gpuprintf $1" "${1##*[ =:\']}"
}

# completes EXPECTED LINE
completes() {
	assert_eq "$1" "$(completions "$2")" "$2"
}
