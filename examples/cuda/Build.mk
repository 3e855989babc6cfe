# SPDX-License-Identifier: MIT
$(O)/examples/cuda/%: examples/cuda/%.cu $(DEVICE_HEADERS) | $(LIB)
	$(call say,NVCC)
	$(Q)$(call nvcc,../../lib)

TESTS += $(if $(NVCC),$(O)/examples/cuda/hello)
