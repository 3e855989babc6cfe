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
PTX_FOLDER := $(O)/obj/lib/cuda/capture

# The text is spliced into modules for that target or a later one.
$(PTX_FOLDER)/vprintf-%.ptx: lib/cuda/capture/device/vprintf.c $(DEVICE_HEADERS)
	$(call say,PTX)
	$(Q)$(CLANG) --target=nvptx64-nvidia-cuda -march=sm_$* -Xclang -target-feature -Xclang +ptx63 \
		$(if $(filter 50,$*),-DGPF_PTX_BEFORE_70) -ffreestanding -O2 $(WARNINGS) -Wno-pass-failed \
		-Iuapi -Ilib/include -S -o $@ $<

$(PTX_FOLDER)/ptx.o: $(PTX_FOLDER)/vprintf-50.ptx $(PTX_FOLDER)/vprintf-70.ptx
$(PTX_FOLDER)/ptx.o: private GPF_CPPFLAGS += -DGPF_PTX_FOLDER='"$(PTX_FOLDER)"'

$(CUDA_PLUGIN): $(call objects,lib/cuda/capture/*.c) lib/cuda/capture/plugin.map $(LIB)
	$(call say,LD)
	$(Q)$(link) -shared -Wl,--version-script=lib/cuda/capture/plugin.map $(call link_lib,..)

ALL += $(CUDA_PLUGIN)
