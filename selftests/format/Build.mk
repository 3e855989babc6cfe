# SPDX-License-Identifier: MIT

FORMAT_TESTS := $(addprefix $(O)/selftests/format/,glibc_test render)
$(FORMAT_TESTS): $(FORMAT_OBJS) $(O)/obj/selftests/format/call.o
$(FORMAT_TESTS): private LDLIBS += -lm
TESTS += $(O)/selftests/format/render
