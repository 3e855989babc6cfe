# SPDX-License-Identifier: MIT
# Turns the formatter's OpenCL cases into a kernel that prints each between its id and "|".

def scalar($type):
	if $type == "str" then tojson
	elif $type[0:1] == "f" then sub("inf"; "INFINITY") | sub("nan"; "NAN")
	elif . == "-9223372036854775808" then "LONG_MIN"
	else . end;

def argument:
	.type as $type |
	{ i8: "char", u8: "uchar", i16: "short", u16: "ushort", i32: "int", u32: "uint",
	  i64: "long", u64: "ulong", f16: "half", f32: "float", f64: "double",
	  str: "constant char *" }[$type] as $name |
	.value |
	if type == "array" then "(\($name)\(length))(\(map("(\($name))" + scalar($type)) | join(", ")))"
	else "(\($name))" + scalar($type) end;

def wanted: .dialect == "opencl" and ($halves or all(.args[]; .type != "f16"));

if $part == "expect" then
	.[] | select(wanted) | "\(.id) \(.expect)|"
else
	(select($halves) | "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"),
	"kernel void cases(global int *unused) {",
	(.[] | select(wanted) |
		"printf(\"\(.id) \"); printf(\([(.format | tojson), (.args[] | argument)] | join(", "))); printf(\"|\\n\");"),
	"}"
end
