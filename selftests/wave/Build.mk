# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/wave/launch $(O)/selftests/wave/launch-library
$(O)/selftests/wave/launch: $(addprefix $(O)/obj/selftests/wave/,kernels.o sim.o) $(LIB)

$(O)/selftests/wave/launch-library: \
		$(addprefix $(O)/obj/selftests/wave/,launch.o kernels-library.o library.o sim.o) \
		$(BASE) $(LIB)
	$(call say,LD)
	$(Q)$(link) $(call link_lib,../../lib)

# It reads text by whole words, as a GPU may.
$(O)/obj/selftests/wave/library.o: private override CFLAGS += -fno-sanitize=address -fno-strict-aliasing

# g++ does not know CUDA's attributes, and the kernels give odd formats on purpose. A GPU's
# compiler would not merge two copies of a collective.
$(O)/obj/selftests/wave/kernels.o: private WRITER := -DGPUPRINTF_INLINE=1
$(O)/obj/selftests/wave/kernels.o $(O)/obj/selftests/wave/kernels-library.o: selftests/wave/kernels.cpp
	$(call say,CXX)
	$(Q)$(CXX) $(GPF_CPPFLAGS) $(CFLAGS) -std=c++14 -fno-exceptions -Wall -Wextra -Wno-attributes \
		-Wno-format -fno-crossjumping -fno-tree-tail-merge -DWAVE_WIDTH=32 $(WRITER) \
		-MMD -MP -c -o $@ $<
