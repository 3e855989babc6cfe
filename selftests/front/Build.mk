# SPDX-License-Identifier: MIT
FRONT_TESTS := $(O)/selftests/front
FRONT_TEST_OBJS := $(O)/obj/selftests/front

$(FRONT_TESTS)/driver.so: $(FRONT_TEST_OBJS)/driver.o
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,libcuda.so.1,-Bsymbolic

$(FRONT_TESTS)/library.so: $(FRONT_TEST_OBJS)/library.o
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(SONAME)

$(FRONT_TESTS)/profiler.so: $(FRONT_TEST_OBJS)/profiler.o
	$(call say,LD)
	$(Q)$(link) -shared

# A libgpuprintf from before the front.
$(FRONT_TESTS)/older.so:
	$(call say,LD)
	$(Q)$(CC) -shared -Wl,-soname,$(SONAME) -o $@ -x c /dev/null

$(FRONT_TESTS)/linked.so $(FRONT_TESTS)/linked $(FRONT_TESTS)/linked-runpath: \
		$(FRONT_TEST_OBJS)/linked.o $(FRONT_TESTS)/driver.so
	$(call say,LD)
	$(Q)$(link) $(FRONT_TESTS)/driver.so $(LDLIBS)
$(FRONT_TESTS)/linked.so: private LDLIBS += -shared

# The second has a DT_RUNPATH, and nothing to do with CUDA.
$(FRONT_TESTS)/client-runpath: $(FRONT_TEST_OBJS)/client.o
$(FRONT_TESTS)/parent-runpath: $(FRONT_TEST_OBJS)/parent.o
$(FRONT_TESTS)/client-runpath $(FRONT_TESTS)/parent-runpath:
	$(call say,LD)
	$(Q)$(link) $(LDLIBS)
$(FRONT_TESTS)/%-runpath: private LDLIBS += -Wl,--enable-new-dtags,-rpath,'/none:$$ORIGIN/own'

TESTS += $(addprefix $(FRONT_TESTS)/,driver.so library.so older.so linked.so linked client \
	linked-runpath client-runpath parent-runpath bystander profiler.so)
