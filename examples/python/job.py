# SPDX-License-Identifier: MIT
"""A job in which one rank runs out of data. docs/guides/one-rank.md finds it.

Unless a launcher has set RANK, this starts the ranks itself.
"""

import os
import subprocess
import sys

import numpy as np
import pyopencl as cl

STEPS, BATCH = 3, 32
SAMPLES_BY_RANK = [96, 96, 40, 96]

SOURCE = r"""
kernel void train(int step, int samples)
{
    if (samples > 0)
        printf("step %d has %d samples\n", step, samples);
    else
        printf("step %d is out of data\n", step);
}
"""


def launch() -> None:
    # torchrun sets the same two variables.
    job = {**os.environ, "TORCHELASTIC_RUN_ID": "demo"}
    ranks = [
        subprocess.Popen([sys.executable, __file__], env={**job, "RANK": str(rank)})
        for rank in range(len(SAMPLES_BY_RANK))
    ]
    sys.exit(any([rank.wait() for rank in ranks]))


def work(rank: int) -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    train = cl.Program(queue.context, SOURCE).build().train
    for step in range(STEPS):
        samples = min(BATCH, SAMPLES_BY_RANK[rank] - step * BATCH)
        train(queue, (1,), (1,), np.int32(step), np.int32(samples)).wait()


if "RANK" in os.environ:
    work(int(os.environ["RANK"]))
else:
    launch()
