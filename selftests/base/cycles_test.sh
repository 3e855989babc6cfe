#!/bin/bash
# SPDX-License-Identifier: MIT
# scripts/include-cycles, on small trees.
. "$(dirname "$0")/../lib/tap.sh"

setup() {
	mkdir -p uapi lib/{a,b,c} daemon/d
	touch lib/{a,b,c}/{x,y}.h daemon/d/x.h
	echo '#include "b/x.h"' >lib/a/x.h
	echo '#include "a/x.h"' >daemon/d/main.c
	"$GPF_SRC/scripts/include-cycles"
}

finds() {
	assert_fails "$GPF_SRC/scripts/include-cycles" >out 2>&1
	assert_contains "$(<out)" "$1"
}

test_headers_that_include_each_other_are_named() {
	echo '#include "y.h"' >lib/c/x.h
	echo '#include "c/x.h"' >lib/c/y.h
	finds lib/c/y.h
}

test_a_loop_of_folders_is_named() {
	echo '#include "c/y.h"' >lib/b/main.c
	echo '#include "a/y.h"' >lib/c/main.c
	finds lib/b
}

test_the_library_may_not_use_the_daemon() {
	echo '#include "d/x.h"' >lib/c/main.c
	finds daemon
}

tap_main
