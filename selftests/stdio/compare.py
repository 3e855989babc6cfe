#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Plays random sequences with plain printf and with gpuprintf, and compares all that they leave.

Usage: compare.py host|kernels FIRST_SEED COUNT
       compare.py steps STEP...

stdio_test.sh runs it. player.c lists the steps.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BUILT = Path(os.environ["GPF_BUILD"], "selftests/stdio")
# Around and beyond the sizes of stdio's buffer and of PIPE_BUF.
LENGTHS = [0, 0, 0, 5, 80, 4080, 4096, 9000, 50000]
ENDINGS = ["return", "exit=3", "_exit=4", "abort", "kill", "exec"]
WEIGHTS = {
    "printf": 8,
    "gpuprintf": 10,
    "launch": 6,
    "write": 2,
    "fflush": 2,
    "ferror": 1,
    "setvbuf": 1,
    "dup2": 3,
    "freopen": 1,
    "fclose": 0.3,
    "closefrom": 1,
    "system": 1,
    "fork": 1,
    "_Fork": 1,
}


def generate(rng, length, kernels, closed=False, full=False):
    """Only sequences whose native bytes do not depend on timing."""
    steps = []
    for name in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=length):
        if name in ("printf", "gpuprintf"):
            steps.append(f"{name}{rng.choice(['', '', '-part'])}={rng.choice(LENGTHS)}")
        elif name == "launch":
            # PoCL's printf knows nothing of the stream, so neither of its errors.
            if kernels and not closed and not full:
                for _ in range(rng.randint(1, 3)):
                    count = rng.choice([1, 3, 2000])
                    steps.append(f"launch{rng.choice(['', '', '-part'])}={count}")
                steps.append("wait")
        elif name in ("fork", "_Fork"):
            # OpenCL does not work in a child.
            child = generate(rng, rng.randrange(length // 3 + 1), False, closed, full)
            steps += [f"{name}={len(child)}", *child]
        elif name == "dup2":
            target = rng.choice(["", "", "a", "a", "b", "/dev/null", "/dev/full"])
            full = target == "/dev/full"
            steps.append(f"dup2={target}")
        elif closed and name in ("setvbuf", "freopen", "fclose"):
            continue
        elif name == "setvbuf":
            steps.append(f"setvbuf={rng.choice(['none', 'line', 200, 8192])}")
        elif name == "freopen":
            full = False
            steps.append(f"freopen={rng.choice('wa')}:{rng.choice('ac')}")
        else:
            closed |= name == "fclose"
            steps.append(name)
    return [*steps, rng.choice(ENDINGS)]


def play(command, to_pipe):
    """The exit status, and the bytes of each output."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/stdout", "wb") as file:
        try:
            # This also waits for any process that has inherited the pipes.
            run = subprocess.run(
                command,
                cwd=folder,
                stdout=subprocess.PIPE if to_pipe else file,
                stderr=subprocess.PIPE,
                timeout=60,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return {"status": b"hung: " + os.fsencode(command[0])}
        left = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return {**left, "pipe": run.stdout, "stderr": run.stderr, "status": b"%d" % run.returncode}


def differences(steps, to_pipe):
    native = play([BUILT / "native", *steps], to_pipe)
    ours = play(["gpuprintf", "run", "--", BUILT / "player", *steps], to_pipe)
    if native.get("stderr") != b"":
        yield f"the native run failed: {native.get('stderr')}"
    for name in sorted(native.keys() | ours.keys()):
        wanted, got = native.get(name) or b"", ours.get(name) or b""
        if wanted != got:
            at = len(os.path.commonprefix([wanted, got]))
            near = slice(max(at - 30, 0), at + 70)
            yield f"{name} differs at byte {at}"
            yield f"  native,    {len(wanted)} bytes: {wanted[near]}"
            yield f"  gpuprintf, {len(got)} bytes: {got[near]}"


def agrees(title, steps):
    for to_pipe in (False, True):
        if found := list(differences(steps, to_pipe)):
            print(f"{title}, into a {'pipe' if to_pipe else 'file'}:", *steps)
            print(*found, sep="\n", flush=True)
            return False
    return True


def main(kind, *words):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if kind == "steps":
        return agrees("the steps", words)
    first, count = map(int, words)
    results = [
        agrees(f"{kind} seed {seed}", generate(random.Random(seed), 30, kind == "kernels"))
        for seed in range(first, first + count)
    ]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
