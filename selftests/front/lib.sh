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
