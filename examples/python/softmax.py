# SPDX-License-Identifier: MIT
"""A softmax that makes a NaN, on purpose. docs/guides/nan.md finds out why."""

import numpy as np
import pyopencl as cl
import pyopencl.array

ROWS, COLUMNS = 256, 64

# Each row has a block, and each column a thread.
SOURCE = r"""
kernel void exponentiate(global const float *x, global float *e)
{
    int i = get_global_id(0);

    e[i] = exp(x[i]);
    printf("exp(%g) = %g\n", x[i], e[i]);
}

kernel void divide(global const float *e, global float *y)
{
    int i = get_global_id(0), columns = get_local_size(0);
    float sum = 0;

    for (int column = 0; column < columns; column++)
        sum += e[get_group_id(0) * columns + column];
    y[i] = e[i] / sum;
    if (isnan(y[i]))
        printf("%g / %g is not a number\n", e[i], sum);
}
"""


def run() -> None:
    scores = np.ones((ROWS, COLUMNS), np.float32)
    scores[41, 7] = 96.5

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    program = cl.Program(queue.context, SOURCE).build()
    x = cl.array.to_device(queue, scores)
    e, y = cl.array.empty_like(x), cl.array.empty_like(x)
    program.exponentiate(queue, (x.size,), (COLUMNS,), x.data, e.data)
    program.divide(queue, (x.size,), (COLUMNS,), e.data, y.data).wait()
    print("the mean is", y.get().mean())


if __name__ == "__main__":
    run()
