# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs the commands that a page of the manual shows.

# Installs what is built under ./prefix, and puts it on the paths.
install_here() {
	local prefix=$PWD/prefix

	(cd "$GPF_SRC" && O=$GPF_BUILD PREFIX=$prefix DESTDIR='' VERSION=0 SYSTEM=no scripts/install >/dev/null)
	export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
}

# blocks LANGUAGE PAGE: the page's code blocks of that language.
blocks() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$GPF_SRC/docs/$2"
}

# check_guide PAGE: its console commands print what it says that they do.
check_guide() {
	local command

	install_here
	ln -s "$GPF_SRC/examples" .
	blocks python "$1" >squares.py
	assert_contains "$(blocks console "$1")" '$ '
	blocks console "$1" | sed -n 's/^\$ //p' | while read -r command; do
		echo "\$ $command"
		bash -c "$command" 2>&1 </dev/null || true
	done | diff <(blocks console "$1") -
}
