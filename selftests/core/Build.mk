# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/core/printer
$(O)/selftests/core/printer: $(LIB)
