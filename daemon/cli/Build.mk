# SPDX-License-Identifier: MIT
CLI := $(O)/bin/gpuprintf
# What every part of it needs
CLI_BASE := $(call objects,daemon/cli/common.c lib/core/filter.c) $(BASE)

PROBE := $(O)/lib/gpuprintf/gpuprintf-probe
PROBE_OBJS := $(call objects,daemon/cli/probe/*.c)

$(CLI): $(filter-out $(PROBE_OBJS),$(call objects,daemon/cli/*.c daemon/cli/*/*.c)) $(CLI_BASE)
$(CLI): $(call objects,daemon/journal/*.c lib/core/settings.c)
	$(call say,LD)
	$(Q)$(link) $(LDLIBS)
$(CLI): private LDLIBS += -lsystemd

# Before systemd 246, a field that cannot be read hides the rest of its entry.
ifeq ($(call declares,systemd/sd-journal.h,sd_journal_enumerate_available_data),)
$(O)/obj/daemon/cli/%.o: GPF_CPPFLAGS += \
	-Dsd_journal_enumerate_available_data=sd_journal_enumerate_data
endif

$(PROBE): $(PROBE_OBJS) $(LIB)
	$(call say,LD)
	$(Q)$(link) -rdynamic $(call link_lib,..)

ALL += $(CLI) $(PROBE)
