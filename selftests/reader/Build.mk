# SPDX-License-Identifier: MIT
READER_RIG := $(addprefix $(O)/selftests/,reader/ring_test reader/cursors_test reader/lines_test \
	reader/patience_test reader/seal_test reader/render_test reader/driver_test reader/recorder_test \
	reader/stages_test fuzz/ring_fuzz)
$(READER_RIG): $(call objects,selftests/reader/rig.c) $(READER_OBJS) $(READER_LOOP_OBJS) $(FORMAT_OBJS)
$(READER_RIG): private LDLIBS += -Wl,--wrap=clock_gettime
$(O)/selftests/reader/seal_test: private LDLIBS += -Wl,--wrap=nanosleep,--wrap=gpf_seal_holds
$(O)/selftests/reader/recorder_test: private LDLIBS += -Wl,--wrap=mmap
$(O)/selftests/reader/resume_test: $(call objects,lib/reader/output.c) $(BASE)
$(O)/selftests/reader/render_test: $(LOCAL_OUTPUT_OBJS)
TSAN_TESTS += reader/ring reader/render

# For output_bench.sh. It opens a ring through calls that the shared library keeps to itself.
BENCHES += $(addprefix $(O)/selftests/bench/,warps cuda-lines)
$(O)/selftests/bench/warps: $(LIB_OBJS) | $(O)/selftests/bench/gpuprintf
$(O)/selftests/bench/warps: private LDLIBS += $(LIB_LIBS)
$(O)/selftests/bench/gpuprintf: | $(GUARDIAN)
	$(Q)mkdir -p $(@D) && ln -sfn ../../lib/gpuprintf $@
