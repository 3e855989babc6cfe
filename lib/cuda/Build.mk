# SPDX-License-Identifier: MIT
LIB_OBJS += $(call objects,lib/cuda/*.c lib/cuda/image/*.c lib/cuda/jit/*.c)
# Linked in, as shared copies would displace those that a program brings along. RHEL has no static
# zstd or lz4, so there unpack.c borrows the shared ones.
UNPACKERS := $(filter /%,$(foreach name,zstd lz4, \
	$(shell $(CC) $(LDFLAGS) -print-file-name=lib$(name).a 2>/dev/null)))
CUDA_LIBS := -l:libsupc++.a
ifeq ($(words $(UNPACKERS)),2)
CUDA_LIBS += $(UNPACKERS)
$(O)/obj/lib/cuda/image/unpack.o: private GPF_CPPFLAGS += -DGPF_STATIC_UNPACKERS
endif
LIB_LIBS += $(CUDA_LIBS)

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
WRITER_PTX := $(O)/obj/lib/cuda/writer

# These passes keep more values alive. With clang 19's, the writer outgrows the stack that
# device/job.h allows it; selftests/cubin/writer measures that. clang 14 needs none of this.
FEWER_LIVE_VALUES := $(addprefix -mllvm ,-bonus-inst-threshold=0 -rotation-max-header-size=0 \
	-disable-lsr -disable-cgp -disable-machine-cse -disable-machine-sink)
writer_flags = $(if $(filter 14.%,$(shell $(CLANG) -dumpversion)),,$(FEWER_LIVE_VALUES))

# For each of two GPUs, and again for a flight recorder, so that no call pays for the other kind.
WRITERS := $(foreach kind,70 80 70-recorder 80-recorder,$(WRITER_PTX)-$(kind).ptx)
writer_arch = $(firstword $(subst -, ,$*))

# A table of jumps would be data, which the writer cannot have.
$(WRITER_PTX)-%.ptx: lib/cuda/device/writer.c $(wildcard lib/cuda/device/*.h) $(DEVICE_HEADERS) \
		lib/cuda/Build.mk
	$(call say,PTX)
	$(Q)$(CLANG) --target=nvptx64-nvidia-cuda -march=sm_$(writer_arch) \
		-Xclang -target-feature -Xclang +ptx70 \
		-ffreestanding -O2 -fno-jump-tables $(WARNINGS) -Wno-pass-failed -Iuapi -Ilib/include \
		-DWRITER_ARCH=$(writer_arch) -DWRITER_RECORDS=$(if $(findstring recorder,$*),1u,0u) \
		$(writer_flags) -S -o $@ $<

$(O)/obj/lib/cuda/writer.o: $(WRITERS)
$(O)/obj/lib/cuda/writer.o: private GPF_CPPFLAGS += -DGPF_WRITER_PTX='"$(WRITER_PTX)"'
