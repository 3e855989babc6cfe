# SPDX-License-Identifier: MIT
"""A million threads print a line each. See docs/guides/all-lines.md."""

import pyopencl as cl

SOURCE = r"""
kernel void squares(void)
{
    long i = get_global_id(0);

    printf("%ld squared is %ld\n", i, i * i);
}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, SOURCE).build()
program.squares(queue, (1_000_000,), (100,)).wait()
