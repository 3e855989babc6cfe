# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/wave/launch
$(O)/selftests/wave/launch: $(addprefix $(O)/obj/selftests/wave/,kernels.o sim.o) $(LIB)

# g++ does not know CUDA's attributes, and the kernels give odd formats on purpose. A GPU's
# compiler would not merge two copies of a collective.
$(O)/obj/selftests/wave/kernels.o: selftests/wave/kernels.cpp
	$(call say,CXX)
	$(Q)$(CXX) $(GPF_CPPFLAGS) $(CFLAGS) -std=c++14 -fno-exceptions -Wall -Wextra -Wno-attributes \
		-Wno-format -fno-crossjumping -fno-tree-tail-merge -DWAVE_WIDTH=32 -MMD -MP -c -o $@ $<
