# SPDX-License-Identifier: MIT

TESTS += $(O)/examples/opencl/hello

$(O)/examples/opencl/hello: $(call objects,examples/opencl/hello.c) $(LIB) | $(OPENCL_LAYER)
	$(call say,LD)
	$(Q)$(link) $(call link_lib,../../lib) -lOpenCL
