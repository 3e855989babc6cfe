# SPDX-License-Identifier: MIT
$(O)/selftests/jsonl/jsonl_test: $(JSONL_OBJS)
$(O)/selftests/fuzz/jsonl_fuzz: $(JSONL_OBJS)
