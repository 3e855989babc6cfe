# SPDX-License-Identifier: MIT
CUBIN_TESTS := $(O)/selftests/cubin
CUBIN_OBJS := $(call objects,lib/cuda/image/*.c)

CUBIN_USERS := $(CUBIN_TESTS)/tool $(addprefix $(O)/selftests/fuzz/,cuda_image_fuzz cuda_writer_fuzz)
$(CUBIN_USERS): $(CUBIN_OBJS)
$(CUBIN_USERS): private LDLIBS += $(CUDA_LIBS)

$(CUBIN_TESTS)/names_test: $(LIB_OBJS)
$(CUBIN_TESTS)/names_test: private LDLIBS += $(LIB_LIBS)

$(call objects,selftests/cubin/driver/*.c): private GPF_CFLAGS += -finstrument-functions
$(CUBIN_TESTS)/libcuda.so.1: $(call objects,selftests/cubin/driver/*.c \
		$(addprefix lib/cuda/image/,cubin.c fatbin.c unpack.c)) $(BASE)
$(CUBIN_TESTS)/libnvidia-ptxjitcompiler.so.1: $(O)/obj/selftests/cubin/compiler.o
$(CUBIN_TESTS)/libcuda.so.1 $(CUBIN_TESTS)/libnvidia-ptxjitcompiler.so.1:
	$(call say,LD)
	$(Q)$(link) -shared -Wl,-soname,$(@F),-Bsymbolic,--exclude-libs,ALL $(CUDA_LIBS)

$(CUBIN_TESTS)/client $(CUBIN_TESTS)/client-linked: $(O)/obj/selftests/cubin/client.o \
		$(CUBIN_TESTS)/libcuda.so.1
	$(call say,LD)
	$(Q)$(link) $(CUBIN_TESTS)/libcuda.so.1 $(LDLIBS)
$(CUBIN_TESTS)/client-linked: $(LIB)
$(CUBIN_TESTS)/client-linked: private LDLIBS += -Wl,--no-as-needed $(call link_lib,../../lib)

TESTS += $(addprefix $(CUBIN_TESTS)/,tool libnvidia-ptxjitcompiler.so.1 client client-linked)

TESTS += $(CUBIN_TESTS)/backend
$(CUBIN_TESTS)/backend: $(DEVICE_STEPS) $(CPU_QUEUE) $(CUBIN_TESTS)/libcuda.so.1 $(LIB)
$(CUBIN_TESTS)/backend: private LDLIBS += $(CUBIN_TESTS)/libcuda.so.1
TSAN_TESTS += device/cubin
