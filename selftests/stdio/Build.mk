# SPDX-License-Identifier: MIT
STDIO_T := $(O)/selftests/stdio
TESTS += $(STDIO_T)/player $(STDIO_T)/native

$(STDIO_T)/player: $(LIB)
$(STDIO_T)/player $(STDIO_T)/native: private LDLIBS += -lOpenCL
