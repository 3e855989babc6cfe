#!/bin/bash
# SPDX-License-Identifier: MIT
# The JSON emitter against Python's parser, encoder and UTF-8 decoder.
. "$(dirname "$0")/../lib/tap.sh"

test_random_objects_are_byte_for_byte_what_python_writes() {
	python3 "$GPF_SRC/selftests/base/objects.py" "$GPF_BUILD/selftests/base/quote"
}

tap_main
