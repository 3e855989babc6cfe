#!/bin/bash
# SPDX-License-Identifier: MIT
# PyOpenCL keeps a cache of binaries, which captured and uncaptured runs must not share.
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

test_pyopencl_is_captured_every_time_and_only_then() {
	local python=(/usr/bin/python3 script.py) how

	no_sanitizer "Python has none"
	cat >script.py <<-'END'
		import pyopencl as cl
		import pyopencl.characterize

		# Newer versions would leave the caching to PoCL.
		cl.characterize.has_src_build_cache = lambda device: False
		platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
		queue = cl.CommandQueue(cl.Context(platform.get_devices()))
		source = 'kernel void k(void) { printf("from the kernel\\n"); }'
		program = cl.Program(queue.context, source).build()
		print(program._build_duration_info[1] and "cached" or "built", flush=True)
		program.k(queue, (1,), None).wait()
	END
	assert_eq $'built\nfrom the kernel' "$("${python[@]}")"
	for how in built cached; do
		assert_eq "$how" "$(gpuprintf run --output "file:$how" -- "${python[@]}" 2>&1)"
		assert_eq "from the kernel" "$(<"$how")"
	done
	assert_eq $'cached\nfrom the kernel' "$("${python[@]}")"
}

tap_main
