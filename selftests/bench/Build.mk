# SPDX-License-Identifier: MIT
BENCHES += $(addprefix $(O)/selftests/,bench/cost cli/grid libc/flood vendor/launch) $(O)/compilers

# Like cli/grid, it opens rings through calls that the shared library keeps to itself.
BENCHES += $(O)/selftests/bench/rings
$(O)/selftests/bench/rings: $(LIB_OBJS) | $(O)/selftests/bench/gpuprintf
$(O)/selftests/bench/rings: private LDLIBS += $(LIB_LIBS)
