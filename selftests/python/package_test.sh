#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python package with PyOpenCL, pytest, pandas and ipykernel from PyPI, and with no wrapper.
# shellcheck source=selftests/opencl/lib.sh
tools=$("$(dirname "$0")/../../scripts/python-tools") || exit
. "$(dirname "$0")/../opencl/lib.sh"
. "$(dirname "$0")/lib.sh"

setup() {
	export HOME=$PWD
}

cases() {
	"$tools" -m pytest -q -p no:cacheprovider "$GPF_SRC/selftests/python/$1_cases.py"
}

HELLO='device.run(r"""printf("hello\n");""")'

test_capture_and_load_under_pytest() {
	cases capture
}

test_a_notebook() {
	cases notebook
}

# The wheel of PyOpenCL brings a loader of its own, and Debian's uses the system's.
test_enable_works_before_and_after_the_import() {
	local python

	for python in "$tools" /usr/bin/python3; do
		rm -f out
		GPUPRINTF_OUTPUT=file:out "$python" -c "import gpuprintf; gpuprintf.enable(); import device; $HELLO"
		GPUPRINTF_OUTPUT=file:out "$python" -c "import device, gpuprintf; gpuprintf.enable(); $HELLO"
		assert_eq $'hello\nhello' "$(<out)"
	done
}

test_an_import_alone_captures_nothing() {
	assert_eq hello "$(GPUPRINTF_OUTPUT=file:out "$tools" -c "import device, gpuprintf; $HELLO" 2>&1)"
	assert_fails test -e out
}

test_enable_says_when_it_is_too_late_but_never_is_under_run() {
	local script="import device, gpuprintf; device.queue()
with gpuprintf.capture() as lines: $HELLO
print(len(lines))"

	assert_fails "$tools" -c "$script" 2>err
	assert_contains "$(<err)" "TooLateError: gpuprintf.enable() came too late: this process has already used OpenCL"
	assert_eq 1 "$(gpuprintf run -- "$tools" -c "$script" 2>&1)"
}

test_files_get_captured_lines_and_load_gives_the_same() {
	GPUPRINTF_OUTPUT=json:run.json "$tools" - <<-'END'
		import device, gpuprintf, json

		with gpuprintf.capture() as lines:
		    device.run(r'printf("%lu %f %f\n", ~0ul - i, i / 3., -INFINITY);', 1000, 10)
		assert len(lines) == 1000 and gpuprintf.load("run.json") == lines.columns()
		# Any strict reader of JSON has the same.
		with open("run.json") as file:
		    rows = [json.loads(row, parse_constant=lambda _: 1 / 0)["args"] for row in file]
		assert sorted(rows, reverse=True) == [[2**64 - 1 - i, i / 3, "-Infinity"] for i in range(1000)]
	END
}

test_load_reads_the_json_of_0_1_0() {
	xz -dc "$GPF_SRC/selftests/cli/0.1.0/json.xz" >old.json
	"$tools" -W ignore -c 'import gpuprintf; print(*gpuprintf.load("old.json")["message"], sep="\n")' |
		diff <(jq -r 'select(.loss | not) | .message' old.json) -
}

test_dropped_calls_are_reported() {
	GPUPRINTF_FULL=drop GPUPRINTF_RING_SIZE=64K "$tools" - <<-'END'
		import device, gpuprintf, re, warnings

		with warnings.catch_warnings(record=True) as notices, gpuprintf.capture() as lines:
		    warnings.simplefilter("always")
		    device.run(r'printf("%d %3000d\n", i, i);', 50000, 100)
		dropped = [re.match(r"(\d+) calls? dropped", str(notice.message)) for notice in notices]
		assert len(lines) + sum(int(match[1]) for match in dropped if match) == 50000
	END
}

test_a_block_says_when_it_gives_up_on_a_stalled_output() {
	mkfifo unread
	exec 3<>unread
	GPUPRINTF_FULL=drop GPUPRINTF_OUTPUT=file:unread "$tools" - 2>err 3>&- <<-'END'
		import device, gpuprintf

		with gpuprintf.capture():
		    device.run(r'printf("%3000d\n", i);', 10000, 100)
	END
	assert_contains "$(<err)" "MissingLinesWarning: an output is stalled"
}

# As when a cell runs again. Both contexts have then seen as many launches.
test_a_block_waits_for_a_context_that_took_the_place_of_another() {
	# Undisguised, PoCL's contexts share one ring.
	DISGUISE=mapped OPENCL_LAYERS=$GPF_BUILD/selftests/opencl/disguise.so "$tools" - 2>err <<-'END'
		import device, gc, gpuprintf

		with gpuprintf.capture():
		    device.run(r'printf("first\n");')
		with gpuprintf.capture():
		    device.build.cache_clear()
		    device.queue.cache_clear()
		    gc.collect()
		    release = device.waiting()
		release()
	END
	assert_contains "$(<err)" "a kernel was still running"
}

test_workers_of_multiprocessing_have_blocks_of_their_own() {
	cat >pool.py <<-'END'
		import device, gpuprintf, multiprocessing, sys

		def work(n):
		    with gpuprintf.capture() as lines:
		        device.run(rf'printf("%d\n", {n});')
		    return lines

		if __name__ == "__main__":
		    with gpuprintf.capture() as own, multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
		        print(len(own), *(line.args for lines in pool.map(work, [1, 2]) for line in lines))
	END
	assert_eq "0 (1,) (2,)" "$("$tools" pool.py fork 2>&1)"
	assert_eq "0 (1,) (2,)" "$("$tools" pool.py spawn 2>&1)"
}

test_a_child_is_captured_and_has_no_part_in_a_block() {
	assert_eq $'hello\n0' "$(GPUPRINTF_OUTPUT=stdout,file:%p.txt "$tools" -c "import device, gpuprintf, os
with gpuprintf.capture() as lines:
    if not os.fork():
        $HELLO
        os._exit(0)
    os.wait()
print(len(lines))" 2>&1)"
	assert_eq hello "$(cat ./*.txt)"
}

test_opting_out_turns_enable_off_and_capture_says_so() {
	export GPUPRINTF_CAPTURE=0 GPUPRINTF_OUTPUT=file:out
	assert_eq hello "$("$tools" -c "import device, gpuprintf; gpuprintf.enable(); $HELLO" 2>&1)"
	assert_fails "$tools" -c 'import gpuprintf; gpuprintf.capture().__enter__()' 2>err
	assert_contains "$(<err)" "GPUPRINTF_CAPTURE turns it off"
}

test_capture_refuses_when_only_the_journal_is_named() {
	GPUPRINTF_OUTPUT=journal assert_fails "$tools" -c 'import gpuprintf; gpuprintf.capture().__enter__()' 2>err
	assert_contains "$(<err)" "GPUPRINTF_OUTPUT names only the journal"
}

test_a_users_script_passes_mypy() {
	cat >script.py <<-'END'
		import gpuprintf, math

		with gpuprintf.capture() as lines:
		    threads = [line.thread for line in lines[1:] if line.args and math.isnan(line.args[-1])]
		number: int = lines[0].message
	END
	assert_fails mypy --strict script.py >out
	assert_eq 'script.py:5' "$(grep -o '^script.py:[0-9]*' out)"
}

test_the_package_runs_the_command_with_the_usual_signals() {
	local ignored=(grep SigIgn /proc/self/status)

	assert_eq "$(env --default-signal=PIPE,XFSZ "${ignored[@]}")" \
		"$("$tools" -m gpuprintf run --exec -- "${ignored[@]}")"
}

test_an_extension_needs_only_get_include() {
	printf '%s\n' '#include <gpuprintf.h>' 'void say(void) { gpuprintf("host %d\n", 1); }' >say.c
	cc -shared -fPIC -I"$("$tools" -c 'import gpuprintf; print(gpuprintf.get_include())')" say.c -o say.so
	assert_eq "host 1" "$("$tools" -c 'import ctypes, gpuprintf; ctypes.CDLL("./say.so").say()' 2>&1)"
}

tap_main
