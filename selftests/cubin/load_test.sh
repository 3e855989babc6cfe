#!/bin/bash
# SPDX-License-Identifier: MIT
# What reaches the driver when a program under "gpuprintf run" loads code.
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

LOADS=(cuModuleLoad{,Data,DataEx,FatBinary} cuLibraryLoad{Data,FromFile})

test_every_load_call_gets_the_rebound_image() {
	local call file

	cubin prints
	tool rebind prints rebound >/dev/null
	fatbin fat --compress-all 90:prints
	for call in "${LOADS[@]}"; do
		for file in prints fat; do
			rm -f loaded
			assert_match "$(client image=$file "load=$call" run=_Z5printi)" \
				"^${call:0:8}[A-Za-z]+ changed"$'\n'"run on 0: print\(int\)$"
			cmp rebound loaded
		done
	done
}

test_the_runtimes_wrappers_are_followed() {
	local kind

	cubin prints
	fatbin fat 90:prints
	for kind in plain parts; do
		assert_eq "$(lines "cuLibraryLoadData changed" "run on 0: print(int)")" \
			"$(client image=fat wrap=$kind load=cuLibraryLoadData run=_Z5printi)"
	done
}

test_parts_built_for_an_older_gpu_go_through_the_drivers_linker() {
	local steps=(image=fat wrap=parts load=cuLibraryLoadData run=_Z5printi)

	fatbin fat "75:$HERE/prints.ptx"
	assert_contains "$(client "${steps[@]}")" "$(lines "cuLibraryLoadData original" \
		"$(notice "print(int)" "the driver's linker refuses its parts")")"
	linked 90 "$HERE/prints.ptx" linked
	assert_eq "$(lines "link $(stat -c%s fat) bytes" "cuLibraryLoadData changed" \
		"run on 0: print(int)")" "$(client "${steps[@]}")"
}

# unchanged FILE...: every load call passes each on as it came, and nothing else happens.
unchanged() {
	local file call steps=() wanted=()

	for file; do
		for call in "${LOADS[@]}"; do
			steps+=("say=$file" "image=$file" "load=$call" unload)
			wanted+=("$file" "$call original")
		done
	done
	diff <(lines "${wanted[@]}") <(trace "${steps[@]}")
}

test_silent_code_reaches_the_driver_unchanged() {
	cubin silent
	fatbin fat 90:silent "75:$HERE/silent.ptx"
	unchanged silent fat "$HERE/silent.ptx"
}

test_code_for_another_gpu_reaches_the_driver_unchanged() {
	cubin prints 80
	fatbin fat 80:prints
	unchanged fat
}

# damage FROM TO OFFSET BYTES
damage() {
	cp "$1" "$2"
	printf %b "$4" | dd of="$2" bs=1 seek="$3" conv=notrunc status=none
}

test_malformed_images_reach_the_driver_unchanged() {
	cubin prints
	fatbin fat --compress-all 90:prints
	damage prints bad-class 4 '\1'
	damage prints bad-machine 18 '\76'
	damage prints bad-table 40 '\377\377\377\177'
	damage prints bad-count 60 '\377\177'
	damage prints bad-names 62 '\0\1'
	damage fat bad-size 8 '\377\377\377\377\377'
	damage fat bad-entry 20 '\0\0\0\0'
	damage fat bad-payload 24 '\377\377\377'
	damage fat bad-unpacked 72 '\1\0\0\0'
	damage fat bad-stream 80 'garbage'
	printf '\261\103\142\106\1\0\0\0%s' "not an address.." >bad-wrapper
	tr '\0-\377' '\200-\377\0-\177' <prints >bad-garbage
	: >bad-empty
	unchanged bad-*
}

test_a_wrapper_with_unreadable_parts_reaches_the_driver_unchanged() {
	printf '\261\103\142\106\2\0\0\0%s' "not an address.." >wrapper
	unchanged wrapper
}

test_images_that_end_at_an_unreadable_page_reach_the_driver_unchanged() {
	local file

	cubin prints
	fatbin plain --compress=false 90:prints
	fatbin packed --compress-all 90:prints
	for file in prints plain packed "$HERE/prints.ptx"; do
		assert_eq "cuModuleLoadData original" "$(trace "image=$file" starts=3 | sort -u)" "$file"
	done
}

test_a_truncated_file_reaches_the_driver_unchanged() {
	cubin prints
	fatbin fat 90:prints
	truncate -s -1 prints fat
	unchanged prints fat
}

test_a_driver_that_refuses_the_change_gets_the_original() {
	cubin prints
	assert_eq "$(lines "cuModuleLoadData changed" "failed cuModuleLoadData 200" \
		"cuModuleLoad original" "$(notice "print(int)" "the driver refuses the changed code")" \
		"run on 0: native")" \
		"$(DRIVER_REFUSES=now trace image=prints load=cuModuleLoad run=_Z5printi)"
}

test_a_library_that_is_refused_only_when_used_gets_the_original() {
	cubin prints
	DRIVER_REFUSES=lazily trace image=prints load=cuLibraryLoadData run=_Z5printi >out
	assert_eq "$(lines "cuLibraryLoadData original" \
		"$(notice "print(int)" "the driver refuses the changed code")" "run on 0: native")" \
		"$(tail -3 out)"
}

test_the_notice_comes_once_and_only_for_a_kernel_that_can_print() {
	cubin prints 52-12
	assert_eq "$(lines "cuModuleLoadData original" "run on 0: native" "run on 0: native" got \
		"$(notice "table(double*)" "its GPU is older than compute capability 7.0")" \
		"run on 0: native" "run on 0: native" "run on 0: native")" \
		"$(DRIVER_GPUS=52 trace image=prints load run=_Z5quietPi run=_Z5checki get=_Z5tablePd \
			say=got launch launch run=_Z5printi)"
}

test_without_the_drivers_compiler_kernels_stay_native() {
	cubin prints
	install -Dt driver "$BUILT/libcuda.so.1"
	# It hides this machine's, if there is one.
	cp driver/libcuda.so.1 driver/libnvidia-ptxjitcompiler.so.1
	assert_eq "$(lines "cuModuleLoadData changed" "$(notice "print(int)" \
		"the driver's compiler, libnvidia-ptxjitcompiler.so.1, is missing or too old")" \
		"run on 0: native")" "$(DRIVER=$PWD/driver client image=prints load run=_Z5printi)"
}

test_two_kinds_of_gpu_get_a_fat_binary() {
	cubin prints 80
	fatbin fat 80:prints "75:$HERE/prints.ptx"
	assert_eq "$(lines "compile --gpu-name=sm_120a" "cuLibraryLoadData changed" \
		"run on "{0,1,2}": print(int)")" \
		"$(DRIVER_GPUS="86 120 86" client image=fat load=cuLibraryLoadData run=_Z5printi \
			device=1 launch device=2 launch)"
	assert_eq 2 "$(cuobjdump -symbols loaded | grep -c gpuprintf_doors)"
	assert_match "$(cuobjdump -lelf loaded | xargs)" 'sm_8.\.cubin .*sm_120a?\.cubin$'
}

test_a_module_is_only_for_the_current_gpu() {
	assert_eq "$(lines "compile --gpu-name=sm_120a" "cuModuleLoadData changed")" \
		"$(DRIVER_GPUS="86 120" client device=1 "text=$HERE/prints.ptx" load)"
}

tap_main
