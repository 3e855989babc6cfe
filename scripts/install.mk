# SPDX-License-Identifier: MIT

.PHONY: install uninstall deb rpm wheel check-deb check-rpm check-wheel check-distros demo

# Whether to install the units, udev rule and settings. systemd looks under these prefixes only.
SYSTEM ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),yes,no)

install: all
	$(Q)O='$(O)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' VERSION=$(VERSION) SYSTEM=$(SYSTEM) \
		MODULE=$(MODULE) scripts/install

uninstall:
	$(Q)PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/uninstall

deb rpm:
	$(need) $@
	$(Q)scripts/$@ $(O) $(VERSION)

# It needs none of the "build" packages: wheel/sysroot takes their place.
wheel:
	$(Q)scripts/install-packages $@
	$(Q)scripts/$@ $(O) $(VERSION)

# Not part of "make check": DKMS compiles the module inside the guest, which takes minutes.
check-deb check-rpm: check-%: %
	$(need) demo guest test
	+$(Q)$(submake) tests
	$(Q)GPF_BUILD=$(O) selftests/run $*

# Nor is this, which builds everything twice more.
check-wheel: wheel
	$(need) demo guest test
	+$(Q)$(submake) tests
	$(Q)GPF_BUILD=$(O) selftests/run wheel

check-distros:
	$(need) demo guest test distros
	$(Q)O=$(O) scripts/distros/check $(T)

demo:
	$(need) demo
	+$(Q)GPF_BUILD=$(O) scripts/demo
