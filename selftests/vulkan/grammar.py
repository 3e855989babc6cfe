# SPDX-License-Identifier: MIT
"""Usage: grammar.py SEED CALLS

Prints a compute shader of random calls that the validation layer prints properly. Each of its
eight threads has other values, and each line starts with the numbers of its call and its thread.
"""

import random
import sys

HEAD = """\
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Pointer { uint word; };
uint any(uint n) {
    n = (n + gl_LocalInvocationIndex) * 0x9e3779b1u;
    n = (n ^ n >> 15) * 0x85ebca6bu;
    return n ^ n >> 13;
}
void main() {"""

# A scalar type, and the start of its vectors' names.
NARROW = {"int8_t": "i8", "uint8_t": "u8", "int16_t": "i16", "uint16_t": "u16"}
WORDS = {"int": "i", "uint": "u", "bool": "b"}
WIDE = {"int64_t": "i64", "uint64_t": "u64"}
FLOATS = {"float16_t": "f16", "float": "", "double": "d"}
PREFIXES = NARROW | WORDS | WIDE | FLOATS


def word():
    return f"any({random.getrandbits(32)}u)"


def long_word():
    return f"pack64(uvec2({word()}, {word()}))"


def scalar(name):
    if name == "bool":
        return f"{word()} > 1u << 31"
    if name in WIDE:
        return f"{name}(int64_t({long_word()}) >> {random.choice([0, 0, 20, 40, 62])})"
    if name not in FLOATS:
        return f"{name}(int({word()}) >> {random.choice([0, 0, 12, 24, 30])})"
    # Each of these is exact, so no driver can round it differently in the two runs.
    usual = f"{name}(float(int({word()}) >> 21) / {1 << random.randrange(12)}.0)"
    special = f"{name}(uintBitsToFloat({word()} & 1u << 31 | {random.choice([0, 0x7F800000])}u))"
    if name == "float":
        anything = f"uintBitsToFloat({word()} | 1u << 23)"
    else:
        anything = f"uint64BitsToDouble({long_word()})" if name == "double" else usual
    return random.choice([usual, usual, usual, anything, anything, special])


def conversion(name):
    """Its length and letter. One in eight is of the wrong kind, and so shows the bits."""
    wrong = random.randrange(8) == 0
    if name in WIDE or (name == "double" and wrong):
        return random.choice(["lu", "lx", "ld", "ul", "lX", "lo"])
    if name in FLOATS:
        return random.choice("duxX" if wrong else "fffFeEggGaA")
    return random.choice("feg" if wrong and name == "uint" else "dddiuuxxXo")


def argument():
    if random.randrange(20) == 0:
        return "%p", f"Pointer({long_word()} >> {random.choice([16, 63])} << 4)"
    name = random.choice([*PREFIXES, "int", "uint", "float", "float"])
    letters, shape = conversion(name), ""
    if letters != "ul":
        shape = random.choice(["", "", "", "1", "7", "012", "24"])
        shape += random.choice(["", "", "", ".", ".0", ".2", ".9", ".17"])
    if random.randrange(3):
        return f"%{shape}{letters}", scalar(name)
    count = random.randint(2, 4)
    elements = ", ".join(scalar(name) for _ in range(count))
    return f"%{shape}v{count}{letters}", f"{PREFIXES[name]}vec{count}({elements})"


def call(number):
    """The validation layer misreads a "%%" that comes straight after a conversion."""
    text, values = f"{number} %u", ["gl_LocalInvocationIndex"]
    for spec, value in (argument() for _ in range(random.randint(0, 7))):
        text += random.choice([" ", " ", ":", " %% ", " %%", "\\t", " x = ", ",v2"]) + spec
        values.append(value)
        # After a pointer, it takes the sizes of later arguments from their neighbours.
        if spec == "%p":
            break
    ending = random.choice(["", "", ".", " %%", " end"])
    return f'debugPrintfEXT("{text}{ending}\\n", {", ".join(values)});'


random.seed(int(sys.argv[1]))
print(HEAD, *map(call, range(int(sys.argv[2]))), "}", sep="\n")
