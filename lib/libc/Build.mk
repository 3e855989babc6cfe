# SPDX-License-Identifier: MIT
RPC_OBJS := $(call objects,lib/libc/*.c)
LIB_OBJS += $(RPC_OBJS) $(FORMAT_OBJS)
