# SPDX-License-Identifier: MIT
GUARDIAN := $(O)/lib/gpuprintf/gpuprintf-guard

$(GUARDIAN): $(call objects,daemon/guardian/*.c) $(READER_OBJS) $(LOCAL_OUTPUT_OBJS) $(FORMAT_OBJS) \
		$(call objects,lib/core/offer.c lib/core/notice.c) $(BASE)
	$(call say,LD)
	$(Q)$(link)

# Whatever prints needs it beside the library.
$(LIB): | $(GUARDIAN)
ALL += $(GUARDIAN)
