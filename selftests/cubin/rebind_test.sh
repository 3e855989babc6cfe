#!/bin/bash
# SPDX-License-Identifier: MIT
# Rebound cubins for every GPU, as NVIDIA's own tools read them.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

# check TARGET CUBIN...
check() {
	local file

	for file in "${@:2}"; do
		tool rebind "$file" "$file.new" >"$file.listed"
	done
	python3 "$HERE/rebound.py" "${1%-12}" "${@:2}"
}

rebinding() {
	local name file

	for name in prints bare rebuilt; do
		assemble "$1" "$HERE/$name.ptx" "$name"
		assemble "$1" "$HERE/$name.ptx" "$name.debug" -g
		# The older compiler comes without its linker.
		[[ $1 == *-12 ]] || linked "$1" "$HERE/$name.ptx" "$name.linked"
	done
	check "$1" prints* bare* rebuilt*
	assert_eq "$(lines "_Z5checki assert" "_Z5printi printf" "_Z5tablePd printf")" "$(<prints.listed)"
	assert_eq "$(lines "first ring" "second ring")" "$(<rebuilt.listed)"
	# The cases that the inputs are there for.
	assert_contains "$(cuobjdump -res-usage prints)" "CONSTANT[2]"
	assert_fails grep -aE '\.nv\.(global\.init|constant[34])' bare.debug
	[[ $1 != 70-12 ]] || return 0
	for file in prints{,.debug,.linked}.new; do
		[[ ! -e $file ]] || assert_contains "$(nvdisasm "$file" 2>&1)" gpuprintf_after_assert
	done
}
each_target rebinding

test_a_call_in_a_shared_function_counts_for_every_kernel() {
	linked 90 "$HERE/prints.ptx" prints
	assert_eq "$(lines "_Z5checki printf assert" _Z5{printi,quietPi,tablePd}" printf")" \
		"$(tool rebind prints new)"
}

# refused CUBIN WHY
refused() {
	assert_fails tool rebind "$1" new >why
	assert_eq "$2" "$(<why)"
}

test_a_module_that_never_prints_lists_nothing() {
	cubin silent
	refused silent silent
}

test_a_modules_own_vprintf_is_left_alone() {
	sed 's/^\.extern\(.* vprintf.*\);/.visible\1 { ret; }/' "$HERE/bare.ptx" >own.ptx
	linked 90 own.ptx own
	assert_contains "$(cuobjdump -symbols own)" vprintf
	refused own silent
}

# with_constants BYTES
with_constants() {
	{
		cat "$HERE/bare.ptx"
		echo ".visible .const .b8 filler[$1];"
	} >full.ptx
	assemble 90 full.ptx full
}

test_the_last_bytes_of_constant_memory_are_enough() {
	with_constants $((65536 - 80))
	check 90 full
}

test_full_constant_memory_is_refused() {
	with_constants $((65536 - 79))
	refused full "its constant memory is full"
}

test_an_old_gpu_is_refused() {
	cubin prints 52-12
	refused prints "its GPU is older than compute capability 7.0"
}

test_unlinked_code_is_refused() {
	assemble 90 "$HERE/prints.ptx" part -c
	refused part "its code has not been linked"
}

test_rebound_code_is_refused() {
	cubin prints
	tool rebind prints once >/dev/null
	refused once "it has a symbol named gpuprintf_doors"
}

tap_main
