# SPDX-License-Identifier: MIT
# The ring must be the module's, so the tests are selftests/guest/amdgpu_*.

FAKE_AMDGPU := $(O)/obj/selftests/amdgpu/fake.o
$(call objects,selftests/amdgpu/*.c selftests/guest/amdgpu_test.c): GPF_CPPFLAGS += $(AMDGPU_CPPFLAGS)

$(O)/selftests/amdgpu/fake.so: $(FAKE_AMDGPU)
	$(call say,LD)
	$(Q)$(link) -shared

$(O)/selftests/guest/amdgpu_test: $(FAKE_AMDGPU) $(O)/obj/selftests/kmod/client.o \
	$(AMDGPU_CHECK_OBJS) $(LIB)
$(O)/selftests/guest/amdgpu_test: LDLIBS += $(AMDGPU_LIBS)

$(O)/selftests/amdgpu/backend: $(DEVICE_STEPS) $(CPU_QUEUE) $(FAKE_AMDGPU) $(AMDGPU_LIB) $(LIB)
$(O)/selftests/amdgpu/backend: private LDLIBS += -lgpuprintf-amdgpu $(AMDGPU_LIBS)

TESTS += $(addprefix $(O)/selftests/amdgpu/,fake.so backend)
