# SPDX-License-Identifier: MIT
# Real HIP programs, for selftests/lib/with-amdgpu. $(CC) links them, so sanitizers apply.
HIP_T := $(O)/selftests/hip
HIP_O := $(O)/obj/selftests/hip
ROCM := $(HIP_O)/rocm
HIP_LIBS := -L$(ROCM)/lib -Wl,--allow-shlib-undefined,--no-as-needed -lamdhip64
HIP_ARCH := --offload-arch=gfx942
hip_cc = selftests/lib/hip-cc 22 $(HIP_ARCH) -O2 -Wall -Wextra -fno-exceptions -fPIC $(HIP_FLAGS) \
	-Iuapi -Ilib/include -o $@

TESTS += $(addprefix $(HIP_T)/,program backend modules wrangler libamdhip64-shim.so \
	$(addsuffix .so,plugin twin foreign rdc) $(addsuffix .code,other rdc silent))

$(ROCM): scripts/rocm
	$(call say,ROCM)
	$(Q)folder=$$(scripts/rocm) && rm -rf $@ && mkdir $@ && ln -s "$$folder/lib" "$$folder/include" $@

HIP_C_OBJS := $(call objects,$(addprefix selftests/hip/,modules.c shim.c wrangler.c))
$(HIP_C_OBJS): private GPF_CPPFLAGS += -D__HIP_PLATFORM_AMD__ -isystem $(ROCM)/include
$(HIP_C_OBJS): | $(ROCM)

$(HIP_O)/%.hip.o: selftests/hip/%.hip selftests/hip/expect.h $(DEVICE_HEADERS) | $(ROCM)
	$(call say,HIP)
	$(Q)$(hip_cc) -c $<

$(HIP_T)/%.code: selftests/hip/%.hip $(DEVICE_HEADERS) | $(ROCM)
	$(call say,HIP)
	$(Q)$(hip_cc) --cuda-device-only $<

$(HIP_T)/other.code: private HIP_ARCH += --offload-arch=gfx1201
$(HIP_T)/rdc.code $(HIP_T)/rdc.so: private HIP_FLAGS := -fgpu-rdc --hip-link selftests/hip/other.hip
$(HIP_T)/rdc.code $(HIP_T)/rdc.so: selftests/hip/other.hip
$(HIP_O)/foreign.hip.o: private HIP_ARCH := --offload-arch=gfx90a

$(HIP_T)/program: $(HIP_O)/other.hip.o
$(HIP_T)/backend: $(DEVICE_STEPS)
$(HIP_T)/program $(HIP_T)/backend: $(HIP_T)/%: $(HIP_O)/%.hip.o $(LIB)
	$(call say,LD)
	$(Q)$(link) $(HIP_LIBS) $(call link_lib,../../lib)

$(HIP_T)/modules: private LDLIBS += $(HIP_LIBS)

$(HIP_T)/plugin.so $(HIP_T)/twin.so: $(HIP_O)/other.hip.o
$(HIP_T)/foreign.so: $(HIP_O)/foreign.hip.o
$(HIP_T)/twin.so: $(HIP_T)/plugin.so
$(HIP_T)/twin.so: private HIP_LIBS += -L$(HIP_T) -l:plugin.so -Wl,-rpath,'$$ORIGIN'
$(HIP_T)/plugin.so $(HIP_T)/twin.so $(HIP_T)/foreign.so: $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared $(HIP_LIBS) $(call link_lib,../../lib)

$(HIP_T)/rdc.so: selftests/hip/rdc.hip $(DEVICE_HEADERS) $(LIB) | $(ROCM)
	$(call say,HIP)
	$(Q)$(hip_cc) -shared $< $(call link_lib,../../lib)

$(HIP_T)/libamdhip64-shim.so: $(HIP_O)/shim.o
	$(call say,LD)
	$(Q)$(link) -shared $(HIP_LIBS)
