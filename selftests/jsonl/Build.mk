# SPDX-License-Identifier: MIT
$(O)/selftests/jsonl/jsonl_test: $(JSONL_OBJS)
