#!/bin/bash
# SPDX-License-Identifier: MIT
# The same as cubin_test.sh, with the hooks put in late, so that an event follows each launch.
HOOK_LATE=1 exec "$(dirname "$0")/cubin_test.sh" "$@"
