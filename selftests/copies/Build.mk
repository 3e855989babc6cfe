# SPDX-License-Identifier: MIT
COPIES_T := $(O)/selftests/copies

# The other areas' programs, as libraries that "client" can load.
$(COPIES_T)/cuda.so: $(O)/obj/selftests/cubin/client.o $(O)/selftests/cubin/libcuda.so.1
$(COPIES_T)/cuda.so: private LDLIBS += $(O)/selftests/cubin/libcuda.so.1
$(COPIES_T)/opencl.so: $(O)/obj/selftests/opencl/clrun.o
$(COPIES_T)/opencl.so: private LDLIBS += -lOpenCL
$(COPIES_T)/vulkan.so: $(call objects,selftests/vulkan/vkrun.c selftests/vulkan/rig/*.c) $(BASE)
$(COPIES_T)/vulkan.so: private LDLIBS += -lvulkan
$(COPIES_T)/cuda.so $(COPIES_T)/opencl.so $(COPIES_T)/vulkan.so:
	$(call say,LD)
	$(Q)$(link) -shared $(LDLIBS)

TESTS += $(addprefix $(COPIES_T)/,client cuda.so opencl.so vulkan.so)
