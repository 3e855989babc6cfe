# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The device suite for Vulkan, whatever route the ring takes.

# shellcheck source=selftests/vulkan/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=selftests/device/suite.sh
. "$GPF_SRC/selftests/device/suite.sh"

# Its wait is bounded, so that a failed test cannot hold a GPU for more than about a minute.
items_shader() {
	local turns=65536

	[[ $DRIVER != gpu ]] || turns=64
	shader items.comp -DTURNS=$turns <<-'EOT'
		void main()
		{
			for (uint item = pushed[0]; item <= pushed[2]; item++) {
				if (item == pushed[1] && pushed[3] != 0) {
					words[0] = 1;
					memoryBarrierBuffer();
					for (uint i = 0; i < TURNS && words[1] == 0; i++)
						for (uint j = 0; j < 1 << 20 && words[1] == 0; j++)
							continue;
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
