# SPDX-License-Identifier: MIT
# The Vulkan layer. It links with no Vulkan library: the loader hands it the functions.

SPIRV_OBJS := $(call objects,lib/vulkan/spirv/*.c)
LIB_OBJS += $(call objects,lib/vulkan/*.c) $(SPIRV_OBJS)

VULKAN_LAYER := $(O)/lib/gpuprintf/libgpuprintf-vulkan.so
VULKAN_MANIFEST := $(O)/lib/gpuprintf/share/vulkan/implicit_layer.d/gpuprintf.json

$(VULKAN_LAYER): $(call objects,lib/vulkan/stub/*.c lib/base/util.c) lib/vulkan/stub/stub.map | $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),-z,nodelete,--version-script=$(filter %.map,$^) -ldl

# With library_arch, a 32-bit program's loader skips the layer, where it would fail to open it.
$(VULKAN_MANIFEST): lib/vulkan/stub/gpuprintf.json.in | $(VULKAN_LAYER)
	$(call say,GEN)
	$(Q)sed "s/@BITS@/$$(($$(echo __SIZEOF_POINTER__ | $(CC) $(CFLAGS) -E -P -) * 8))/" $< >$@

ALL += $(VULKAN_LAYER) $(VULKAN_MANIFEST)
