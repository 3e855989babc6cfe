# SPDX-License-Identifier: MIT

# A program that runs shaders has these objects as prerequisites, and links with -lvulkan.
VULKAN_RIG := $(call objects,selftests/vulkan/rig/*.c)

TESTS += $(O)/selftests/vulkan/listen
$(O)/selftests/vulkan/listen: $(VULKAN_RIG)
$(O)/selftests/vulkan/listen: private LDLIBS += -lvulkan

TESTS += $(O)/selftests/vulkan/vkrun
BENCHES += $(O)/selftests/vulkan/vkrun
$(O)/selftests/vulkan/vkrun: $(VULKAN_RIG)
$(O)/selftests/vulkan/vkrun: private LDLIBS += -lvulkan

BENCHES += $(O)/selftests/bench/vulkan-silent
$(O)/selftests/bench/vulkan-silent: $(VULKAN_RIG)
$(O)/selftests/bench/vulkan-silent: private LDLIBS += -lvulkan

TESTS += $(addprefix $(O)/selftests/vulkan/,backend blocked disguise.so module.so)
$(O)/selftests/vulkan/backend: $(DEVICE_STEPS) $(VULKAN_RIG) $(LIB)
$(O)/selftests/vulkan/blocked: $(VULKAN_RIG)
$(O)/selftests/vulkan/backend $(O)/selftests/vulkan/blocked: private LDLIBS += -lvulkan

VULKAN_CLIENTS := $(O)/selftests/vulkan/request $(O)/selftests/vulkan/handles
TESTS += $(VULKAN_CLIENTS) $(O)/selftests/vulkan/quirks.so
$(VULKAN_CLIENTS): $(VULKAN_RIG)
$(VULKAN_CLIENTS): private LDLIBS += -lvulkan

# Layers for below ours.
$(O)/selftests/vulkan/%.so: $(O)/obj/selftests/vulkan/%.o
	$(call say,LD)
	$(Q)$(link) -shared
