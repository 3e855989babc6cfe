# SPDX-License-Identifier: MIT
CUDA_FRONT := $(O)/lib/gpuprintf/libcuda-front.so
FRONT_OBJS := $(call objects,lib/cuda/front/*.c)
# daemon/cli/run/finder.c says what this is.
CUDA_FINDER := $(O)/obj/lib/cuda/front/finder.so
# Empty libraries, which give those two their DT_NEEDED.
DRIVER_NAME := $(O)/obj/lib/cuda/front/libcuda-driver.so
LINKER_NAME := $(O)/obj/lib/cuda/front/libcuda.so
# Where a front looks for its driver.
FRONT_CHOICES = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/choice1:$$ORIGIN/choice2:$$ORIGIN/choice3'

$(DRIVER_NAME) $(LINKER_NAME):
	$(call say,LD)
	$(Q)$(CC) -shared -nostdlib -Wl,-soname,$(@F) -o $@ -x c /dev/null

$(CUDA_FINDER): $(LINKER_NAME)
	$(call say,LD)
	$(Q)$(CC) -shared -nostdlib -s -Wl,-z,noexecstack,--no-as-needed -o $@ $<

# A tail call would write all 14 arguments to the stack of a caller that passed fewer.
$(FRONT_OBJS): GPF_CFLAGS += -fno-optimize-sibling-calls -fno-lto

# nodelete: once it was gone, the driver would answer to the name they share.
# separate-code: it changes its own symbol table, which must share no page with code.
$(CUDA_FRONT): $(FRONT_OBJS) $(DRIVER_NAME) lib/cuda/front/front.mk
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,libcuda.so.1,-z,nodelete,-z,separate-code \
		$(FRONT_CHOICES) -Wl,--push-state,--no-as-needed $(DRIVER_NAME) -Wl,--pop-state

ALL += $(CUDA_FRONT)
