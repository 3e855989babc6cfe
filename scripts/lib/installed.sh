# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The record that "make install" keeps for "make uninstall". Each line is a kind and a path without
# DESTDIR. The kind is "file", "folder" for one that had to be made, or a settings file's checksum.

# A shell leaves the tilde of PREFIX=~/.local alone in some modes.
PREFIX=$(realpath -ms "${PREFIX/#\~/$HOME}")
PREFIX=${PREFIX%/}
RECORD=$PREFIX/share/gpuprintf/installed
DKMS_SETUP=$PREFIX/share/gpuprintf-dkms/dkms-setup

checksum() {
	sha256sum <"$1" | cut -d' ' -f1
}

# make_folder PATH: adds to $lines each folder that it has to make.
make_folder() {
	[[ $1 && ! -d $DESTDIR$1 ]] || return 0
	make_folder "${1%/*}"
	mkdir "$DESTDIR$1"
	lines+=("folder $1")
}

# record_path KIND PATH: before the file is written, so that an interrupted run can be undone too.
record_path() {
	local lines=()

	make_folder "${2%/*}"
	[[ $earlier == *$'\n'"$1 $2"$'\n'* ]] || lines+=("$1 $2")
	((${#lines[@]} == 0)) || printf '%s\n' "${lines[@]}" >>"$DESTDIR$RECORD"
}

# An earlier installation's lines stay, as its files may.
start_record() {
	earlier=
	[[ ! $DESTDIR ]] || mkdir -p "$DESTDIR"
	[[ ! -e $DESTDIR$RECORD ]] || earlier=$'\n'$(<"$DESTDIR$RECORD")$'\n'
	record_path file "$RECORD"
}

# The versions whose source "make install MODULE=yes" has given to DKMS.
module_versions() {
	[[ ! -e $DESTDIR$RECORD ]] ||
		sed -n 's,^file /usr/src/gpuprintf-\(.*\)/dkms.conf$,\1,p' "$DESTDIR$RECORD"
}

# make's variables, such as O, would reach the kernel's own build through DKMS.
dkms_setup() {
	env -i PATH="$PATH" "$DKMS_SETUP" "$@"
}

# unregister_module remove | upgrade
unregister_module() {
	local version

	for version in $(module_versions); do
		dkms_setup "$1" "$version"
	done
}

# Has "gpuprintf enable" made this very installation the machine's?
is_enabled() {
	local enabled=/usr/lib/gpuprintf-enabled

	[[ ! $DESTDIR && $EUID == 0 && -e $enabled/manifest &&
		$enabled/lib/libgpuprintf.so.0 -ef $PREFIX/lib/libgpuprintf.so.0 ]]
}
