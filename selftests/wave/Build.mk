# SPDX-License-Identifier: MIT
WAVE_SIM := $(O)/obj/selftests/wave/sim.o
WAVE_LAUNCHERS := $(O)/selftests/wave/launch32 $(O)/selftests/wave/launch64
TESTS += $(WAVE_LAUNCHERS)

# g++ does not know CUDA's attributes, and the kernels give odd formats on purpose. A GPU's
# compiler would not merge two copies of a collective.
$(WAVE_LAUNCHERS:$(O)/selftests/wave/launch%=$(O)/obj/selftests/wave/kernels%.o): \
$(O)/obj/selftests/wave/kernels%.o: selftests/wave/kernels.cpp
	$(call say,CXX)
	$(Q)$(CXX) $(GPF_CPPFLAGS) $(CFLAGS) -std=c++14 -fno-exceptions -Wall -Wextra -Wno-attributes \
		-Wno-format -fno-crossjumping -fno-tree-tail-merge -DWAVE_WIDTH=$* -MMD -MP -c -o $@ $<

$(WAVE_LAUNCHERS): $(O)/selftests/wave/launch%: $(O)/obj/selftests/wave/launch.o \
		$(O)/obj/selftests/wave/kernels%.o $(WAVE_SIM) $(LIB)
	$(call say,LD)
	$(Q)$(link) $(call link_lib,../../lib)
