# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/embed/*.c)
