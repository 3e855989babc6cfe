# SPDX-License-Identifier: MIT
$(O)/selftests/spirv/tool $(O)/selftests/fuzz/spirv_fuzz: $(SPIRV_OBJS)

TESTS += $(O)/selftests/spirv/tool
