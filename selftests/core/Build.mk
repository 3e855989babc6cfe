# SPDX-License-Identifier: MIT
TESTS += $(O)/selftests/core/printer
BENCHES += $(O)/selftests/core/calls $(O)/selftests/core/speed $(O)/selftests/core/printer
TSAN_TESTS += core/order core/stall core/streams

$(addprefix $(O)/selftests/core/,calls printer speed text_test): $(LIB)
$(O)/selftests/core/printer: private LDLIBS += -lm
$(O)/selftests/core/parse_test: $(O)/obj/lib/core/filter.o
$(O)/selftests/core/verdict_test $(O)/selftests/fuzz/filter_fuzz: $(call objects,lib/core/filter.c lib/core/judge.c)

$(O)/obj/selftests/core/text_test.o: $(O)/obj/selftests/core/cases.inc
$(O)/obj/selftests/core/text_test.o: GPF_CPPFLAGS += -I$(O)/obj/selftests/core
$(O)/obj/selftests/core/cases.inc: selftests/core/cases.jq selftests/format/printf-cases.jsonl
	$(call say,GEN)
	$(Q)jq -rf $^ >$@
