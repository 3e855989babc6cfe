# SPDX-License-Identifier: MIT
# libgpuprintf-amdgpu and its self-check, where libdrm's headers are installed.

AMDGPU_LIBS := $(shell pkg-config --libs libdrm_amdgpu libdrm 2>/dev/null)
ifneq ($(AMDGPU_LIBS),)
AMDGPU_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libdrm_amdgpu))
AMDGPU_LIB := $(O)/lib/libgpuprintf-amdgpu.so
AMDGPU_OBJS := $(call objects,lib/amdgpu/ring.c lib/amdgpu/buffer.c)
AMDGPU_CHECK_OBJS := $(AMDGPU_OBJS) $(call objects,lib/amdgpu/check.c)

$(O)/obj/lib/amdgpu/%.o: GPF_CPPFLAGS += $(AMDGPU_CPPFLAGS)

$(AMDGPU_LIB).0: $(AMDGPU_OBJS) $(LIB) lib/amdgpu/exports.map
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),--version-script=lib/amdgpu/exports.map,-z,nodelete \
		$(call link_lib,.) $(AMDGPU_LIBS)

$(AMDGPU_LIB): $(AMDGPU_LIB).0
	$(Q)ln -sf $(<F) $@

$(O)/lib/gpuprintf/amdgpu-check: $(AMDGPU_CHECK_OBJS) $(call objects,lib/amdgpu/doctor.c) $(LIB)
	$(call say,LD)
	$(Q)$(link) $(call link_lib,..) $(AMDGPU_LIBS) -lsystemd

ALL += $(AMDGPU_LIB) $(O)/lib/gpuprintf/amdgpu-check
endif
