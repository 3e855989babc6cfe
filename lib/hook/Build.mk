# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/hook/*.c)

# dlsym() goes by its return address, so the hook must reach it by a tail call, in every build.
$(O)/obj/lib/hook/dlsym.o: GPF_CFLAGS += -O2 -foptimize-sibling-calls -fno-sanitize=all
