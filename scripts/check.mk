# SPDX-License-Identifier: MIT
# These targets install packages first and then build in a second make, since reading the
# Build.mk files already asks pkg-config and the compilers what is there.
#
# T names tests or areas as selftests/run takes them, or benchmarks, or fuzzers. F names files.

.PHONY: deps check check-asan check-tsan fuzz fuzz-long bench lint buildable
.PHONY: build-asan build-tsan build-fuzz

submake = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
need = $(Q)scripts/install-packages build

deps:
	$(need)

check:
	$(need) demo guest test
	+$(Q)$(submake) tests
	$(Q)GPF_BUILD=$(O) selftests/run -x deb -x rpm -x wheel $(T)

build-asan: SANITIZER := address,undefined
build-tsan: SANITIZER := thread
build-asan build-tsan: build-%:
	$(need) demo test
	+$(Q)$(submake) tests O=$(O)/$* NVCC= \
		CFLAGS='-O1 -g -fsanitize=$(SANITIZER) -fno-sanitize-recover=all -Wno-tsan'

# An area's Build.mk adds its threaded tests to TSAN_TESTS, as AREA/NAME.
check-asan: SELECTION = -x deb -x rpm -x wheel -x guest -x harness -x install
check-tsan: SELECTION = $(TSAN_TESTS)
check-asan check-tsan: check-%: build-%
	$(Q)GPF_BUILD=$(O)/$* GPF_SANITIZER=$* selftests/run $(or $(T),$(SELECTION))

build-fuzz:
	$(need) test sanitize
	+$(Q)$(submake) fuzzers O=$(O)/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

fuzz: FUZZ_ARGS := -seed=1 -max_total_time=10
fuzz-long: FUZZ_ARGS := -max_total_time=600
fuzz fuzz-long: build-fuzz
	$(Q)printf '%s\n' $(or $(T),$(FUZZERS:$(O)/selftests/fuzz/%_fuzz=%)) | \
		GPF_BUILD=$(O)/fuzz xargs -rP$(shell nproc) -I{} selftests/lib/run-fuzzer {} $(FUZZ_ARGS)

bench:
	$(need) demo test
	+$(Q)$(submake) all $(BENCHES)
	$(Q)status=0; for bench in $(if $(T),$(T:%=selftests/bench/%_bench.sh), \
			$(wildcard selftests/bench/*_bench.sh)); do \
		echo "==> $$bench"; GPF_BUILD=$(O) bash $$bench || status=1; \
	done; exit $$status

lint:
	$(need) demo guest test lint
	$(Q)O=$(O) scripts/lint $(F)

# Everything that is ever compiled; lint reads the commands.
buildable:
	+$(Q)$(MAKE) tests fuzzers $(BENCHES)
