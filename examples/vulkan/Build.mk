# SPDX-License-Identifier: MIT

GLSLANG ?= $(shell command -v glslangValidator)
TESTS += $(if $(GLSLANG),$(O)/examples/vulkan/hello $(O)/examples/vulkan/hello.spv)

$(O)/examples/vulkan/hello: $(call objects,examples/vulkan/hello.c)
	$(call say,LD)
	$(Q)$(link) -lvulkan

$(O)/examples/vulkan/hello.spv: examples/vulkan/hello.comp
	$(call say,GLSL)
	$(Q)$(GLSLANG) --quiet -V -g $< -o $@
