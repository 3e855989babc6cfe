# SPDX-License-Identifier: MIT
# Prints a header with those of ours that it includes written in, each at its first mention,
# since a device's compiler may have no files to read. So a first mention must not be under an
# #if that a later one is outside.

function put(name,    path, line, part) {
	if (seen[name]++)
		return
	path = "lib/include/" name
	if ((getline line < path) <= 0)
		path = "uapi/" name
	close(path)
	while ((getline line < path) > 0) {
		if (line ~ /^#include <gpuprintf/ && split(line, part, /[<>]/)) {
			put(part[2])
			continue
		}
		# Before OpenCL C 3.0, NVIDIA refuses variadic macros unless they name the rest.
		# Names that start with __gpf_ are variadic functions.
		if (line !~ /__gpf_/)
			gsub(/\.\.\.\)/, "gpf_rest...)", line)
		gsub(/__VA_ARGS__/, "gpf_rest", line)
		print line
	}
}

BEGIN {
	put(ARGV[1])
}
