#!/bin/bash
# SPDX-License-Identifier: MIT
# Fat binaries from NVIDIA's fatbinary, and ours as cuobjdump reads them.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

# parts ARCH...: makes ARCH.cubin and ARCH.ptx.
parts() {
	local arch

	for arch; do
		sed "s/sm_50/sm_$arch/; s/^.version.*/.version 9.0/" "$HERE/prints.ptx" >"$arch.ptx"
		assemble "$arch" "$arch.ptx" "$arch.cubin"
	done
}

# chosen FATBIN ARCH [forced|wrapped]: the name of the part that is taken, or "none".
chosen() {
	local file

	tool choose "$1" chosen "${@:2}" >kind || true
	case $(head -1 kind) in
	ptx) sed -n 's/^.target sm_\(.*\)/\1.ptx/p' chosen ;;
	cubin)
		for file in *.cubin; do
			! cmp -sn "$(stat -c%s "$file")" "$file" chosen || echo "$file"
		done
		;;
	*) cat kind ;;
	esac
}

test_every_kind_of_compression_is_read() {
	local -A flags=([--compress=false]=00 [--compress-mode=speed]=20 [--compress-mode=size]=80)
	local option

	parts 80 90
	for option in "${!flags[@]}"; do
		fatbin packed --compress-all "$option" 90:90.cubin 80:80.ptx
		assert_eq " ${flags[$option]}" "$(od -An -tx1 -j57 -N1 packed)" "the flags of $option"
		assert_eq 90.cubin "$(chosen packed 90)" "$option"
		assert_eq 80.ptx "$(chosen packed 120)" "$option"
		assemble 120 chosen again
	done
}

test_each_gpu_gets_the_code_that_the_driver_would_take() {
	local pair

	parts 75 80 86 90a 100 100f 103a 120
	fatbin all {80:80,86:86,90a:90a,100:100,100f:100f,103a:103a}.cubin {75:75,80:80,120:120}.ptx
	for pair in 70:none 75:75.ptx 80:80.cubin 86:86.cubin 89:86.cubin 90:90a.cubin 91:80.ptx \
		100:100f.cubin 103:103a.cubin 107:100f.cubin 110:80.ptx 120:120.ptx 121:120.ptx; do
		assert_eq "${pair#*:}" "$(chosen all "${pair%:*}")" "for sm_${pair%:*}"
	done
}

test_ptx_for_one_gpu_or_family_is_not_taken_for_another() {
	parts 80 90a 100f
	fatbin all {80:80,90a:90a,100f:100f}.ptx
	assert_eq "90a.ptx 100f.ptx 100f.ptx 80.ptx" "$(for arch in 90 100 103 120; do
		chosen all $arch
	done | xargs)"
}

test_forcing_ptx_passes_over_the_cubins() {
	parts 80 90
	fatbin both 90:90.cubin 80:80.ptx
	fatbin lone 90:90.cubin
	assert_eq 80.ptx "$(chosen both 90 forced)"
	assert_eq none "$(chosen lone 90 forced)"
}

test_ptx_comes_with_its_options() {
	parts 80
	fatbin all --cmdline="-O1 --maxrregcount=40" 80:80.ptx
	assert_match "$(tool choose all chosen 90)" $'^ptx\n *-O1 --maxrregcount=40 *$'
}

test_the_runtimes_wrapper_is_followed() {
	parts 80 90
	fatbin all 80:80.cubin 90:90.cubin
	assert_eq 90.cubin "$(chosen all 90 wrapped)"
	assert_eq none "$(chosen 90.cubin 90 wrapped)"
}

test_ptx_never_stands_in_for_cubins_that_were_packed_together() {
	parts 80 90
	fatbin all --concat 80:80.cubin 90:90.cubin 80:80.ptx
	assert_match "$(chosen all 90)" '^(none|90.cubin)$'
}

test_cuobjdump_reads_our_fat_binaries() {
	local arch file

	parts 80 90 120
	tool pack ours 80 80.cubin 90 90.cubin 120 120.cubin
	mkdir out
	(cd out && cuobjdump -xelf all ../ours >/dev/null)
	for arch in 80 90 120; do
		file=$arch.cubin
		cmp -n "$(stat -c%s "$file")" "$file" out/*".sm_$file"
		assert_eq "$file" "$(chosen ours $arch)"
	done
	assert_eq 3 "$(cuobjdump -res-usage ours | grep -c 'Function _Z5printi')"
}

tap_main
