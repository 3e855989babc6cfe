# SPDX-License-Identifier: MIT

TESTS += $(O)/selftests/opencl/clrun $(O)/selftests/opencl/disguise.so
BENCHES += $(O)/selftests/opencl/clrun

$(O)/selftests/opencl/clrun: private LDLIBS += -lOpenCL
# Both fill in signatures that are given to them.
$(O)/obj/selftests/opencl/%.o: GPF_CFLAGS += -Wno-unused-parameter

$(O)/selftests/opencl/disguise.so: $(call objects,selftests/opencl/disguise.c)
	$(call say,LD)
	$(Q)$(link) -shared

$(O)/selftests/fuzz/opencl_fuzz: $(call objects,$(addprefix lib/opencl/,\
	expand.c image.c macros.c paste.c scan.c source.c text.c))
$(O)/selftests/fuzz/opencl_fuzz: private LDLIBS += -Wl,--wrap=stat

TESTS += $(O)/selftests/opencl/backend
$(O)/selftests/opencl/backend: $(DEVICE_STEPS) $(LIB)
$(O)/selftests/opencl/backend: private LDLIBS += -lOpenCL

OPENCL_FAKE := $(O)/selftests/opencl/fake
TESTS += $(O)/selftests/opencl/cllist $(OPENCL_FAKE)/driver.so $(OPENCL_FAKE)/libOpenCL.so.1
$(O)/selftests/opencl/cllist: private LDLIBS += -ldl

$(OPENCL_FAKE)/driver.so: $(call objects,selftests/opencl/fake/driver.c)
	$(call say,LD)
	$(Q)$(link) -shared -ldl

# It passes on more arguments than it was given, which a sanitizer would object to.
$(call objects,selftests/opencl/fake/loader.c): GPF_CFLAGS += -fno-sanitize=all
$(OPENCL_FAKE)/libOpenCL.so.1: $(call objects,selftests/opencl/fake/loader.c) \
			       selftests/opencl/fake/loader.map
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),--version-script=$(filter %.map,$^) -ldl

TESTS += $(OPENCL_FAKE)/clrun
$(OPENCL_FAKE)/clrun: $(call objects,selftests/opencl/clrun.c selftests/opencl/fake/loader.c)
	$(call say,LD)
	$(Q)$(link) -ldl
