# SPDX-License-Identifier: MIT
MODELS := $(patsubst %.pml,$(O)/%,$(wildcard selftests/model/*.pml))
TESTS += $(MODELS)

# Spin writes its verifier's source to the current folder.
$(MODELS): $(O)/%: %.pml
	$(call say,SPIN)
	$(Q)mkdir -p $(O)/obj/$* && cd $(O)/obj/$* && spin -a $(abspath $<) >/dev/null
	$(Q)$(CC) -O1 -w -DSAFETY -DNOFAIR -o $@ $(O)/obj/$*/pan.c
