#!/bin/bash
# SPDX-License-Identifier: MIT
# The drgn script, on the guest's memory after a real panic. GPF_CRASH_KERNEL picks another kernel.
# timeout: 900
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../cli/lib.sh"

no_sanitizer "the guest runs the plain build"
command -v qemu-system-x86_64 >/dev/null || skip "needs QEMU"
SCRIPT=$GPF_BUILD/lib/gpuprintf/crash-logs.py
DRGN=$("$GPF_SRC/scripts/drgn")
CRASH=$TMPDIR/crash

# One log has lapped its lanes with lines of several slots, and another has outlived its driver.
"$GPF_SRC/scripts/guest/crash" "${GPF_CRASH_KERNEL:-6.12}" "$CRASH" '
	modprobe -a gpuprintf_test gpuprintf_edu
	cd /sys/bus/pci/drivers/gpuprintf_edu/0000:*
	echo 10 >factorial
	for i in {1..150}; do printf "%0$((i * 7))d\n" $i >say; done
	echo 5 >factorial
	for command in "create 64" "lines 3 2" "lines 6 5000" macros; do
		echo "$command" >/sys/kernel/debug/gpuprintf_test/do
	done
	gpuprintf log --drivers --json >/out/live.json
	rmmod gpuprintf_test
	cmp /usr/lib/gpuprintf/crash-logs.py /src/daemon/drgn/crash-logs.py' >&2

# It is given no debug information, and may fetch none.
logs() {
	"$DRGN" --no-default-symbols -c "${vmcore:-$CRASH/vmcore}" "$SCRIPT" "$@"
}

test_lines_are_those_of_the_live_logs_before_the_panic() {
	logs --json | diff "$CRASH/live.json" -
	assert_eq "5! = 120" "$(logs --bare --command edu --tail 1)"
	assert_eq "level 3 has line 1,level 3 has line 2,emerg,alert,crit,err" "$(logs --bare --level error | paste -sd,)"
	assert_match "$(logs)" 'test0 0000:[0-9:.]*: 4[0-9]{3} calls overwritten'
}

test_dumps_can_be_kept() {
	logs --save kept >names
	assert_match "$(paste -sd, names)" '^kept/[^,]*\.dump,kept/[^,]*\.dump$'
	assert_eq "600,600" "$(stat -c %a kept/{edu,test0}-0000:*.dump | paste -sd,)"
	gpuprintf log --json kept/* | diff "$CRASH/live.json" -
	exits 1 logs --save kept 2>err
	assert_contains "$(<err)" "File exists"
	exits 2 logs --level loud
}

# change TEXT OFFSET BYTES: in a copy of the memory, writes BYTES that far after each TEXT.
change() {
	vmcore=$PWD/vmcore
	install -m600 "$CRASH/vmcore" vmcore
	/usr/bin/python3 - "$@" <<-'EOF'
		import mmap, re, sys

		text, new = (word.encode().decode("unicode_escape").encode("latin1") for word in sys.argv[1::2])
		with open("vmcore", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
		    for at in [found.start() + int(sys.argv[2]) for found in re.finditer(re.escape(text), memory)]:
		        memory[at : at + len(new)] = new
	EOF
}

test_log_that_cannot_be_read_is_named_and_hides_no_other() {
	local vmcore header='test0\0\0\0\0\0\0\0\0\0\0\0pci'

	# The version is 72 bytes before the name, and the size of the last lane 272 after it.
	change "$header" -72 '\2'
	exits 1 logs --bare --tail 1 >out 2>err
	assert_eq "5! = 120" "$(<out)"
	assert_contains "$(<err)" "a log has layout 2, and this script reads only 1"
	change "$header" 272 '\3'
	exits 1 logs --bare --command test0 >out 2>err
	assert_eq "level 3 has line 1,level 3 has line 2,emerg,alert,crit,err,warn" "$(paste -sd, out)"
	assert_contains "$(<err)" "its memory is damaged"
}

tap_main
