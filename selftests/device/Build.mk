# SPDX-License-Identifier: MIT
$(O)/selftests/device/burst_test: $(LIB_OBJS)
$(O)/selftests/device/burst_test: private LDLIBS += $(LIB_LIBS) \
	-Wl,--wrap=gpf_guardian_pass_streams,--wrap=gpf_guardian_tend
