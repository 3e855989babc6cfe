# SPDX-License-Identifier: MIT
HOOK_TESTS := $(O)/selftests/hook

$(HOOK_TESTS)/libfake.so: $(O)/obj/selftests/hook/fake.o
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,libfake.so

$(HOOK_TESTS)/client-%.so: $(O)/obj/selftests/hook/client.o $(HOOK_TESTS)/libfake.so
	$(call say,LD)
	$(Q)$(link) -shared -L$(@D) -lfake -Wl,-rpath,'$$ORIGIN',-z,relro,-z,$*

# Two more copies of the library, each with a symbol version of its own, as NVRTC's have.
$(HOOK_TESTS)/libfake-%.so: $(O)/obj/selftests/hook/fake.o
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),--default-symver

$(HOOK_TESTS)/user-%.so: $(O)/obj/selftests/hook/client.o $(HOOK_TESTS)/libfake-%.so
	$(call say,LD)
	$(Q)$(link) -shared -L$(@D) -lfake-$* -Wl,-rpath,'$$ORIGIN'

$(HOOK_TESTS)/hook_test: $(LIB)
TESTS += $(HOOK_TESTS)/client-lazy.so $(HOOK_TESTS)/client-now.so
TESTS += $(HOOK_TESTS)/user-12.so $(HOOK_TESTS)/user-13.so
