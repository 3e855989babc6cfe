# SPDX-License-Identifier: MIT
# The parts that only the wheel has. wheel/build asks for them.

.PHONY: wheel-parts

LAUNCHER := $(O)/wheel/launcher
$(LAUNCHER): $(call objects,wheel/launcher.c) $(BASE)
	$(call say,LD)
	$(Q)$(link)

LAZY_LIBELF_OBJ := $(call objects,wheel/libelf.c)
ifdef LAZY_LIBELF
VENDOR_LDLIBS :=
$(O)/lib/$(VENDOR_SONAME) $(DECODE): $(LAZY_LIBELF_OBJ)
endif

# wheel/build forbids undefined symbols, but the extension gets Python's from the interpreter.
$(NATIVE): private override LDFLAGS += -Wl,-z,undefs

# Each front needs a driver, which "gpuprintf run" links into a folder beside a link to the front.
# auditwheel cannot know that, and wants each need met within the wheel. So the empty libraries
# that the fronts were linked with lie where it looks. No program loads a front from there.
$(O)/wheel/placeholders/choice3: $(DRIVER_NAME) $(ZE_DRIVER_NAMES)
	$(Q)mkdir -p $@ && cp $^ $@

wheel-parts: $(LAUNCHER) $(O)/wheel/placeholders/choice3
# Here the stand-in for libelf is compiled against the real header, which checks its types.
TESTS += $(LAUNCHER) $(LAZY_LIBELF_OBJ)
