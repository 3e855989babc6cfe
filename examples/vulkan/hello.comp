// SPDX-License-Identifier: MIT
// Each invocation counts the steps of a Collatz sequence.
#version 450
#extension GL_EXT_debug_printf : require

layout(local_size_x = 8) in;

void main()
{
	uint id = gl_GlobalInvocationID.x, steps = 0;

	for (uint n = id + 1; n != 1; steps++)
		n = n % 2 == 1 ? 3 * n + 1 : n / 2;
	debugPrintfEXT("hello from invocation %u: %u steps\n", id, steps);
}
