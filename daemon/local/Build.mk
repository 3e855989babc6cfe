# SPDX-License-Identifier: MIT
LOCAL_READER := $(O)/lib/gpuprintf/gpuprintf-read

$(LOCAL_READER): $(call objects,daemon/local/*.c lib/reader/*.c) $(FORMAT_OBJS) $(BASE)
	$(call say,LD)
	$(Q)$(link)

# Nothing prints without it.
$(LIB): | $(LOCAL_READER)
ALL += $(LOCAL_READER)
