# SPDX-License-Identifier: MIT
OPENMP_T := $(O)/selftests/openmp
OPENMP_LIBS = $(shell scripts/libomptarget)

TESTS += $(OPENMP_T)/program-19 $(OPENMP_T)/program-22

# Bitcode, under a name that clang hands to the device's linker as it is.
$(OPENMP_T)/libc-%.o: selftests/openmp/libc.c $(DEVICE_HEADERS)
	$(call say,GPU)
	$(Q)clang-$* --target=amdgcn-amd-amdhsa -mcpu=gfx942 -mcode-object-version=5 -ffreestanding \
		-nogpulib -O2 -Wall -Wextra -Iuapi -Ilib/include -emit-llvm -c -o $@ $<

$(OPENMP_T)/libc-llvm.o: $(LLVM_T)/libc-amdgcn.bc
	$(call say,CP)
	$(Q)cp $< $@

# libomptarget 22 uses 19's libomp, as in Debian.
$(OPENMP_T)/program-%: private CLANG = 19
$(OPENMP_T)/program-%: private RUNTIME = -lomptarget.devicertl
$(OPENMP_T)/program-22: private CLANG = 22
$(OPENMP_T)/program-22: private RUNTIME =
$(OPENMP_T)/program-%: selftests/openmp/program.c $(OPENMP_T)/libc-%.o
	$(call say,OMP)
	$(Q)clang-$(CLANG) -O2 -Wall -Wextra -fno-builtin -fopenmp -fopenmp-extensions -fopenmp-cuda-mode --offload-arch=gfx942 \
		-Xarch_device -mcode-object-version=5 -nogpulib -isystem $(OPENMP_LIBS)/19/clang/19/include \
		$(foreach version,$(CLANG) 19,-L$(OPENMP_LIBS)/$(version) -Wl,-rpath,$(OPENMP_LIBS)/$(version)) \
		-o $@ $< $(RUNTIME) -Xoffload-linker $(filter %.o,$^)

llvm-tests: $(OPENMP_T)/program-llvm
LLVM_CHECKS += selftests/openmp/offload_test.sh
