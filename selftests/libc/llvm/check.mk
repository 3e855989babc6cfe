# SPDX-License-Identifier: MIT
# "make check-llvm": programs on LLVM's own libc. Its source is too big a download for CI.
LLVM_T := $(LIBC_T)/llvm
LLVM_PROGRAMS := alike calls writes quit
LLVM_TESTS := $(AMDSIM) $(addprefix $(LIBC_T)/,alike calls writes) $(filter $(LIBC_LOADER)-%,$(TESTS)) \
	$(LLVM_PROGRAMS:%=$(LLVM_T)/%.hsaco) $(LLVM_PROGRAMS:%=$(LLVM_T)/%.ptx)
LLVM_CHECKS := selftests/libc/llvm/amdgcn.sh selftests/libc/llvm/nvptx.sh

LLVM_amdgcn := --target=amdgcn-amd-amdhsa -mcpu=gfx942
LLVM_nvptx := --target=nvptx64-nvidia-cuda -march=sm_90 -Xclang -target-feature -Xclang +ptx78

$(LLVM_T)/libc-%.bc: selftests/libc/llvm/build selftests/libc/llvm/stdio.h
	$(call say,GPU)
	$(Q)$< $@ $(LLVM_$*)

# $(call with_llvm_libc,TARGET): prints the program's bitcode, linked as LTO would link it
with_llvm_libc = clang-19 $(LLVM_$(1)) -ffreestanding -nogpulib -O2 -Wall -Wextra -Iuapi -Ilib/include \
		-Iselftests/libc/llvm -emit-llvm -c -o - $< | \
	llvm-link-19 - $(filter %.bc,$^) | \
	opt-19 -passes=internalize -internalize-public-api-list=start,__llvm_libc_rpc_client | \
	clang-19 $(LLVM_$(1)) -nogpulib -O2 -x ir -

$(LLVM_T)/%.hsaco: selftests/libc/%.c $(LLVM_T)/libc-amdgcn.bc $(LIBC_HEADERS)
	$(call say,GPU)
	$(Q)$(call with_llvm_libc,amdgcn) -c -o $@.o
	$(Q)ld.lld-19 -shared --no-undefined -o $@ $@.o

$(LLVM_T)/%.ptx: selftests/libc/%.c $(LLVM_T)/libc-nvptx.bc $(LIBC_HEADERS)
	$(call say,PTX)
	$(Q)$(call with_llvm_libc,nvptx) -S -o $@

.PHONY: llvm-tests check-llvm
llvm-tests: all $(LLVM_TESTS)

check-llvm:
	$(need) test
	+$(Q)$(submake) llvm-tests
	$(Q)status=0; for check in $(LLVM_CHECKS); do \
		echo "==> $$check"; GPF_BUILD=$(O) OPENMP_BUILDS=llvm $$check || status=1; \
	done; exit $$status
