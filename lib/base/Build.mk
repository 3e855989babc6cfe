# SPDX-License-Identifier: MIT
# What the library, the daemon and the command all need. Each takes only the parts that it calls.
BASE := $(O)/obj/lib/base.a

$(BASE): $(call objects,lib/base/*.c)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

LIB_OBJS += $(call objects,lib/base/*.c)
