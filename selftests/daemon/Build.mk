# SPDX-License-Identifier: MIT
DAEMON_TESTS := $(patsubst %.c,$(O)/%,$(wildcard selftests/daemon/*_test.c))
DAEMON_TOOLS := $(addprefix $(O)/selftests/daemon/,client printer sndbuf tally)
TESTS += $(DAEMON_TOOLS)
BENCHES += $(DAEMON_TOOLS)
TSAN_TESTS += daemon/isolation

$(DAEMON_TESTS): $(GPFD_OBJS)
$(DAEMON_TESTS): private LDLIBS += $(GPFD_LIBS)
$(O)/selftests/daemon/client: $(call objects,selftests/daemon/raw.c)
$(O)/selftests/daemon/printer: $(LIB)
# Every action takes a number, which some have no use for.
$(O)/obj/selftests/daemon/client.o: GPF_CFLAGS += -Wno-unused-parameter

BENCHES += $(O)/selftests/daemon/sendv
$(O)/selftests/daemon/sendv: private LDLIBS += -lsystemd

DAEMON_FUZZERS := $(patsubst %,$(O)/selftests/fuzz/%_fuzz,settings socket worker)
$(DAEMON_FUZZERS): $(GPFD_OBJS)
$(DAEMON_FUZZERS): private LDLIBS += $(GPFD_LIBS)

# The tests that scale down for make check, at their full size
.PHONY: check-soak
check-soak:
	GPF_SOAK=1 $(MAKE) check T="daemon/eviction daemon/faults daemon/stopped"
