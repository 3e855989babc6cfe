# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/base/quote
$(O)/selftests/base/memory_test: private LDLIBS += -Wl,--wrap=realloc
