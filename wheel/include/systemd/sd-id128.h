/* SPDX-License-Identifier: MIT */
#include <systemd/sd-journal.h>
