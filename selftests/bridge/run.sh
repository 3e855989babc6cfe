#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: run.sh [gpu | cpu]
# Run in the folder that "pack" made. Fails unless every line reaches the guest's journal once.
# RAM names the file for the guest's memory: CUDA can pin only one that is itself in memory.
set -euo pipefail

writer=${1:-gpu} blocks=64 threads=256 limit=${LIMIT:-120}
work=$(mktemp -d)
ram=${RAM:-/dev/shm/gpuprintf-bridge.$$}
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work" "/dev/shm/gpuprintf-bridge.$$"' EXIT

fail() {
	grep -v '^page ' "$work/console" | tail -n 40
	echo "FAIL: $*"
	exit 1
}

tar -xf "$(dirname "$0")/bridge.tar.xz" -C "$work"
cd "$work"
: >console
QEMU_MODULE_DIR=qemu timeout "$limit" qemu/ld-linux-x86-64.so.2 --library-path qemu \
	qemu/qemu-system-x86_64 -L qemu -accel tcg -cpu qemu64 -smp 2 -m 384M -M q35,memory-backend=ram \
	-object "memory-backend-file,id=ram,size=384M,mem-path=$ram,share=on" \
	-nodefaults -display none -no-reboot -serial file:console \
	-kernel vmlinuz -initrd initrd -append "console=ttyS0 quiet panic=-1 oops=panic \
mitigations=off cryptomgr.notests no_timer_check writer=$writer lines=$((blocks * threads))" &
guest=$!

until grep -q '^lent' console; do
	kill -0 "$guest" 2>/dev/null || fail "the guest made no ring"
	sleep 0.1
done
echo "the guest lent its ring after $SECONDS s"
mapfile -t pages < <(sed -n 's/^page \([0-9]*\).*/\1/p' console)
timeout "$limit" ./writer "$writer" "$ram" "${pages[@]}" || fail "the writer ended with status $?"
wait "$guest" || fail "the journal did not get every line in $limit s"

for ((i = 0; i < blocks * threads; i++)); do
	echo "thread $((i % threads)) of block $((i / threads)) on the $writer"
done | LC_ALL=C sort >expected
grep -qF "digest $(sha256sum <expected)" console || fail "the journal's lines are not those printed"
# Out of tree and unsigned, but no warning.
grep -q '^tainted 12288' console || fail "the kernel complained"
grep -Ev '^(page |lent)' console
echo "PASS: $(wc -l <expected) lines from the $writer, each once in the guest's journal"
