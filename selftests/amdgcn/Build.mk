# SPDX-License-Identifier: MIT
AMDGCN_T := $(O)/selftests/amdgcn
AMDGCN_PROGRAMS := $(addprefix $(AMDGCN_T)/,edges types native rebuilt)
# clang would link them without a sanitizer's runtime.
TESTS += $(if $(findstring -fsanitize,$(CFLAGS)),,$(AMDGCN_PROGRAMS))

$(AMDGCN_T)/edges: selftests/amdgcn/edges.hip
$(AMDGCN_T)/types: selftests/amdgcn/types.hip
$(AMDGCN_T)/native $(AMDGCN_T)/rebuilt: selftests/amdgcn/plain.hip
$(AMDGCN_T)/rebuilt: private AMDGCN_FLAGS := -include gpuprintf/printf.h
$(AMDGCN_PROGRAMS): $(DEVICE_HEADERS) | $(LIB) $(O)/obj/selftests/hip/rocm
	$(call say,HIP)
	$(Q)selftests/lib/hip-cc 22 --offload-arch=gfx942 -O2 -Wall -Wextra -Iuapi -Ilib/include \
		$(AMDGCN_FLAGS) -o $@ $(filter %.hip,$^) -Wl,--as-needed $(call link_lib,../../lib)

# Every compiler, GPU and optimisation. That takes longer than selftests/run allows a test.
.PHONY: check-amdgcn
check-amdgcn:
	$(need) demo test
	+$(Q)$(submake) all $(AMDSIM)
	$(Q)GPF_BUILD=$(O) AMDGCN=all selftests/amdgcn/run_test.sh

BENCHES += $(O)/selftests/amdsim/libamdsim.so
