# SPDX-License-Identifier: MIT
# These targets install packages first and then build in a second make, since reading the
# Build.mk files already asks pkg-config and the compilers what is there.

.PHONY: deps check bench

submake = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

deps:
	$(Q)scripts/install-packages build

# T names tests or areas, as selftests/run takes them.
check:
	$(Q)scripts/install-packages build demo guest test
	+$(Q)$(submake) tests
	$(Q)GPF_BUILD=$(O) selftests/run $(T)

bench:
	$(Q)scripts/install-packages build demo test
	+$(Q)$(submake) all $(BENCHES)
	$(Q)status=0; for bench in $(wildcard selftests/bench/$(or $(T),*)_bench.sh); do \
		echo "==> $$bench"; GPF_BUILD=$(O) bash $$bench || status=1; \
	done; exit $$status
