# SPDX-License-Identifier: MIT

FORMAT_TESTS := $(addprefix $(O)/selftests/format/,glibc_test limits_test values_test vulkan_test \
	render speed all_floats)
$(FORMAT_TESTS): $(FORMAT_OBJS) $(O)/obj/selftests/format/call.o
$(FORMAT_TESTS): private LDLIBS += -lm
TESTS += $(O)/selftests/format/render $(O)/selftests/format/all_floats
BENCHES += $(O)/selftests/format/speed

.PHONY: check-floats
check-floats: $(O)/selftests/format/all_floats
	$<

$(O)/selftests/fuzz/format_fuzz: $(FORMAT_OBJS)
