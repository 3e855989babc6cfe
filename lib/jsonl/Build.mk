# SPDX-License-Identifier: MIT
# The reader of JSON lines, for the command and the Python package. It also needs $(BASE).
JSONL_OBJS := $(call objects,lib/jsonl/*.c)

$(O)/bin/gpuprintf: $(JSONL_OBJS)
