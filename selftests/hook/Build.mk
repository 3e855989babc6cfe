# SPDX-License-Identifier: MIT
HOOK_TESTS := $(O)/selftests/hook

$(HOOK_TESTS)/libfake.so: $(O)/obj/selftests/hook/fake.o
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,libfake.so

$(HOOK_TESTS)/client-%.so: $(O)/obj/selftests/hook/client.o $(HOOK_TESTS)/libfake.so
	$(call say,LD)
	$(Q)$(link) -shared -L$(@D) -lfake -Wl,-rpath,'$$ORIGIN',-z,relro,-z,$*

$(HOOK_TESTS)/hook_test: $(LIB)
TESTS += $(HOOK_TESTS)/client-lazy.so $(HOOK_TESTS)/client-now.so
