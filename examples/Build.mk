# SPDX-License-Identifier: MIT
include $(sort $(wildcard examples/*/Build.mk))
