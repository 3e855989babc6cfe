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

# It needs glibc 2.34 and systemd 248. On older systems, programs write their own outputs.
ALL += $(if $(and $(call declares,spawn.h,posix_spawn_file_actions_addclosefrom_np), \
	$(call declares,systemd/sd-event.h,sd_event_source_set_ratelimit)),$(GPUPRINTFD))
