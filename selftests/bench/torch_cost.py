# SPDX-License-Identifier: MIT
"""What "gpuprintf run" and "enable" cost a PyTorch program that prints nothing.

Two groups of processes run natively and two are captured, so the noise stands beside the cost.
They take turns, since both the GPU's clock and the machine's load drift.
"""

import itertools
import statistics
import subprocess
import sys
import time

RUN = ["gpuprintf", "run", "--"]
# Without this variable, the library acts as on a machine that is enabled.
GROUPS = {"native": [], "again": [], "run": RUN, "enable": [*RUN, "env", "-u", "GPUPRINTF_CAPTURE"]}
PROCESSES = 4
TURNS = 60
STARTS = 8
FIRST_OPERATION = """
import os, torch
assert (torch.ones(8, device="cuda") + 1).sum().item() == 16
print(flush=True)
os._exit(0)
"""


def serve_steps():
    """Trains a model so small that launches take all the time. Some of its kernels can assert."""
    import torch

    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(100, 64), torch.nn.TransformerEncoder(layer, 4), torch.nn.Linear(64, 100)
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    words = torch.randint(100, (4, 16), device="cuda")
    while sys.stdin.readline():
        times = []
        for _ in range(3):
            start = time.perf_counter()
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(words).flatten(0, 1), words.flatten())
            loss.backward()
            optimiser.step()
            loss.item()
            times.append(time.perf_counter() - start)
        print(min(times), flush=True)


def start(group, *arguments):
    command = [*GROUPS[group], sys.executable, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def time_steps():
    servers = [(g, start(g, __file__, "serve"), []) for _ in range(PROCESSES) for g in GROUPS]
    for _ in range(TURNS):
        for _, server, times in servers:
            print(file=server.stdin, flush=True)
            times.append(float(server.stdout.readline()))
    for _, server, _ in servers:
        server.stdin.close()
    assert not any(server.wait() for _, server, _ in servers)
    return {
        group: statistics.mean(statistics.median(t[5:]) for g, _, t in servers if g == group)
        for group in GROUPS
    }


def time_starts():
    times = {group: [] for group in GROUPS}
    for first in range(STARTS):
        for group in itertools.islice(itertools.cycle(GROUPS), first, first + len(GROUPS)):
            began = time.perf_counter()
            with start(group, "-c", FIRST_OPERATION) as process:
                assert process.stdout.readline()
                times[group].append(time.perf_counter() - began)
    return {group: statistics.median(taken) for group, taken in times.items()}


def report(what, times):
    native = (times["native"] + times["again"]) / 2
    noise = abs(times["again"] - times["native"]) / native
    print(f"{what}: {1000 * native:.3f} ms natively; two native runs differ by {noise:.1%}")
    for group in "run", "enable":
        cost = times[group] / native - 1
        print(f"    under {group}: {1000 * times[group]:.3f} ms, {cost:+.1%}", flush=True)


if sys.argv[1:] == ["serve"]:
    serve_steps()
else:
    report("A launch-bound PyTorch step", time_steps())
    report("import torch, and a first operation", time_starts())
