# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the tests of the deb and rpm packages, in the guest.

DKMS_OVERRIDE=/etc/dkms/gpuprintf.conf

# Compiling the module takes minutes here, so until compile_again DKMS copies the installed build.
# install/dkms has upgrades that compile it.
reuse_the_build() {
	mkdir /var/tmp/built
	cp "$(modinfo -n gpuprintf)" "/lib/modules/$(uname -r)/gpuprintf/Module.symvers" /var/tmp/built
	echo 'MAKE[0]="cp /var/tmp/built/* ."' >$DKMS_OVERRIDE
}

compile_again() {
	rm -r $DKMS_OVERRIDE /var/tmp/built
}
