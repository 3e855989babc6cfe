# SPDX-License-Identifier: MIT
"""Runs OpenCL kernels on PoCL, for the tests and the benchmark."""

import functools

import pyopencl as cl


@functools.cache
def queue():
    platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
    return cl.CommandQueue(cl.Context(platform.get_devices()))


@functools.cache
def build(body, name="k"):
    source = f"kernel void {name}(void) {{ int i = get_global_id(0); {body} }}"
    return cl.Kernel(cl.Program(queue().context, source).build(), name)


def start(body, threads=1, block=1, name="k"):
    return build(body, name)(queue(), (threads,), (block,))


def run(*args, **options):
    start(*args, **options).wait()


def waiting():
    """Queues a printing kernel that starts when the returned function is called."""
    event = cl.UserEvent(queue().context)
    build(r'printf("late\n");')(queue(), (1,), (1,), wait_for=[event])
    return lambda: event.set_status(cl.command_execution_status.COMPLETE)
