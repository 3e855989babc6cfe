# SPDX-License-Identifier: MIT
CUBIN_OBJS := $(call objects,lib/cuda/image/*.c)

CUBIN_USERS := $(addprefix $(O)/selftests/fuzz/,cuda_image_fuzz cuda_writer_fuzz)
$(CUBIN_USERS): $(CUBIN_OBJS)
$(CUBIN_USERS): private LDLIBS += $(CUDA_LIBS)
