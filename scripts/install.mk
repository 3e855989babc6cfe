# SPDX-License-Identifier: MIT

.PHONY: install deb check-deb demo

# Whether to install the units, udev rule and settings. systemd looks under these prefixes only.
SYSTEM ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),yes,no)

install: all
	$(Q)O='$(O)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' VERSION=$(VERSION) SYSTEM=$(SYSTEM) \
		scripts/install

deb:
	$(need) deb
	$(Q)scripts/deb $(O)/deb $(VERSION)

# Not part of "make check": DKMS compiles the module inside the guest, which takes minutes.
check-deb: deb
	$(need) demo guest test
	+$(Q)$(submake) tests
	$(Q)GPF_BUILD=$(O) selftests/run deb

demo:
	$(need) demo
	+$(Q)GPF_BUILD=$(O) scripts/demo
