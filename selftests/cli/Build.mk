# SPDX-License-Identifier: MIT
TESTS += $(addprefix $(O)/selftests/cli/,entry grid pristine signals)

$(O)/selftests/cli/entry: private LDLIBS += -lsystemd

# It opens a ring as a GPU API does, through calls that the shared library keeps to itself.
$(O)/selftests/cli/grid: $(LIB_OBJS) | $(O)/selftests/cli/gpuprintf
$(O)/selftests/cli/grid: private LDLIBS += $(LIB_LIBS)
$(O)/selftests/cli/gpuprintf: | $(GUARDIAN)
	$(Q)mkdir -p $(@D) && ln -sfn ../../lib/gpuprintf $@

$(O)/selftests/cli/repeats_test: $(CLI_BASE) $(call objects,daemon/cli/log/repeats.c)
$(O)/selftests/fuzz/log_fuzz: $(CLI_BASE) $(call objects,$(addprefix daemon/cli/log/, \
	collapse.c kernel.c line.c pieces.c repeats.c unpack.c) daemon/journal/*.c)
DUMP_USERS := $(O)/selftests/cli/live_test $(O)/selftests/fuzz/dump_fuzz
$(DUMP_USERS): $(CLI_BASE) $(READER_OBJS) $(FORMAT_OBJS) $(JSONL_OBJS) \
	$(call objects,$(addprefix daemon/cli/log/,dumps.c dumpscan.c line.c spill.c store.c))
