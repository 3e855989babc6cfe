# SPDX-License-Identifier: GPL-2.0 OR MIT
# make -C /lib/modules/$(uname -r)/build M=$PWD modules

obj-m := gpuprintf.o
gpuprintf-y := $(addprefix kmod/,main.o ring.o quota.o identity.o doorbell.o mmap.o producer.o \
	reader.o queue.o dmabuf.o driver.o lane.o text.o format.o echo.o claim.o feed.o dump.o proc.o)

ccflags-y := -I$(src)/uapi -I$(src)/kmod/include -I$(src)/kmod -I$(obj)/kmod

# Distributions backport, so ask the compiler, not the version number.
probes := EVENTFD_SIGNAL_WITHOUT_COUNT HRTIMER_SETUP MMAP_PREPARE SG_SEGMENT VM_FLAGS_SET

quiet_cmd_probe = PROBE   $@
      cmd_probe = mkdir -p $(@D); { echo "/* $(KERNELRELEASE) */"; for probe in $(probes); do \
	if $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
		-DKBUILD_MODNAME='"probe"' -DPROBE_$$probe -fsyntax-only $< 2>/dev/null; \
	then echo "$(pound)define HAVE_$$probe"; fi; done; } > $@

$(obj)/kmod/probed.h: $(src)/kmod/probe.c FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(gpuprintf-y)): $(obj)/kmod/probed.h
targets += kmod/probed.h
