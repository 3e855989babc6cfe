# SPDX-License-Identifier: MIT
GPUPRINTFD := $(O)/bin/gpuprintfd
# All but main() and the worker's loop, for tests
GPFD_OBJS := $(filter-out %/main.o %/worker.o,$(call objects,daemon/gpuprintfd/*.c daemon/journal/*.c))
GPFD_LIBS := -lsystemd -lseccomp -lcap

# sd-event and the sink decide what a callback takes.
$(O)/obj/daemon/gpuprintfd/%.o: GPF_CFLAGS += -Wno-unused-parameter

$(GPUPRINTFD): $(call objects,daemon/gpuprintfd/*.c daemon/journal/*.c) $(READER_OBJS) \
		$(READER_LOOP_OBJS) $(FORMAT_OBJS) $(BASE)
	$(call say,LD)
	$(Q)$(link) $(GPFD_LIBS)

ALL += $(GPUPRINTFD)
