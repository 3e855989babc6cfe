# SPDX-License-Identifier: MIT

.PHONY: install

# Whether to install the units, udev rule and settings. systemd looks under these prefixes only.
SYSTEM ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),yes,no)

install: all
	$(Q)O='$(O)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' VERSION=$(VERSION) SYSTEM=$(SYSTEM) \
		scripts/install
