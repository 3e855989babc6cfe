# SPDX-License-Identifier: MIT
LIBC_T := $(O)/selftests/libc
LIBC_SIM := $(call objects,selftests/wave/sim.c)
LLVM19 := /usr/lib/llvm-19
LIBC_GFX := gfx90a gfx942 gfx1100 gfx1201

TESTS += $(addprefix $(LIBC_T)/,calls calls.ptx calls-nvptx64.code simulate client \
	$(LIBC_GFX:%=calls-%.o))
LIBC_HEADERS += selftests/libc/program.h

$(LIBC_T)/calls-nvptx64.code: selftests/libc/calls.c $(LIBC_HEADERS) selftests/wave/arch.h \
		selftests/wave/retarget
	$(call say,GPU)
	$(Q)selftests/wave/retarget $@ $(NVPTX_FLAGS) -DWAVE_WIDTH=32 -DGPF_WAVE_WIDTH=32 $<

$(LIBC_T)/calls-%.o: selftests/libc/calls.c $(LIBC_HEADERS)
	$(call say,GPU)
	$(Q)clang-19 --target=amdgcn-amd-amdhsa -mcpu=$* -ffreestanding -nogpulib -Iuapi -Ilib/include \
		-Ilib/include/gpuprintf/libc -O2 -Wall -Wextra -c -o $@ $<

$(LIBC_T)/calls.ptx: selftests/libc/calls.c $(LIBC_HEADERS)
	$(call say,PTX)
	$(Q)$(libc_ptx)

TESTS += $(LIBC_LOADER)-hip
$(O)/obj/examples/libc/hip.o: private GPF_CPPFLAGS += -D__HIP_PLATFORM_AMD__ -isystem $(ROCM)/include
$(O)/obj/examples/libc/hip.o: | $(ROCM)
$(LIBC_LOADER)-hip: private LDLIBS += $(HIP_LIBS) -lhsa-runtime64

$(LIBC_T)/simulate: $(LIBC_SIM) $(LIB)
$(LIBC_T)/simulate: private LDLIBS += -rdynamic

$(O)/obj/selftests/libc/llvm-server.o: selftests/libc/llvm-server.cpp
	$(call say,CXX)
	$(Q)$(CXX) $(CFLAGS) -fPIC -idirafter $(LLVM19)/include -c -o $@ $<

$(LIBC_T)/client: $(LIBC_SIM)
$(LIBC_T)/client $(LIBC_T)/flood: $(O)/obj/selftests/libc/llvm-server.o $(LIB)
$(LIBC_T)/client $(LIBC_T)/flood: private LDLIBS += $(LLVM19)/lib/libllvmlibc_rpc_server.a -lstdc++

$(LIBC_T)/server_test: $(LIB)
$(O)/selftests/fuzz/rpc_fuzz: $(filter-out %/output.o,$(RPC_OBJS)) $(FORMAT_OBJS)

include selftests/libc/llvm/check.mk
