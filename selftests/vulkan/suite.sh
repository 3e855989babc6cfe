# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The device suite for Vulkan, whatever route the ring takes.

# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

# NVIDIA's driver runs no other device's shader beside one that spins, and then resets the GPU.
# A child that calls exit() crashes or hangs in it, even without gpuprintf.
[[ $DRIVER != gpu ]] || LACKS="queues forks"

# On a real GPU it gives up after 2 s, well before a watchdog would, and then prints no more.
items_shader() {
	local now=0

	[[ $DRIVER != gpu ]] || now='clockRealtime2x32EXT().x'
	shader items.comp -DNOW="$now" <<-'EOT'
		#extension GL_EXT_shader_realtime_clock : enable
		void main()
		{
			for (uint item = pushed[0]; item <= pushed[2]; item++) {
				if (item == pushed[1] && pushed[3] != 0) {
					words[0] = 1;
					memoryBarrierBuffer();
					for (uint start = NOW; words[1] == 0;)
						if (NOW - start > 2000000000u)
							return;
				}
				if (item < pushed[2])
					debugPrintfEXT("item %d\n", int(item));
			}
		}
	EOT
}

become() {
	layered "$GPF_BUILD/selftests/vulkan/backend" "$@"
}
