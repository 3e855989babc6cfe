# SPDX-License-Identifier: MIT
# The module's tests run in the guest, so they are selftests/guest/kmod_*; their helpers are here.

KMOD_CLIENT := $(O)/obj/selftests/kmod/client.o
$(patsubst %.c,$(O)/%,$(wildcard selftests/guest/kmod_*_test.c)): $(KMOD_CLIENT)
$(O)/obj/selftests/guest/kmod_ring_test.o: GPF_CPPFLAGS += $(shell pkg-config --cflags libdrm)

KMOD_PROGRAMS := $(addprefix $(O)/selftests/kmod/,edu_copy)
$(KMOD_PROGRAMS): $(KMOD_CLIENT)
TESTS += $(KMOD_PROGRAMS)

.PHONY: check-kasan
check-kasan:
	$(Q)scripts/install-packages build guest test kasan
	+$(Q)$(submake) tests
	$(Q)kernel=$$(selftests/kmod/debug-kernel) && GPF_BUILD=$(O) selftests/run -v -k "$$kernel" \
		$(or $(T),$(wildcard selftests/guest/kmod_*_test.*))
