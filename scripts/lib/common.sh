# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the scripts in scripts/.

set -euo pipefail
shopt -s inherit_errexit nullglob
PATH=$PATH:/usr/sbin:/sbin

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${GPUPRINTF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gpuprintf}")
export TOP CACHE

say() {
	echo "==> $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

# cached NAME COMMAND...: prints the path of the cache's folder NAME, after running COMMAND in it
# if it is new. Concurrent callers wait for the first; an interrupted attempt is started afresh.
cached() {
	local dir=$CACHE/$1
	shift
	if [[ ! -e $dir/.complete ]]; then
		mkdir -p "${dir%/*}"
		(
			flock 9
			[[ -e $dir/.complete ]] && exit
			rm -rf "$dir"
			mkdir "$dir"
			cd "$dir"
			"$@" >&2 9>&-
			touch "$dir/.complete"
		) 9>"$dir.lock"
	fi
	echo "$dir"
}

# download PACKAGE...: fetches .deb files into the current folder.
download() {
	local get=(apt-get -qq -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" download "$@")

	"${get[@]}" && return
	say "Refreshing the package lists, which may be out of date"
	as_root apt-get -qq update
	"${get[@]}"
}
