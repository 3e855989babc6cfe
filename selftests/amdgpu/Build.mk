# SPDX-License-Identifier: MIT
# The ring must be the module's, so the tests are selftests/guest/amdgpu_*.

FAKE_AMDGPU := $(O)/obj/selftests/amdgpu/fake.o
$(FAKE_AMDGPU) $(O)/obj/selftests/guest/amdgpu_test.o: GPF_CPPFLAGS += $(AMDGPU_CPPFLAGS)

$(O)/selftests/amdgpu/fake.so: $(FAKE_AMDGPU)
	$(call say,LD)
	$(Q)$(link) -shared

$(O)/selftests/guest/amdgpu_test: $(FAKE_AMDGPU) $(O)/obj/selftests/kmod/client.o \
	$(AMDGPU_CHECK_OBJS) $(LIB)
$(O)/selftests/guest/amdgpu_test: LDLIBS += $(AMDGPU_LIBS)

TESTS += $(O)/selftests/amdgpu/fake.so
