# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by the scripts in scripts/.

set -euo pipefail
shopt -s inherit_errexit nullglob
PATH=$PATH:/usr/sbin:/sbin

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${GPUPRINTF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gpuprintf}")
export TOP CACHE

. "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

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

# The tree's own files, with nothing built, each ended by a NUL.
source_files() {
	git ls-files -z --cached --others --exclude-standard -- "$@" | sort -zu |
		while IFS= read -rd '' file; do
			[[ ! -f $file ]] || printf '%s\0' "$file"
		done
}
