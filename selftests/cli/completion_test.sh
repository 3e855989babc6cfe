#!/bin/bash
# SPDX-License-Identifier: MIT
# What Tab offers in bash.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

need_completion

test_commands_options_and_values() {
	completes "disable dump doctor decode" d
	completes "--install-dir" --i
	completes "--pid" "filter --p"
	completes "--user --refresh --help" "enable "
	completes "--launch --last" "log --la"
	completes "time thread" "log --sort t"
	completes "time thread" "log --sort=t"
	completes "--prefix" "run --lines --p"
	completes "--exec" "run --e"
	completes "stdout,journal" "run -o stdout,jo"
	completes "x,journal" "run -o file:x,jo"
	completes "wait" "run --full=w"
}

test_every_option_in_the_manual_is_offered() {
	local command option options count=0

	for command in $(completions "" | grep -oP '(?<![-\w])\w+'); do
		options=" $(completions "$command --") "
		# shellcheck disable=SC2013 # each is one word
		for option in $(sed -n "/^\.SH ${command^^}\$/,/^\.SH/{/^\.T[PQ]/{n; s/\\\\-/-/g; p}}" \
			"$GPF_SRC/docs/man/gpuprintf.1" | grep -oE -- '--[a-z][a-z-]*'); do
			assert_contains "$options" " $option "
			((++count))
		done
	done
	((count > 45)) || fail "only $count options"
}

test_the_program_of_run_has_its_own_completion() {
	completes "status" "run --exec gpuprintf st"
	completes "gpuprintfd" "run -o file:x --lines -- gpuprintfd"
	completes "status" "run -p gpuprintf st"
}

test_filter_terms() {
	completes "level=" "filter 1 l"
	completes "rank=" "filter 1 r"
	completes "kernel=" "run --filter k"
	completes "0,format=" "run --filter block=0,fo"
	completes '!format=' "run --filter '!fo"
	completes '\!kernel=' 'filter 1 \!k'
}

test_log_offers_files_and_what_they_hold() {
	printf 'kernel %s\n0 0,0,0 0-0 6 - 0 x\n' 'void net::scale<int>(int)' 'step()' |
		GPUPRINTF_MODE=private GPUPRINTF_OUTPUT=json:run.json "$GRID"
	completes run.json "log "
	completes run.json "log --last r"
	completes "" "log --rank "
	completes "net::scale step" "log run.json --kernel "
	completes scale "log run.json -k net::"
	completes grid "log run.json --command="
}

test_text_from_a_file_is_not_run() {
	echo '{"message":"a","job":"x$(touch ran)"}' >run.json
	completes 'x\$\(touch\ ran\)' "log run.json --job x"
	assert_fails test -e ran
}

# types LINE EXPECTED: in a real bash, with bash-completion and without, Tab turns LINE into that.
types() {
	local package

	for package in /usr/share/bash-completion/bash_completion /dev/null; do
		assert_eq "gpuprintf $2" "$(python3 "$GPF_SRC/selftests/cli/tab.py" "gpuprintf $1" \
			"$package" "$GPF_SRC/daemon/cli/gpuprintf.bash")" "with $package"
	done
}

test_a_real_bash_keeps_what_was_typed() {
	touch live.txt 'my file' a:b.json
	mkdir folder
	types "doc" "doctor "
	types "run -o js" "run -o json:"
	types "run -o json:" "run -o json:"
	types "run -o file:liv" "run -o file:live.txt "
	types "run --output=stdout,json:fo" "run --output=stdout,json:folder/"
	types "run -o file:x,jo" "run -o file:x,journal "
	types "run --filter kernel=" "run --filter kernel="
	types "run --filter=block=0,ke" "run --filter=block=0,kernel="
	types "run --filter 'block=0 !ke" "run --filter 'block=0 !kernel='"
	types "run -o json:x gpuprintf-no-such" "run -o json:x gpuprintf-no-such"
	types "run -o json:x gpuprintfd" "run -o json:x gpuprintfd "
	types "run -o json:x cat liv" "run -o json:x cat live.txt "
	types "log --sort=ra" "log --sort=rank "
	types "log my" 'log my\ file '
	types "log --trace='my f" "log --trace='my file' "
	types "log a:" "log a:b.json "
	types "status >liv" "status >live.txt "
	# Ctrl-B moves the cursor back.
	types $'log --sort ra -i\2\2\2' "log --sort rank -i"
}

tap_main
