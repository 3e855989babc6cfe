# SPDX-License-Identifier: MIT
"""A kernel that hangs, on purpose. docs/guides/hang.md finds out why."""

import signal

import numpy as np
import pyopencl as cl
import pyopencl.array

BLOCKS, SLOTS = 8, 1_445_000

# Each block has one thread, which puts batches of keys into its own part of a hash table.
SOURCE = r"""
#define PART 200000u
#define KEYS 10000u

kernel void insert(volatile global uint *table, uint all_slots)
{
    uint start = get_group_id(0) * PART, slots = min(PART, all_slots - start), used = 0;

    for (int batch = 0; batch < 12; batch++) {
        printf("batch %d: %u keys, %u free slots\n", batch, KEYS, slots - used);
        for (uint n = 0; n < KEYS; n++) {
            // A poor hash, so that a batch takes long enough to see on a timeline.
            uint key = ++used, slot = (key & ~255u) % slots;

            while (table[start + slot])
                slot = (slot + 1) % slots;
            table[start + slot] = key;
        }
    }
    printf("done\n");
}
"""

# Python's own handler would put off Ctrl-C until the kernel ends.
signal.signal(signal.SIGINT, signal.SIG_DFL)

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
program = cl.Program(queue.context, SOURCE).build()
table = cl.array.to_device(queue, np.zeros(SLOTS, np.uint32))
program.insert(queue, (BLOCKS,), (1,), table.data, np.uint32(SLOTS)).wait()
