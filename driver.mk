# SPDX-License-Identifier: GPL-2.0 OR MIT
# A driver's Kbuild includes this for gpuprintf's headers and symbols. See docs/driver-builds.md.

gpuprintf_folder := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

# These come before ccflags-y, so the header here wins over a copy that the driver carries.
subdir-ccflags-y += -I$(gpuprintf_folder)/uapi -I$(gpuprintf_folder)/kmod/include
# Without "override", another module's symbols on make's command line would push these out.
override KBUILD_EXTRA_SYMBOLS += $(gpuprintf_folder)/Module.symvers
