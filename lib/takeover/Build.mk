# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/takeover/*.c)
