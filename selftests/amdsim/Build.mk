# SPDX-License-Identifier: MIT
AMDSIM := $(O)/selftests/amdsim/libamdsim.so
AMDSIM_OBJS := $(call objects,selftests/amdsim/machine.c selftests/amdsim/*/*.c)
TESTS += $(AMDSIM)

# It plays hardware, and is preloaded into shells too, so it is never built with a sanitizer.
$(AMDSIM) $(AMDSIM_OBJS): override CFLAGS := -O2 -g
$(AMDSIM_OBJS): GPF_CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers -ftree-vectorize -ftls-model=initial-exec \
	-idirafter selftests/amdsim/driver/include $(shell pkg-config --cflags libdrm_amdgpu)

$(AMDSIM): $(AMDSIM_OBJS) selftests/amdsim/exports.map
	$(call say,LD)
	$(Q)$(link) -shared -Wl,--version-script=$(filter %.map,$^) -lm

AMDSIM_PROGRAMS := $(addprefix $(O)/selftests/amdsim/,program arithmetic)
TESTS += $(AMDSIM_PROGRAMS)
$(AMDSIM_PROGRAMS): $(O)/%: %.hip
	$(call say,HIP)
	$(Q)selftests/lib/hip-cc 22 --offload-arch=gfx90a,gfx942,gfx1100,gfx1201 -O2 -Wall -Wextra \
		-ffp-contract=off $< -o $@
