# SPDX-License-Identifier: MIT
LIBC_HEADERS := $(DEVICE_HEADERS) lib/include/gpuprintf/libc/stdio.h
NVPTX_FLAGS := --target=nvptx64-nvidia-cuda -march=sm_75 -Xclang -target-feature -Xclang +ptx63 \
	-ffreestanding -nogpulib -Ilib/include/gpuprintf/libc
libc_ptx = clang-19 $(NVPTX_FLAGS) -Iuapi -Ilib/include -O2 -Wall -Wextra -S -o $@ $<

TESTS += $(O)/examples/libc-hello.ptx
$(O)/examples/libc-hello.ptx: examples/libc/hello.c $(LIBC_HEADERS)
	$(call say,PTX)
	$(Q)$(libc_ptx)

LIBC_LOADER := $(O)/examples/libc-loader
$(LIBC_LOADER)-%: $(O)/obj/examples/libc/loader.o $(O)/obj/examples/libc/%.o $(LIB)
	$(call say,LD)
	$(Q)$(link) $(call link_lib,../lib) $(LDLIBS)

ifneq ($(NVCC),)
CUDA_HOME ?= $(dir $(realpath $(NVCC)))..
TESTS += $(LIBC_LOADER)-cuda
$(O)/obj/examples/libc/cuda.o: private GPF_CPPFLAGS += -isystem $(CUDA_HOME)/include
$(LIBC_LOADER)-cuda: private LDLIBS += -L$(CUDA_HOME)/lib64/stubs -lcuda
endif
