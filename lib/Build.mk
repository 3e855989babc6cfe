# SPDX-License-Identifier: MIT
# libgpuprintf. A folder joins it by adding to LIB_OBJS.

SONAME := libgpuprintf.so.0
LIB := $(O)/lib/libgpuprintf.so
# $(call link_lib,PATH): links with the library, found at PATH from the output's folder
link_lib = -L$(O)/lib -lgpuprintf -Wl,-rpath,'$$ORIGIN/$(1)'

FORMAT_OBJS := $(call objects,lib/format/*.c)
LIB_OBJS :=
LIB_LIBS :=
include $(sort $(wildcard lib/*/Build.mk)) lib/cuda/front/front.mk

# The library owns a thread and has hooks in other objects, so it must never be unloaded.
$(O)/lib/$(SONAME): $(LIB_OBJS) lib/libgpuprintf.map
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(SONAME),--version-script=lib/libgpuprintf.map \
		-Wl,-z,nodelete,-Bsymbolic-functions $(LIB_LIBS)

$(LIB): $(O)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

ALL += $(LIB)
