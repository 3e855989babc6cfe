# SPDX-License-Identifier: MIT
# The Python package. $(O)/python can go on PYTHONPATH as it stands.
PYTHON ?= python3
PACKAGE := $(O)/python/gpuprintf
NATIVE := $(PACKAGE)/_native.abi3.so
NATIVE_OBJS := $(call objects,python/native/*.c)
PACKAGE_FILES := $(patsubst python/%,$(O)/python/%,$(wildcard python/gpuprintf/*.py* python/gpuprintf/py.typed))
HEADERS := $(shell find lib/include uapi -name '*.h')

$(NATIVE_OBJS): GPF_CPPFLAGS += -DPy_LIMITED_API=0x03090000 \
	-isystem '$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')'

$(NATIVE): $(NATIVE_OBJS) $(JSONL_OBJS) $(BASE) python/native/exports.map
	$(call say,LD)
	$(Q)$(link) -shared -Wl,--version-script=python/native/exports.map

$(PACKAGE_FILES): $(O)/python/%: python/%
	$(call say,CP)
	$(Q)cp $< $@

$(PACKAGE)/bin $(PACKAGE)/lib:
	$(call say,LN)
	$(Q)ln -sfn ../../$(@F) $@

$(PACKAGE)/include/gpuprintf.h: $(HEADERS)
	$(call say,CP)
	$(Q)cp -R lib/include/. uapi/. $(@D)

PYTHON_PARTS := $(NATIVE) $(PACKAGE_FILES) $(PACKAGE)/include/gpuprintf.h
$(NATIVE): | $(PACKAGE)/bin $(PACKAGE)/lib
TESTS += $(PYTHON_PARTS)
BENCHES += $(PYTHON_PARTS)

.PHONY: python
python: all $(PYTHON_PARTS)
