#!/bin/bash
# SPDX-License-Identifier: MIT
# A driver's call beside printk() and trace_printk(), in one guest. The guest is emulated, so only
# the ratios mean anything. With the argument "count", its clock counts instructions instead.
if [[ ! ${GPF_GUEST:-} ]]; then
	. "$(dirname "$0")/../lib/env.sh"
	"$GPF_SRC/scripts/install-packages" guest || exit
	[[ ${1:-} != count ]] || qemu=(-q '-icount shift=0,sleep=off -smp 1')
	exec "$GPF_SRC/scripts/guest/run" "${qemu[@]}" bash selftests/bench/driver_bench.sh
fi
. "$(dirname "$0")/../lib/guest.sh"
set -eu -o pipefail

measure() {
	echo "ns per call, $1 (aims: 5 times printk, and as fast as trace_printk)"
	awk 'BEGIN { print "  line      gpuprintf  off  printk  times  trace_printk  times" }
	{ ns[$2] = $3 }
	$2 == "trace_printk" {
		printf "  %-9s %9d %4d %7d %6.1f %13d %6.2f\n", $1, ns["gpuprintf"], ns["off"],
			ns["printk"], ns["printk"] / ns["gpuprintf"], $3, $3 / ns["gpuprintf"]
	}' /sys/kernel/debug/gpuprintf_bench
}

guest_reset
modprobe gpuprintf_bench
echo "Linux $(uname -r), emulated, with the clock $(</sys/devices/system/clocksource/clocksource0/current_clocksource)"
# Nobody reads the trace either, and journald would slow printk() down.
pkill -STOP -x systemd-journal
measure "with no reader"
pkill -CONT -x systemd-journal
start_daemon
measure "while journald and gpuprintfd read"
