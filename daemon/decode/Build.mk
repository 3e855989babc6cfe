# SPDX-License-Identifier: MIT
DECODE := $(O)/lib/gpuprintf/gpuprintf-decode

$(DECODE): $(call objects,daemon/decode/*.c lib/base/util.c) $(VENDOR_OBJS) $(FORMAT_OBJS)
	$(call say,LD)
	$(Q)$(link) $(VENDOR_LDLIBS)

ALL += $(DECODE)
