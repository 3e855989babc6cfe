# SPDX-License-Identifier: MIT
CUDA_TESTS := $(O)/selftests/cuda

$(CUDA_TESTS)/kernels: selftests/cuda/kernels.cu selftests/cuda/other.cu
$(CUDA_TESTS)/contexts: selftests/cuda/contexts.cu selftests/cuda/resident.cu
$(CUDA_TESTS)/bursts: selftests/cuda/bursts.cu selftests/cuda/resident.cu
$(CUDA_TESTS)/other-static.so $(CUDA_TESTS)/other-shared.so: selftests/cuda/other.cu
$(CUDA_TESTS)/other-static.so: CUDA_FLAGS := -shared -Xcompiler -fPIC
$(CUDA_TESTS)/other-shared.so: CUDA_FLAGS := -shared -Xcompiler -fPIC -cudart shared \
	-default-stream per-thread
$(CUDA_TESTS)/backend: selftests/cuda/backend.cu selftests/device/steps.c
$(CUDA_TESTS)/backend: private CUDA_FLAGS := -D_GNU_SOURCE -Ilib -Iselftests selftests/device/steps.c
$(CUDA_TESTS)/filters-typed $(CUDA_TESTS)/filters-inline: selftests/cuda/filters.cu
$(CUDA_TESTS)/filters-inline: private CUDA_FLAGS := -DGPUPRINTF_INLINE=1
CUDA_PRINTERS := $(addprefix $(CUDA_TESTS)/,kernels contexts bursts backend other-static.so \
	other-shared.so filters-typed filters-inline)

$(CUDA_PRINTERS): selftests/cuda/scenario.h $(DEVICE_HEADERS) | $(LIB)
	$(call say,NVCC)
	$(Q)$(call nvcc,../../lib) $(CUDA_FLAGS)

# These know nothing of gpuprintf.
$(CUDA_TESTS)/late: CUDA_FLAGS := -cudart shared
$(CUDA_TESTS)/loader: CUDA_FLAGS := -lcuda -Wno-deprecated-declarations
CUDA_PLAIN := $(addprefix $(CUDA_TESTS)/,late native loader)

$(CUDA_PLAIN): $(CUDA_TESTS)/%: selftests/cuda/%.cu selftests/cuda/scenario.h
	$(call say,NVCC)
	$(Q)$(NVCC) -O2 $(CUDA_ARCH) $(CUDA_FLAGS) -o $@ $<

$(CUDA_TESTS)/filters-captured: selftests/cuda/filters.cu selftests/cuda/scenario.h
	$(call say,NVCC)
	$(Q)$(NVCC) -O2 $(CUDA_ARCH) -DNATIVE -o $@ $<

# Only where gcc can offload to NVIDIA's GPUs.
$(CUDA_TESTS)/openmp: selftests/cuda/openmp.c
	$(call say,CC)
	$(Q)gcc -O2 -no-pie -fopenmp -foffload=nvptx-none -foffload-options=-misa=sm_80 -o $@ $<

TESTS += $(if $(and $(NVCC),$(wildcard /usr/bin/*-accel-nvptx-none-gcc*)),$(CUDA_TESTS)/openmp)
TESTS += $(if $(NVCC),$(CUDA_PRINTERS) $(CUDA_PLAIN) $(CUDA_TESTS)/filters-captured)

$(O)/selftests/bench/cuda%: CUDA_ARCH := -arch=native

$(O)/selftests/bench/%-ring: selftests/bench/%.cu selftests/cuda/scenario.h $(DEVICE_HEADERS) | $(LIB)
	$(call say,NVCC)
	$(Q)$(call nvcc,../../lib)

$(O)/selftests/bench/%-native: selftests/bench/%.cu selftests/cuda/scenario.h
	$(call say,NVCC)
	$(Q)$(NVCC) -O2 $(CUDA_ARCH) -DNATIVE -o $@ $<

BENCHES += $(if $(NVCC),$(foreach name,cuda cuda-calls,$(O)/selftests/bench/$(name)-ring \
	$(O)/selftests/bench/$(name)-native))

# A billion checksummed calls
.PHONY: check-billion
check-billion:
	GPF_STEPS=15300 GPF_ONLY=checksummed $(MAKE) check T=cuda/gpu

TESTS += $(CUDA_TESTS)/checksums
