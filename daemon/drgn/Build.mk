# SPDX-License-Identifier: MIT
$(O)/lib/gpuprintf/crash-logs.py: daemon/drgn/crash-logs.py
	$(call say,COPY)
	$(Q)install -m644 $< $@

ALL += $(O)/lib/gpuprintf/crash-logs.py
