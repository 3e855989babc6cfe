#!/bin/bash
# SPDX-License-Identifier: MIT
# A million lines as Python's columns, beside other ways to read them. The target is 1 s.
. "$(dirname "$0")/../lib/env.sh"
set -eu -o pipefail

export ON=PoCL
if have_gpu && python3 -c 'import cupy, pandas' 2>/dev/null; then
	ON=CuPy python=python3
else
	python=$("$GPF_SRC/scripts/python-tools")
fi
export PYTHONPATH=$GPF_BUILD/python:$GPF_SRC/selftests/python PYTHONDONTWRITEBYTECODE=1
export GPUPRINTF_MODE=private
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# row WAY LABEL [RUNS]: the best of them.
row() {
	printf '%-58s' "$2"
	for _ in $(seq "${3:-3}"); do
		"$python" "$GPF_SRC/selftests/bench/columns.py" "$1"
	done | sort -n | sed -n 1p
}

GPUPRINTF_OUTPUT=file:lines.txt,json:lines.json "$python" "$GPF_SRC/selftests/bench/columns.py" write
row capture "capture() from $ON, 21 columns"
row load "load(), 21 columns"
row text "The text, with a regular expression: only the 3 numbers"
row json_module "The JSON, with the json module" 1
row pandas_json "The JSON, with pandas.read_json" 1
