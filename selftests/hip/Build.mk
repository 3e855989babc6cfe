# SPDX-License-Identifier: MIT
HIP_T := $(O)/selftests/hip
HIP_O := $(O)/obj/selftests/hip
# Programs link with the real library's name, and find this one by LD_LIBRARY_PATH.
FAKE_HIP := $(HIP_T)/fake/libamdhip64.so.5
HIP_FLAGS := -x hip --offload-arch=gfx90a -nogpuinc -fhip-new-launch-api -D__HIP_PLATFORM_AMD__ \
	-Wall -Wextra -fno-exceptions
WRITER_HEADERS := $(DEVICE_HEADERS) selftests/wave/arch.h selftests/wave/retarget

TESTS += $(addprefix $(HIP_T)/,program backend modules plugin.so other.code)
$(HIP_O)/%.o: GPF_CPPFLAGS += -D__HIP_PLATFORM_AMD__

$(FAKE_HIP): $(call objects,selftests/hip/fake-*.c) $(call objects,selftests/wave/sim.c)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),-Bsymbolic

$(HIP_T)/%.code: selftests/hip/%.hip $(WRITER_HEADERS)
	$(call say,HIP)
	$(Q)selftests/wave/retarget $@ $(HIP_FLAGS) --cuda-device-only $<

$(HIP_O)/%.host.o: selftests/hip/%.hip $(HIP_T)/%.code
	$(call say,HIP)
	$(Q)clang-19 $(GPF_CPPFLAGS) $(HIP_FLAGS) -nogpulib --cuda-host-only -Xclang -cuid=$* -O2 -fPIC \
		-Xclang -fcuda-include-gpubinary -Xclang $(HIP_T)/$*.code -c -o $@ $<

$(HIP_T)/program: $(HIP_O)/other.host.o
$(HIP_T)/backend: $(DEVICE_STEPS)
$(HIP_T)/program $(HIP_T)/backend: $(HIP_T)/%: $(HIP_O)/%.host.o $(FAKE_HIP) $(LIB)
	$(call say,LD)
	$(Q)$(link) $(FAKE_HIP) $(call link_lib,../../lib)

$(HIP_T)/plugin.so: $(HIP_O)/other.host.o $(FAKE_HIP) $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared $(FAKE_HIP) $(call link_lib,../../lib)

$(HIP_T)/modules: $(FAKE_HIP) $(LIB)
$(HIP_T)/modules: private LDLIBS += $(FAKE_HIP)
