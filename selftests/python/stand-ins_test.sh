#!/bin/bash
# SPDX-License-Identifier: MIT
# enable() and capture() with no GPU: over the stand-in CUDA driver, and a look-alike of HIP's runtime.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/../cubin/lib.sh"

setup() {
	export HOME=$PWD
}

# cuda STEP...: as a Python program that calls the driver through ctypes.
cuda() {
	cubin prints
	stand_in /usr/bin/python3 - "$@" <<-'END' | grep -v '^event\|^ring\|^compile'
		import ctypes, gpuprintf, sys

		context, module, function = (ctypes.c_void_p() for _ in range(3))
		path = b"prints"
		for step in sys.argv[1:]:
		    if step == "open":
		        cu = ctypes.CDLL("libcuda.so.1")
		    elif step == "context":
		        cu.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
		        cu.cuCtxSetCurrent(context)
		    elif step == "launch":
		        cu.driver_expect(path)
		        cu.cuModuleLoad(ctypes.byref(module), path)
		        cu.cuModuleGetFunction(ctypes.byref(function), module, b"_Z5printi")
		        cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, None, None)
		    else:
		        try:
		            gpuprintf.enable()
		        except gpuprintf.TooLateError as error:
		            print(error, flush=True)
	END
}

test_cuda_is_captured_whether_the_driver_loads_before_or_after() {
	assert_lacks "$(cuda open context launch)" "print(int)"
	assert_contains "$(cuda enable open context launch)" "run on 0: print(int)"
	assert_contains "$(cuda open enable context launch)" "run on 0: print(int)"
}

test_a_cuda_context_makes_it_too_late_every_time() {
	assert_eq 2 "$(cuda open context enable enable | grep -c 'too late: this process has already used CUDA')"
}

test_children_get_the_variables_of_run_even_with_no_home() {
	local enable='import gpuprintf, os; gpuprintf.enable(); os.execv("/usr/bin/env", ["env"])'
	# Root's links would go in these folders.
	local hide='mount -t tmpfs -o ro none /var/cache && mount -t tmpfs -o ro none /run && exec "$@"'
	local homeless=(stand_in unshare -rm sh -c "$hide" -
		env -u XDG_CACHE_HOME HOME=/nonexistent XDG_RUNTIME_DIR="$PWD" LC_ALL=C.UTF-8 $'ODD=a\nb=\xff')

	"${homeless[@]}" gpuprintf run --exec -- /usr/bin/env | sort >expected
	grep -aq '^LD_LIBRARY_PATH=.*gpuprintf-cuda' expected
	"${homeless[@]}" /usr/bin/python3 -c "$enable" | sort | diff -a expected -
}

test_text_that_a_runtime_formats_is_captured() {
	assert_eq $'line 0 of a kernel\nline 3 of a kernel' "$(/usr/bin/python3 - "$GPF_BUILD/selftests/takeover/libamdhip64.so" <<-'END'
		import ctypes, gpuprintf, sys

		gpuprintf.enable()
		runtime = ctypes.CDLL(sys.argv[1])
		runtime.print_line(0)
		with gpuprintf.capture() as lines:
		    runtime.print_line(1)
		    runtime.print_line(2)
		runtime.print_line(3)
		found = [(line.message, line.api, line.args, line.thread) for line in lines]
		assert found == [(f"line {n} of a kernel", "hip", None, None) for n in (1, 2)], found
	END
	)"
}

tap_main
