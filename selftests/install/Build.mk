# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/install/count
$(O)/selftests/install/count: $(LIB)
