# SPDX-License-Identifier: MIT
$(O)/examples/deadlock/deadlock: examples/deadlock/deadlock.cu $(DEVICE_HEADERS) | $(LIB)
	$(call say,NVCC)
	$(Q)$(call nvcc,../../lib)

TESTS += $(if $(NVCC),$(O)/examples/deadlock/deadlock)
