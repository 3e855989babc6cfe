# SPDX-License-Identifier: MIT
CLI := $(O)/bin/gpuprintf
# What every part of it needs
CLI_BASE := $(call objects,daemon/cli/common.c daemon/gpuprintfd/escape.c lib/core/filter.c \
	lib/core/util.c)

$(CLI): $(call objects,daemon/cli/*.c daemon/cli/*/*.c lib/core/settings.c) $(CLI_BASE)
	$(call say,LD)
	$(Q)$(link) $(LDLIBS)
$(CLI): private LDLIBS += -lsystemd -ljson-c

ALL += $(CLI)
