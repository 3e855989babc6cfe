# SPDX-License-Identifier: MIT
$(O)/examples/recorder/long-job: examples/recorder/long-job.cu
	$(call say,NVCC)
	$(Q)$(NVCC) -O2 $(CUDA_ARCH) -o $@ $<

TESTS += $(if $(NVCC),$(O)/examples/recorder/long-job)
