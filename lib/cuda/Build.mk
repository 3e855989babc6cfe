# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/cuda/*.c)

# Only examples, tests and benchmarks need the CUDA toolkit.
NVCC ?= $(shell command -v nvcc)
# This embeds PTX as well, so they run on any later GPU.
CUDA_ARCH ?= -arch=sm_75
DEVICE_HEADERS := $(wildcard uapi/gpuprintf/*.h lib/include/*.h lib/include/gpuprintf/*.h \
	lib/include/gpuprintf/arch/*.h)
# $(call nvcc,PATH): compiles and links with the library, found at PATH from the output's folder
nvcc = $(NVCC) -O2 $(CUDA_ARCH) -Iuapi -Ilib/include -o $@ $(filter %.cu,$^) \
	-L$(O)/lib -lgpuprintf -Xlinker -rpath='$$ORIGIN/$(1)'

CLANG ?= clang
CUDA_PLUGIN := $(O)/lib/gpuprintf/libgpuprintf-cuda.so
VPRINTF_PTX := $(O)/obj/lib/cuda/capture/vprintf.ptx

# The oldest target that has the writer's instructions: the text is spliced into newer modules.
$(VPRINTF_PTX): lib/cuda/capture/device/vprintf.c $(DEVICE_HEADERS)
	$(call say,PTX)
	$(Q)$(CLANG) --target=nvptx64-nvidia-cuda -march=sm_70 -Xclang -target-feature -Xclang +ptx63 \
		-ffreestanding -O2 $(WARNINGS) -Wno-pass-failed -Iuapi -Ilib/include -S -o $@ $<

$(O)/obj/lib/cuda/capture/ptx.o: $(VPRINTF_PTX)
$(O)/obj/lib/cuda/capture/ptx.o: private GPF_CPPFLAGS += -DGPF_VPRINTF_PTX='"$(VPRINTF_PTX)"'

$(CUDA_PLUGIN): $(call objects,lib/cuda/capture/*.c) lib/cuda/capture/plugin.map $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,--version-script=lib/cuda/capture/plugin.map $(call link_lib,..)

ALL += $(CUDA_PLUGIN)
