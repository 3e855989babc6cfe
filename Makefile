# SPDX-License-Identifier: MIT
# Userspace. The module is built by the kernel: make -C KERNEL M=$PWD modules
#
# Each folder's Build.mk adds its own programs to ALL, TESTS or BENCHES. $(O)
# is laid out as an installation is, so everything runs from it as it stands.

VERSION := 0.2.0
O ?= build
PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla
GPF_CPPFLAGS := -D_GNU_SOURCE -DGPF_VERSION='"$(VERSION)"' -Iuapi -Ilib/include -Ilib -Idaemon \
	-include lib/base/compat.h
GPF_CFLAGS := -std=gnu11 -fPIC -pthread $(WARNINGS) -idirafter lib/base/fallback

# $(call objects,PATTERNS): the objects of the sources that match
objects = $(patsubst %.c,$(O)/obj/%.o,$(sort $(wildcard $(1))))
# Before glibc 2.34, these were not part of libc.
LIBC_PARTS := -pthread -Wl,--push-state,--as-needed -ldl -lrt -Wl,--pop-state
link = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIBC_PARTS)
# $(call declares,HEADER,FUNCTION): not empty if it does. Distributions backport, so versions mislead.
declares = $(shell $(CC) -D_GNU_SOURCE $(CPPFLAGS) -include $(1) -E -xc /dev/null 2>/dev/null | \
	grep -wom1 $(2))
say = @printf '  %-7s %s\n' $(1) $@; mkdir -p $(@D)
Q := $(if $(V),,@)

ALL :=
TESTS :=
BENCHES :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all tests clean

include lib/Build.mk
include $(sort $(wildcard daemon/*/Build.mk examples/Build.mk python/Build.mk wheel/Build.mk scripts/*.mk))
include $(sort $(wildcard selftests/Build.mk)) $(sort $(wildcard selftests/*/Build.mk))

all: $(ALL)
tests: all $(TESTS)

$(O)/obj/%.o: %.c
	$(call say,CC)
	$(Q)$(CC) $(GPF_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(GPF_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(O)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
