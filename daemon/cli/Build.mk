# SPDX-License-Identifier: MIT
CLI := $(O)/bin/gpuprintf
# What every part of it needs
CLI_BASE := $(call objects,daemon/cli/common.c lib/core/filter.c) $(BASE)

PROBE := $(O)/lib/gpuprintf/gpuprintf-probe
PROBE_OBJS := $(call objects,daemon/cli/probe/*.c)

$(CLI): $(filter-out $(PROBE_OBJS),$(call objects,daemon/cli/*.c daemon/cli/*/*.c)) $(CLI_BASE)
$(CLI): $(call objects,daemon/journal/*.c lib/core/settings.c) $(READER_OBJS) $(FORMAT_OBJS)
	$(call say,LD)
	$(Q)$(link)

$(call objects,daemon/cli/run/finder.c): $(CUDA_FINDER)
$(call objects,daemon/cli/run/finder.c): private GPF_CPPFLAGS += -DGPF_FINDER_PATH='"$(CUDA_FINDER)"'

$(PROBE): $(PROBE_OBJS) $(LIB)
	$(call say,LD)
	$(Q)$(link) -rdynamic $(call link_lib,..)

ALL += $(CLI) $(PROBE)
