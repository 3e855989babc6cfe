# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# A stand-in driver and library around the real front. Source it after tap.sh.

BUILT=$GPF_BUILD/selftests/front
CLIENT=$BUILT/client

# driver FOLDER: laid out as NVIDIA's is.
driver() {
	install -D "$BUILT/driver.so" "$1/libcuda.so.580.1"
	ln -s libcuda.so.580.1 "$1/libcuda.so.1"
	ln -s libcuda.so.1 "$1/libcuda.so"
}

# captured FOLDER, native FOLDER: what a client says when it has the driver from there.
captured() {
	printf 'driver %s\nhooked\nlaunch 0' "$1"
}

native() {
	printf 'driver %s\nlaunch 0' "$1"
}

# What a bundle's own programs need, and no driver of this machine's.
BASE=$GPF_BUILD/lacking

# installation FOLDER
installation() {
	install -Dt "$1/bin" "$GPF_BUILD/bin/gpuprintf"
	install -Dt "$1/lib/gpuprintf" "$GPF_BUILD"/lib/gpuprintf/{lib*.so,*-guard}
	cp -r "$GPF_BUILD/lib/gpuprintf/share" "$1/lib/gpuprintf"
	install "$BUILT/library.so" "$1/lib/libgpuprintf.so.0"
}

setup() {
	installation tools
	driver system
	mkdir cache
	PATH=$PWD/tools/bin:$PATH
	export LD_LIBRARY_PATH=$BASE:$PWD/system XDG_CACHE_HOME=$PWD/cache
}

# with FOLDERS COMMAND...
with() {
	LD_LIBRARY_PATH=$BASE${1:+:$1} "${@:2}"
}

need_no_driver() {
	[[ $(with "" "$CLIENT" open) ]] || skip "this machine has a driver"
}

need_mounts() {
	unshare -rm true 2>/dev/null || skip "needs a mount namespace"
}

need_compiler() {
	no_sanitizer "it builds programs that have none"
	command -v cc >/dev/null || skip "needs a compiler"
}

# The loader has subfolders that it alone searches on x86-64 only.
need_subfolder() {
	ld.so --help | grep 'x86-64-v2 (supported' >/dev/null || skip "needs x86-64-v2"
}
