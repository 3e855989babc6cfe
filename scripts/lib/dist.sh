# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What scripts/deb, scripts/rpm and scripts/wheel share.

# start_packaging KIND BUILD VERSION: sets $out to an empty folder to work in.
start_packaging() {
	out=$(realpath -m "$2/$1")
	cd "$TOP" || exit
	grep -qxF "PACKAGE_VERSION=\"$3\"" dkms.conf || die "dkms.conf is not at version $3"
	rm -rf "$out"
	mkdir -p "$out"
}

# deliver KIND PACKAGE...: they take the place of any others of their kind in dist/.
deliver() {
	local dist=${out%/*}/dist

	mkdir -p "$dist"
	rm -f "$dist"/*."$1"
	mv "${@:2}" "$dist"
	ls "$dist"/*."$1"
}
