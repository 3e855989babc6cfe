# SPDX-License-Identifier: MIT
# The OpenCL layer. It links with no OpenCL library: the ICD loader hands it the functions.

OPENCL_LAYER := $(O)/lib/gpuprintf/libgpuprintf-opencl.so
OPENCL_PRELUDE := $(O)/obj/lib/opencl/prelude.cl
LIB_OBJS += $(call objects,lib/opencl/*.c)

$(OPENCL_PRELUDE): lib/opencl/prelude.awk $(shell find lib/include uapi -name '*.h')
	$(call say,GEN)
	$(Q)awk -f $< gpuprintf/opencl.h >$@

$(call objects,lib/opencl/source.c): $(OPENCL_PRELUDE)
$(call objects,lib/opencl/source.c): GPF_CPPFLAGS += -DGPF_PRELUDE_PATH='"$(OPENCL_PRELUDE)"'

$(OPENCL_LAYER): $(call objects,lib/opencl/stub/*.c lib/base/util.c) lib/opencl/stub/stub.map | $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),-z,nodelete,--version-script=$(filter %.map,$^) -ldl

ALL += $(OPENCL_LAYER)
