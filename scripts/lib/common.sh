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

# packages PURPOSE...: what packages.txt lists for them, sorted, one a line.
packages() {
	local purpose listed

	for purpose; do
		listed=$(sed -n "s/#.*//; s/^${purpose}[[:space:]]//p" "$TOP/scripts/packages.txt")
		[[ $listed ]] || die "scripts/packages.txt has no purpose '$purpose'"
		xargs -n1 <<<"$listed"
	done | sort -u
}

# The sources.list lines of Debian itself, whatever other sources the machine has.
debian_sources() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Component: main' 'Identifier: Packages' | sort -u
}

# Machine images often come with packages installed but no package lists.
need_package_lists() {
	local lists=(/var/lib/apt/lists/*_Packages*)

	((${#lists[@]})) || as_root apt-get -qq update
}

# The tree's own files, with nothing built, each ended by a NUL.
source_files() {
	git ls-files -z --cached --others --exclude-standard -- "$@" | sort -zu |
		while IFS= read -rd '' file; do
			[[ ! -f $file ]] || printf '%s\0' "$file"
		done
}
