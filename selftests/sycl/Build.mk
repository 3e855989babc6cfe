# SPDX-License-Identifier: MIT
SYCL_TESTS := $(O)/selftests/sycl

TESTS += $(SYCL_TESTS)/neo $(SYCL_TESTS)/neo.spv
$(SYCL_TESTS)/neo: private LDLIBS += -lOpenCL -lze_loader -ldl

$(SYCL_TESTS)/neo.spv: selftests/sycl/neo.cl | $(O)/compilers
	$(call say,OCLOC)
	$(Q)PATH=$$PATH:$(O)/compilers ocloc compile -q -file $< -device tgllp -spv_only \
		-output_no_suffix -out_dir $(@D)

TESTS += $(SYCL_TESTS)/lookalike.so
# The compiler must not choose other functions.
$(call objects,selftests/sycl/lookalike.c): GPF_CFLAGS += -fno-builtin -U_FORTIFY_SOURCE
$(SYCL_TESTS)/lookalike.so: $(call objects,selftests/sycl/lookalike.c)
	$(call say,LD)
	$(Q)$(link) -shared

$(SYCL_TESTS)/talk $(SYCL_TESTS)/talk-preview: selftests/sycl/talk.cpp scripts/dpcpp
	$(call say,ICPX)
	$(Q)dpcpp=$$(scripts/dpcpp) && $$dpcpp/bin/icpx -fsycl -O2 -Wall $< -o $@ \
		-Wl,-rpath,$$dpcpp/lib $(if $(filter %-preview,$@),-fpreview-breaking-changes)

# Outside make check, since DPC++ is 3 GB.
.PHONY: check-sycl
check-sycl: $(SYCL_TESTS)/talk $(SYCL_TESTS)/talk-preview
	$(MAKE) check T=sycl
	GPF_BUILD=$(O) selftests/sycl/dpcpp.sh
