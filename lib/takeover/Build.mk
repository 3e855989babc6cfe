# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/takeover/*.c)

# The tool that ROCr loads.
ROCR_TOOL := $(O)/lib/gpuprintf/libgpuprintf-hsa.so

$(ROCR_TOOL): $(call objects,lib/takeover/rocr/tool.c lib/base/util.c) lib/takeover/rocr/tool.map | $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),-z,nodelete,--version-script=$(filter %.map,$^) -ldl

ALL += $(ROCR_TOOL)
