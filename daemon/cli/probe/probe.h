/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf-probe host|cuda|opencl|hip|intel|vulkan: the program that "gpuprintf doctor"
 * tries things with, so that a driver that crashes or hangs takes only this with it.
 *
 * For each device it writes GPF_PROBE_DEVICE and its name, and has it print
 * GPF_PROBE_LINE. Whatever else it writes is a complaint. It ends when its stdin does.
 */
#ifndef GPF_CLI_PROBE_PROBE_H
#define GPF_CLI_PROBE_PROBE_H

#define GPF_PROBE_PROGRAM "gpuprintf-probe"
#define GPF_PROBE_DEVICE "device: "
#define GPF_PROBE_LINE "a test line from gpuprintf doctor"
/* In place of that line, for a device on which no kernel is tried. */
#define GPF_PROBE_USABLE "usable"
/* The runtime's own printf would be captured: see lib/takeover/. */
#define GPF_PROBE_TAKEN_OVER "taken over"
/* Its last line, unless it failed or found no device. */
#define GPF_PROBE_DONE "done"
/* Its exit status if the runtime is not installed, or has no device. */
#define GPF_PROBE_ABSENT 77

/* Found by name: the host, and those in run/backends.c. */
void gpf_probe_host(void);
void gpf_probe_cuda(void);
void gpf_probe_opencl(void);
void gpf_probe_hip(void);
void gpf_probe_intel(void);
void gpf_probe_vulkan(void);

/* Exits with GPF_PROBE_ABSENT if there is no such library. */
void gpf_load_runtime(const char *library);
/* Of the library that was loaded. Exits if there is none. */
void *gpf_runtime_symbol(const char *name);

#endif
