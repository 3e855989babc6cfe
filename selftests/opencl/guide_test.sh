#!/bin/bash
# SPDX-License-Identifier: MIT
# The commands in docs/opencl.md print what it says that they do.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

blocks() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$GPF_SRC/docs/opencl.md"
}

test_the_guide_is_right() {
	local command

	no_sanitizer "builds and runs programs that have none"
	make -sC "$GPF_SRC" -o all install O="$GPF_BUILD" PREFIX="$PWD/prefix" >/dev/null
	# Debian's Python is the one that has PyOpenCL.
	export PATH=$PWD/prefix/bin:/usr/bin:$PATH PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
	ln -s "$GPF_SRC/examples" .
	blocks python >squares.py
	blocks console | sed -n 's/^\$ //p' | while read -r command; do
		echo "\$ $command"
		bash -c "$command" 2>&1 </dev/null
	done | diff <(blocks console) -
	[[ -x hello ]]
}

tap_main
