# SPDX-License-Identifier: MIT
CLI := $(O)/bin/gpuprintf

$(CLI): $(call objects,daemon/cli/*.c daemon/cli/*/*.c)
$(CLI): $(call objects,lib/core/filter.c lib/core/settings.c lib/core/util.c)
$(CLI):
	$(call say,LD)
	$(Q)$(link) $(LDLIBS)

ALL += $(CLI)
