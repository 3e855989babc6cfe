# SPDX-License-Identifier: MIT

BRIDGE := $(O)/selftests/bridge
$(BRIDGE)/lend: $(O)/obj/selftests/kmod/client.o
TESTS += $(BRIDGE)/lend

ifneq ($(NVCC),)
$(BRIDGE)/writer: selftests/bridge/kernel.cu $(O)/obj/selftests/bridge/writer.o $(DEVICE_HEADERS)
	$(call say,NVCC)
	$(Q)$(NVCC) $(CUDA_ARCH) $(GPF_CPPFLAGS) -Iselftests -o $@ $(filter %.cu %.o,$^)

TESTS += $(BRIDGE)/writer
endif
