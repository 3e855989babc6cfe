# SPDX-License-Identifier: MIT
READER_RIG := $(addprefix $(O)/selftests/,reader/ring_test reader/cursors_test reader/lines_test \
	reader/patience_test fuzz/ring_fuzz)
$(READER_RIG): $(call objects,selftests/reader/rig.c) $(READER_OBJS) $(READER_LOOP_OBJS) $(FORMAT_OBJS)
$(READER_RIG): private LDLIBS += -Wl,--wrap=clock_gettime
$(O)/selftests/reader/resume_test: $(call objects,lib/reader/output.c) $(BASE)
TSAN_TESTS += reader/ring
