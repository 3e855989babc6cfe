# SPDX-License-Identifier: MIT
LIBC_T := $(O)/selftests/libc
LIBC_SIM := $(call objects,selftests/wave/sim.c)
LLVM19 := /usr/lib/llvm-19

TESTS += $(addprefix $(LIBC_T)/,calls calls.ptx calls-nvptx64.code calls-amdgcn.code simulate client)

$(LIBC_T)/calls-nvptx64.code: private TARGET := $(NVPTX_FLAGS) -DWAVE_WIDTH=32 -DGPF_WAVE_WIDTH=32
$(LIBC_T)/calls-amdgcn.code: private TARGET := --target=amdgcn-amd-amdhsa -mcpu=gfx90a \
	-ffreestanding -Ilib/include/gpuprintf/libc -DGPF_WAVE_WIDTH=64
$(LIBC_T)/calls-%.code: selftests/libc/calls.c $(LIBC_HEADERS) selftests/wave/arch.h \
		selftests/wave/retarget
	$(call say,GPU)
	$(Q)selftests/wave/retarget $@ $(TARGET) $<

$(LIBC_T)/calls.ptx: selftests/libc/calls.c $(LIBC_HEADERS)
	$(call say,PTX)
	$(Q)$(libc_ptx)

$(LIBC_T)/simulate: $(LIBC_SIM) $(LIB)
$(LIBC_T)/simulate: private LDLIBS += -rdynamic

$(O)/obj/selftests/libc/llvm-server.o: selftests/libc/llvm-server.cpp
	$(call say,CXX)
	$(Q)$(CXX) $(CFLAGS) -fPIC -idirafter $(LLVM19)/include -c -o $@ $<

$(LIBC_T)/client: $(O)/obj/selftests/libc/llvm-server.o $(LIBC_SIM) $(LIB)
$(LIBC_T)/client: private LDLIBS += $(LLVM19)/lib/libllvmlibc_rpc_server.a -lstdc++

$(LIBC_T)/server_test: $(LIB)
$(O)/selftests/fuzz/rpc_fuzz: $(filter-out %/output.o,$(RPC_OBJS)) $(FORMAT_OBJS)
