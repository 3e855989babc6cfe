#!/bin/bash
# SPDX-License-Identifier: MIT
# The deadlock of docs/guides/hang.md, and gpuprintf doctor, on a real GPU.
. "$(dirname "$0")/../lib/tap.sh"
need_gpu
need_built "$GPF_BUILD/examples/deadlock/deadlock" "needs nvcc"
need_journald
. "$(dirname "$0")/../lib/daemon.sh"
. "$(dirname "$0")/lib.sh"

export GPUPRINTF_MODE=socket

setup() {
	start_daemon
	ln -s "$GPF_BUILD/examples/deadlock/deadlock" .
}

test_the_walk_through_shows_what_its_page_does() {
	replay 'guides/hang.md#A deadlock in CUDA' settle
}

test_the_walk_throughs_mend_ends_the_hang() {
	install_here
	# Moves the branch for missing values to just before the last line is printed.
	awk '/^\tif \(__any_sync/ { held = 1 } held == 1 { text = text $0 "\n"; held += /^\t}/; next }
		/"done/ { printf "%s", text } 1' "$GPF_SRC/examples/deadlock/deadlock.cu" >mended.cu
	# shellcheck disable=SC2046
	nvcc mended.cu $(pkg-config --cflags --libs gpuprintf) -o mended
	./mended >out
	assert_eq 16384 "$(grep -cx 'done' out)"
}

stuck_warp_shows() {
	[[ $(gpuprintf log --pid "$1" --last | tail -n 1) == *"block 41,0,0 thread 64-95,0,0: "* ]]
}

test_the_hang_is_seen_while_it_lasts() {
	./deadlock >/dev/null &
	wait_for stuck_warp_shows $!
	assert_match "$(gpuprintf status)" " $! [^ ]+ +socket +busy +32M cuda +0 "
}

test_doctor_gets_a_line_from_the_gpu() {
	gpuprintf doctor | tee report
	grep -q '^ok *cuda .*: a line arrived' report
}

tap_main
