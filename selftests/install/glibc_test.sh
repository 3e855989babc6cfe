#!/bin/bash
# SPDX-License-Identifier: MIT
# All but the daemon calls nothing that glibc 2.28 lacks. "make check-distros T=rhel-8" runs it there.
. "$(dirname "$0")/../lib/tap.sh"

# symbols FILE...: a line "NAME MINOR" for each of glibc's, unless the reference is weak.
symbols() {
	nm -D --with-symbol-versions "$@" | sed -En 's/^.* [^wv] ([^@ ]+)@+GLIBC_2\.([0-9]+).*/\1 \2/p'
}

# too_new FILE...: functions that moved between glibc's libraries keep their old versions too.
too_new() {
	local libc

	libc=$(ldd "$GPF_BUILD/bin/gpuprintf" | awk '$1 == "libc.so.6" { print $3 }')
	{
		symbols --defined-only "$libc" | awk '$2 <= 28 { print $1 }'
		sed -En 's/^#define ([a-z_0-9]+).*/\1/p' "$GPF_SRC/lib/base/compat.h"
		# Old headers turn these into other calls.
		printf '%s\n' stat lstat fstat fstatat
	} >known
	# New headers rename strtol() and its kin.
	symbols -u "$@" | awk '$2 > 28 { sub(/^__isoc23_/, "", $1); print $1 }' | sort -u |
		grep -vxFf known || true
}

test_the_library_and_the_command_need_only_glibc_2_28() {
	assert_eq "" "$(too_new "$GPF_BUILD"/{bin/gpuprintf,lib/*.so.0,lib/gpuprintf/*})"
}

# later_systemd VERSION FILE: its calls that came after that version.
later_systemd() {
	nm -Du --with-symbol-versions "$2" |
		awk -F' |@LIBSYSTEMD_' -v version="$1" '/@LIBSYSTEMD_/ && $NF > version { print $(NF - 1) }'
}

test_the_command_needs_only_systemd_239_and_the_daemon_248() {
	# The command looks its calls up by name, so a program that is linked with them stands in.
	nm --defined-only "$GPF_BUILD/bin/gpuprintf" | awk '$3 ~ /^sd_[a-z0-9_]*$/ { print $3 }' |
		sed 's/.*/void &(void); void *use_& = &;/' >calls.c
	cc -shared -fPIC -o calls.so calls.c -lsystemd
	# daemon/cli/systemd.c replaces this one.
	assert_eq sd_journal_enumerate_available_data "$(later_systemd 239 calls.so)"
	assert_eq "" "$(later_systemd 248 "$GPF_BUILD/bin/gpuprintfd")"
}

test_a_newer_call_would_be_noticed() {
	echo 'void _Fork(void); int main(void) { _Fork(); }' | cc -w -xc -o program -
	assert_eq _Fork "$(too_new program)"
}

tap_main
