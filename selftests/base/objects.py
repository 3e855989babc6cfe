# SPDX-License-Identifier: MIT
"""Feeds seeded random values to the program quote, and checks the JSON that it writes."""

import json
import random
import struct
import subprocess
import sys

EDGES = [0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
ODD = [b'"', b"\\", b"/", b"{", b"\xc0\xaf", b"\xe0\x9f\xbf", b"\xf4\x90\x80\x80"]
rng = random.Random(1)


def piece():
    character = chr(rng.choice([*EDGES, rng.randrange(0x110000)])).encode(errors="surrogatepass")
    plain = bytes(rng.choices(range(0x20, 0x7F), k=rng.randrange(20)))
    return rng.choice([plain, plain, character, character[:-1], rng.randbytes(1), rng.choice(ODD)])


def number(bits):
    return rng.choice([rng.getrandbits(rng.randint(0, bits)), 10 ** rng.randrange(bits // 3) - 1])


records, objects = [], []
for _ in range(20000):
    text = b"".join(piece() for _ in range(rng.randrange(8)))
    value, xyz = number(64) % 2**64, [number(32) for _ in range(3)]
    records.append(struct.pack("=Q4I", value, *xyz, len(text)) + text)
    objects.append(
        {
            "text": text.decode(errors="backslashreplace"),
            "inner": {"known": value} if value < 2**63 else {},
            "number": value,
            "xyz": xyz,
        }
    )

output = subprocess.check_output(sys.argv[1], input=b"".join(records))
for line, wanted in zip(output.decode().split("\n")[:-1], objects, strict=True):
    assert json.loads(line) == wanted, (line, wanted)
    assert line == json.dumps(wanted, ensure_ascii=False, separators=(",", ":")), line
