#!/bin/bash
# SPDX-License-Identifier: MIT
# The formatter alone, beside glibc's snprintf.
. "$(dirname "$0")/../lib/env.sh"

exec "$GPF_BUILD/selftests/format/speed"
