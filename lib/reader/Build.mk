# SPDX-License-Identifier: MIT
# The reader core, with the local outputs or with the daemon's loop
LOCAL_OUTPUT_OBJS := $(call objects,$(addprefix lib/reader/,output.c text.c prefix.c json.c))
READER_LOOP_OBJS := $(call objects,$(addprefix lib/reader/,loop.c heartbeat.c))
READER_OBJS := $(filter-out $(LOCAL_OUTPUT_OBJS) $(READER_LOOP_OBJS),$(call objects,lib/reader/*.c))

LIB_OBJS += $(READER_OBJS) $(LOCAL_OUTPUT_OBJS)
