# SPDX-License-Identifier: MIT
DECODE := $(O)/lib/gpuprintf/gpuprintf-decode

$(DECODE): $(call objects,daemon/decode/*.c) $(VENDOR_OBJS) $(FORMAT_OBJS) $(BASE)
	$(call say,LD)
	$(Q)$(link) $(VENDOR_LDLIBS)

ALL += $(DECODE)
