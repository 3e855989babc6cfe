# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Tests in shell: source this, define functions named test_*, and end with tap_main.
#
# Each function runs in a subshell, in an empty folder, and fails at the first command that does.
# Note that the shell exempts "! COMMAND" and all but the last part of "A && B": use assert_fails,
# and separate lines. What a test prints becomes TAP comments.

. "$(dirname "${BASH_SOURCE[0]}")/env.sh"

fail() {
	echo "$*" >&2
	# The file makes a failure count even from inside $(...) or a pipeline.
	touch "$TAP_DIR/failed"
	exit 1
}

# Inside a test, skips that test; before tap_main, the whole file.
skip() {
	if [[ ${TAP_DIR:-} ]]; then
		echo "$*" >"$TAP_DIR/skip"
	else
		printf 'TAP version 13\n1..0 # SKIP %s\n' "$*"
	fi
	exit 0
}

need_root() {
	[[ $EUID == 0 && ! ${GPF_FAKE_ROOT:-} ]] || skip "needs root"
}

need_gpu() {
	have_gpu || skip "needs an NVIDIA GPU"
}

# no_sanitizer WHY: for a test that cannot work in an instrumented build.
no_sanitizer() {
	[[ ! ${GPF_SANITIZER:-} ]] || skip "not under a sanitizer: $*"
}

# sanitize_only TEST...: for a runtime that starts slowly under a sanitizer, where only these then
# run. Choose them to reach all of the library's code between them.
sanitize_only() {
	local IFS='|'

	declare -F "${@/#/test_}" >/dev/null || exit
	[[ ! ${GPF_SANITIZER:-} ]] || : "${GPF_ONLY:="^test_($*)$"}"
}

# need_built PATH REASON: for what is built only where its compiler is, such as CUDA programs.
need_built() {
	[[ -e $1 ]] || skip "$2"
}

# assert_eq EXPECTED ACTUAL [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: ${3:+$3: }expected '$1', got '$2'"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "line ${BASH_LINENO[0]}: no '$2' in '$1'"
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "line ${BASH_LINENO[0]}: unwanted '$2' in '$1'"
}

# assert_match TEXT REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: '$1' does not match '$2'"
}

# assert_fails COMMAND...: a command that is missing does not count as one that refuses.
assert_fails() {
	local status=0

	"$@" || status=$?
	((status != 0 && status != 127)) || fail "line ${BASH_LINENO[0]}: status $status from: $*"
}

# unwarned COMMAND...: fails if gpuprintf says anything on its stderr.
unwarned() {
	local status=0

	"$@" 2>"$TAP_DIR/stderr" || status=$?
	cat "$TAP_DIR/stderr" >&2
	assert_lacks "$(<"$TAP_DIR/stderr")" gpuprintf:
	return "$status"
}

# has_lines COUNT FILE: at least so many, for wait_for.
has_lines() {
	[[ -e $2 ]] && (($(wc -l <"$2") >= $1))
}

# defer COMMAND...: runs it when the test ends, last first.
defer() {
	tap_deferred=("${*@Q}" "${tap_deferred[@]}")
}

tap_cleanup() {
	local command job

	set +e
	trap - ERR
	for command in "${tap_deferred[@]}"; do
		eval "$command"
	done
	for job in $(jobs -p); do
		kill -KILL "$job"
		wait "$job"
	done 2>/dev/null
	# A ring that is held for the next daemon would reach the next test's.
	[[ ! ${GPF_JOURNAL:-} ]] || pkill -KILL --ns $$ --nslist mnt -f '^gpuprintf-guard [0-9]+$'
	return 0
}

tap_run() (
	tap_deferred=()
	set -eEu -o pipefail
	trap 'echo "line $LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap tap_cleanup EXIT
	cd "$TAP_DIR/work"
	if declare -F setup >/dev/null; then
		setup
	fi
	"$1"
)

# The test_* functions that match $GPF_ONLY and not $GPF_EXCEPT, in the order they were written.
tap_list() (
	shopt -s extdebug
	for name in $(compgen -A function test_ | grep -E -- "${GPF_ONLY:-.}" |
		grep -vE -- "${GPF_EXCEPT:-^$}"); do
		declare -F "$name"
	done | sort -nk2 | cut -d' ' -f1
)

tap_main() {
	local names name status number=0 result=0

	set +e
	mapfile -t names < <(tap_list)
	printf 'TAP version 13\n1..%d\n' "${#names[@]}"
	for name in "${names[@]}"; do
		TAP_DIR=$(mktemp -d)
		mkdir "$TAP_DIR/work"
		# Tests run programs as other users.
		chmod 755 "$TAP_DIR" "$TAP_DIR/work"
		echo "# RUN ${name#test_}"
		tap_run "$name" >>"$TAP_DIR/output" 2>&1 </dev/null
		status=$?
		awk '{ print "#   " $0 }' "$TAP_DIR/output"
		number=$((number + 1))
		if ((status)) || [[ -e $TAP_DIR/failed ]]; then
			echo "not ok $number ${name#test_}"
			result=1
		elif [[ -e $TAP_DIR/skip ]]; then
			echo "ok $number ${name#test_} # SKIP $(<"$TAP_DIR/skip")"
		else
			echo "ok $number ${name#test_}"
		fi
		rm -rf "$TAP_DIR"
	done
	return "$result"
}
