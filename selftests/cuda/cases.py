# SPDX-License-Identifier: MIT
"""Turns the formatter's C cases into a kernel, cases.h, and a program that runs it, cases.cu.

What it must print goes into "expected".
"""

import json
import struct
import sys
from pathlib import Path

INTEGERS = {"8": "char", "16": "short", "32": "int", "64": "long long"}


def literal(text):
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'


def expression(arg):
    kind, value = arg["type"], arg["value"]
    if kind == "str":
        return literal(value)
    if kind == "ptr":
        return f"(void *){value}"
    if kind == "f32":
        return "__uint_as_float({}u)".format(*struct.unpack("I", struct.pack("f", float(value))))
    if kind == "f64":
        return "__longlong_as_double((long long){}ull)".format(
            *struct.unpack("Q", struct.pack("d", float(value)))
        )
    sign = "signed" if kind[0] == "i" else "unsigned"
    return f"({sign} {INTEGERS[kind[1:]]}){int(value, 0) % 2**64}ull"


cases = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
cases = [case for case in cases if case["dialect"] == "c"]
calls = "".join(
    '\tgpuprintf({});\n\tgpuprintf("$\\n");\n'.format(
        ", ".join([literal(case["format"]), *map(expression, case["args"])])
    )
    for case in cases
)
Path("cases.h").write_text(f"#include <gpuprintf.h>\n__global__ void cases()\n{{\n{calls}}}\n")
Path("cases.cu").write_text(
    '#include "cases.h"\n'
    "int main()\n{\n\tcases<<<1, 1>>>();\n\treturn cudaDeviceSynchronize();\n}\n"
)
Path("expected").write_text("".join(case["expect"] + "$\n" for case in cases))
