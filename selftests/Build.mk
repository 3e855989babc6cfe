# SPDX-License-Identifier: MIT
# selftests/AREA/NAME.c becomes $(O)/selftests/AREA/NAME. Every NAME_test.c is built; an area's
# Build.mk adds its other programs to TESTS, and gives each its prerequisites and LDLIBS.

KSELFTEST := $(O)/kselftest
C_TESTS := $(wildcard selftests/*/*_test.c)
TESTS += $(C_TESTS:%.c=$(O)/%)

$(KSELFTEST)/kselftest_harness.h:
	$(Q)scripts/kselftest-headers $(@D)

$(call objects,$(C_TESTS)): | $(KSELFTEST)/kselftest_harness.h
# The harness defines its fixture functions without prototypes.
$(O)/obj/selftests/%_test.o: GPF_CFLAGS += -Wno-missing-prototypes
$(O)/obj/selftests/%.o: GPF_CPPFLAGS += -Iselftests -isystem $(KSELFTEST) -include selftests/lib/compat.h

# A program that has $(LIB) as a prerequisite is linked with it. All can use lib/base.
$(O)/selftests/%: $(O)/obj/selftests/%.o $(BASE)
	$(call say,LD)
	$(Q)$(link) $(if $(filter $(LIB),$^),$(call link_lib,../../lib)) $(LDLIBS)

# An area's "backend" is the program of selftests/device, on that area's back end.
DEVICE_STEPS := $(call objects,selftests/device/steps.c)
CPU_QUEUE := $(call objects,selftests/device/cpu-queue.c)

# "make fuzz" builds these with clang, in a folder of their own.
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard selftests/fuzz/*_fuzz.c))
$(FUZZERS): private LDLIBS += -fsanitize=fuzzer
$(FUZZERS:$(O)/%=$(O)/obj/%.o): GPF_CFLAGS += -Wno-missing-prototypes

.PHONY: fuzzers
fuzzers: $(FUZZERS)
