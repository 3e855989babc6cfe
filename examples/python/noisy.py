# SPDX-License-Identifier: MIT
"""One message buries the others. docs/guides/noisy-kernel.md mutes it."""

import numpy as np
import pyopencl as cl

SOURCE = r"""
kernel void quantize(int step)
{
    int value = get_global_id(0) + step;

    if (value > 127)
        printf("overflow: %d does not fit in a byte\n", value);
    if (get_global_id(0) == 0)
        printf("step %d: quantizing\n", step);
}

kernel void report(int step)
{
    printf("step %d: loss %.2f\n", step, 1.0f / (step + 1));
}
"""

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, SOURCE).build()
quantize, report = program.quantize, program.report
for step in np.arange(2, dtype=np.int32):
    quantize(queue, (65536,), (64,), step).wait()
    report(queue, (1,), (1,), step).wait()
