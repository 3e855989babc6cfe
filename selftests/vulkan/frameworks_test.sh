#!/bin/bash
# SPDX-License-Identifier: MIT
# Unchanged programs on SlangPy and Taichi.
# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vulkan/shaders.sh
. "$(dirname "$0")/shaders.sh"

no_sanitizer "Python is not built with it"
PYTHON=$("$GPF_SRC/scripts/vulkan-frameworks") || exit 1

# Taichi would ask its makers for a newer version, and keep files in the home folder.
setup() {
	export TI_SKIP_VERSION_CHECK=ON HOME=$PWD XDG_CACHE_HOME=$PWD
}

# program.py prints a thousand lines, once each.
counts() {
	rm -f run.json
	gpuprintf run -o stdout,json:run.json -- "$PYTHON" program.py >out 2>err || fail "$(<err)"
	assert_lacks "$(<err)" gpuprintf:
	same_lines <(count_lines 1000) <(grep -v '^\[Taichi\]' out | sed '$d')
	assert_eq "the wait is over" "$(tail -n 1 out)"
	same_lines <(count_lines 1000) <(jq -r .message run.json)
	assert_eq compute "$(origins <run.json | cut -d' ' -f1 | sort -u)"
}

test_slangpy() {
	cat >program.py <<-'END'
		import slangpy

		device = slangpy.create_device(slangpy.DeviceType.vulkan)
		module = device.load_module_from_source("example", r"""
		    [shader("compute")]
		    [numthreads(50, 1, 1)]
		    void count(uint3 id : SV_DispatchThreadID)
		    {
		        printf("item %u of %d value %f\n", id.x, 1000, id.x * 0.5);
		    }""")
		program = device.link_program([module], [module.entry_point("count")])
		device.create_compute_kernel(program).dispatch(thread_count=[1000, 1, 1])
		device.wait()
		print("the wait is over", flush=True)
	END
	each_driver counts
}

# Taichi prints only in its debug mode, in which it loads the validation layer.
test_taichi() {
	cat >program.py <<-'END'
		import taichi as ti

		ti.init(arch=ti.vulkan, debug=True, enable_fallback=False)

		@ti.kernel
		def count(n: ti.i32):
		    for i in range(n):
		        print("item", i, "of", n, "value", i * 0.5)

		count(1000)
		ti.sync()
		print("the wait is over", flush=True)
	END
	each_driver counts
}

tap_main
