# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs the commands that a page of the manual shows.

# Installs what is built under ./prefix, and puts it on the paths.
install_here() {
	local prefix=$PWD/prefix

	(cd "$GPF_SRC" && O=$GPF_BUILD PREFIX=$prefix DESTDIR='' VERSION=0 SYSTEM=no scripts/install >/dev/null)
	export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
}

# blocks LANGUAGE PAGE[#HEADING]: the code blocks of that language, in the page or in one section.
blocks() {
	local heading=''

	[[ $2 != *#* ]] || heading="## ${2#*#}"
	awk -v fence="\`\`\`$1" -v heading="$heading" '
		/^## / { section = $0 }
		/^```/ { inside = $0 == fence; next }
		inside && (heading == "" || section == heading)' "$GPF_SRC/docs/${2%%#*}"
}

# Masks what differs from run to run: times and pids.
masked() {
	sed -E 's/([A-Z][a-z]{2} [0-9]{2} )?[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}/TIME/; s/(\w)\[[0-9]+\]/\1[PID]/'
}

# prints COMMAND FILE: runs it in this shell, so that "cd" and "&" work, and compares its output
# with FILE. The difference is left in FILE.diff.
prints() {
	eval "$1" >"$2.out" 2>&1 </dev/null || true
	diff <(masked <"$2") <(masked <"$2.out") >"$2.diff"
}

# follow_guide PAGE[#HEADING]: each command of its console blocks prints what the page shows.
follow_guide() {
	local steps step command retry

	steps=$(mktemp -d)
	blocks console "$1" | awk -v steps="$steps" '
		sub(/^\$ /, "") { file = sprintf("%s/%03d", steps, ++count); print >(file ".command"); printf "" >file; next }
		{ print >file }'
	[[ -e $steps/001 ]] || { echo "$1 shows no command" >&2 && return 1; }
	for step in "$steps"/???; do
		command=$(<"$step.command") retry=()
		echo "\$ $command"
		# Lines may still be on their way to a log, and reading it again changes nothing.
		[[ $command != @(gpuprintf log|journalctl)\ * ]] || retry=(wait_for -t 60)
		"${retry[@]}" prints "$command" "$step" || { cat "$step.diff" && return 1; }
	done
	rm -r "$steps"
}

# check_guide PAGE: the same, with gpuprintf installed, and the page's Python saved as squares.py.
check_guide() {
	install_here
	ln -s "$GPF_SRC/examples" .
	blocks python "$1" >squares.py
	follow_guide "$1"
}
