#!/bin/bash
# SPDX-License-Identifier: MIT
# The writer that doors call, compiled for every GPU and linked.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

# It has 47 bits, and the code runs past a multiple of 2^32.
ADDRESS=0x7f12ffff7800

# The PTX and the flags are those that the library gives the driver's compiler.
setup() {
	[[ -e $WRITER/flags ]] || (
		cd "$WRITER"
		cubin bare
		trace image=bare load run=bare | sed -n 's/^compile --gpu-name=sm_90a //p' >flags
	)
	read -ra FLAGS <"$WRITER/flags"
}
WRITER=$(mktemp -d)

linking() {
	local built=$GPF_BUILD/obj/lib/cuda/writer

	if [[ $1 == 7* ]]; then
		links "$1" "$built-70.ptx"
		links "$1" "$built-70-recorder.ptx"
	else
		links "$1" "$WRITER/jit.ptx"
		links "$1" "$built-80-recorder.ptx"
	fi
}

# links TARGET PTX
links() {
	local entry stack

	assemble "$1" "$2" writer "${FLAGS[@]}"
	tool link writer code $ADDRESS >numbers
	read -r entry stack <numbers
	echo "$stack bytes of stack"
	python3 "$HERE/linked.py" "${1%-12}" writer code $ADDRESS "$entry" "$stack"
}
each_target linking

test_a_writer_with_too_many_registers_is_refused() {
	assemble 90 "$WRITER/jit.ptx" writer "${FLAGS[@]/--maxrregcount=*/--maxrregcount=64}"
	assert_eq refused "$(tool link writer code $ADDRESS || true)"
}

test_a_writer_with_data_is_refused() {
	{
		cat "$WRITER/jit.ptx"
		echo ".visible .const .u32 data = 1;"
	} >data.ptx
	assemble 90 data.ptx writer "${FLAGS[@]}"
	assert_eq refused "$(tool link writer code $ADDRESS || true)"
}

tap_main
