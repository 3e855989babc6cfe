# SPDX-License-Identifier: MIT
# A front for each name of Intel's Level Zero driver. The second is that of its older GPUs.
ZE_FRONTS := $(patsubst %,$(O)/lib/gpuprintf/libze_intel_%-front.so,gpu gpu_legacy1)
ZE_FRONT_OBJS := $(call objects,lib/ze/*.c lib/base/util.c)

# An empty library, which gives a front its DT_NEEDED. lib/takeover/ knows the driver by that name.
ZE_DRIVER_NAMES := $(ZE_FRONTS:$(O)/lib/gpuprintf/%-front.so=$(O)/obj/lib/ze/%.so.driver)
$(ZE_DRIVER_NAMES):
	$(call say,LD)
	$(Q)$(CC) -shared -nostdlib -Wl,-soname,$(@F) -o $@ -x c /dev/null

$(ZE_FRONTS): $(O)/lib/gpuprintf/%-front.so: $(ZE_FRONT_OBJS) $(O)/obj/lib/ze/%.so.driver
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$*.so.1 $(FRONT_CHOICES) \
		-Wl,--push-state,--no-as-needed $(filter %.driver,$^) -Wl,--pop-state -ldl

ALL += $(ZE_FRONTS)
