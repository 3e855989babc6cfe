# SPDX-License-Identifier: MIT
TAKEOVER_T := $(O)/selftests/takeover

# Fortified, as Debian's HIP is. The real one of the other tests is not.
$(O)/obj/selftests/takeover/runtime.o: override CFLAGS := -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
$(O)/obj/selftests/takeover/runtime.o: GPF_CFLAGS += -Wno-format-nonliteral
$(TAKEOVER_T)/libamdhip64.so: $(O)/obj/selftests/takeover/runtime.o
	$(call say,LD)
	$(Q)$(link) -shared

$(TAKEOVER_T)/client: $(LIB)

TESTS += $(TAKEOVER_T)/client $(TAKEOVER_T)/libamdhip64.so
BENCHES += $(TAKEOVER_T)/client $(TAKEOVER_T)/libamdhip64.so $(O)/selftests/amdsim/libamdsim.so
TSAN_TESTS += takeover/table
