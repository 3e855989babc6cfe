#!/bin/bash
# SPDX-License-Identifier: MIT
# The ways into a program, under each kind of ICD loader. $OPENCL_LOADERS may list folders that have
# more loaders, and $OPENCL_POCL may name another PoCL.
# timeout: 600
# shellcheck disable=SC2016 # $PPID is for the shell that the program starts

# First, as lib.sh moves the cache.
WHEELS=$("$(dirname "$0")/../../scripts/opencl-loaders") || exit
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/lib.sh"

CLLIST=$GPF_BUILD/selftests/opencl/cllist
FAKE=$GPF_BUILD/selftests/opencl/fake
HELLO=$GPF_BUILD/examples/opencl/hello
POCL=${OPENCL_POCL:-$(<"$OCL_ICD_VENDORS/pocl.icd")}
SYSTEM=$(dirname "$(ldd "$CLRUN" | awk '/libOpenCL/ { print $3 }')")
read -ra LOADERS <<<"${OPENCL_LOADERS:-}"
LOADERS+=("$SYSTEM" "$WHEELS/wheel" "$FAKE")
[[ ! -d $WHEELS/cuda ]] || LOADERS+=("$WHEELS/cuda")
SOFTWARE='!grep -o "libgpuprintf[^/]*$" /proc/$PPID/maps | sed "s/\.so.*//" | LC_ALL=C sort -u | xargs'
unset OCL_ICD_FILENAMES OPENCL_LAYERS GPUPRINTF_CAPTURE
# "other" is a second installation.
export ASAN_OPTIONS=$ASAN_OPTIONS:detect_odr_violation=0

setup() {
	local name

	for name in icd1 icd2 old oldest unlisted; do
		cp "$FAKE/driver.so" $name.so
	done
	mkdir other
	cp -a "$GPF_BUILD"/{bin,lib} other
	OTHER=$PWD/other/lib/gpuprintf/${LAYER##*/}
}

each_loader() {
	local loader

	for loader in "${LOADERS[@]}"; do
		echo "under $loader"
		LD_LIBRARY_PATH=$loader "$@"
	done
}

# Runs it with stderr on stdout. The dynamic linker remarks on the CUDA toolkit's loader.
said() {
	timeout -s KILL 60 "$@" 2>&1 | sed '/no version information available/d'
}

# captures LINE COMMAND...: that goes to a file, which native printf cannot reach; nothing else shows.
captures() {
	rm -f ring.txt
	GPUPRINTF_OUTPUT=file:ring.txt said "${@:2}" >around.txt || fail "status $?: $(<around.txt)"
	assert_eq "" "$(<around.txt)" "beside the ring"
	assert_eq "$1" "$(<ring.txt)"
}

# hello [WRAPPER...]
hello() {
	captures "hello 1" "$@" "$CLRUN" build="$KERNELS" run=hello finish
}

stays_native() {
	rm -f ring.txt
	assert_eq "hello 1" "$(GPUPRINTF_OUTPUT=file:ring.txt said "$CLRUN" build="$KERNELS" run=hello finish)"
	[[ ! -e ring.txt ]] || fail "it was captured"
}

# looks_native HOOKED LIBRARY...: with those as its drivers, a program sees what it does without our
# file, but that HOOKED devices have the suffix to their driver's version.
looks_native() {
	local list=("$CLLIST" ./unlisted.so libOpenCL.so.1 '!env | sort; ls /proc/$PPID/fd')

	vendors "${@:2}"
	said "${list[@]}" >with || fail "status $?: $(<with)"
	grep -l libgpuprintf vendors/* | xargs rm
	said "${list[@]}" >without
	assert_eq "$1" "$(grep -c '^device .* gpuprintf ' with || true)" "hooked devices"
	sed '/^device /s/ gpuprintf .*//' with | diff without -
}

in_either_order() {
	vendors "$LAYER" "$POCL"
	hello
	vendors "$POCL" "$LAYER"
	hello
}

test_a_file_alone_captures() {
	each_loader in_either_order
}

test_the_variables_alone_capture() {
	vendors "$POCL"
	each_loader hello gpuprintf run --
}

test_a_driver_from_a_variable_is_captured() {
	local loader

	for loader in "$FAKE" "$WHEELS/wheel" "$WHEELS/cuda"; do
		[[ -d $loader ]] || continue
		vendors "$LAYER"
		OCL_ICD_FILENAMES=$POCL LD_LIBRARY_PATH=$loader hello
		[[ $loader == */wheel ]] ||
			OCL_ICD_VENDORS=/nowhere OCL_ICD_FILENAMES=$POCL LD_LIBRARY_PATH=$loader \
				hello gpuprintf run --
	done
}

test_the_new_loaders_take_it_as_a_layer() {
	local loader

	vendors "$POCL"
	mkdir layers
	echo "$LAYER" >layers/gpuprintf.lay
	for loader in "$FAKE" "$WHEELS/wheel"; do
		LD_LIBRARY_PATH=$loader OPENCL_LAYERS=$LAYER hello
		LD_LIBRARY_PATH=$loader OPENCL_LAYER_PATH=$PWD/layers hello
	done
}

test_a_launch_in_a_destructor_outlasts_the_loader() {
	vendors "$POCL"
	LD_LIBRARY_PATH=$FAKE OPENCL_LAYERS=$LAYER captures "hello 1" "$CLRUN" late="$KERNELS"
}

together() {
	vendors "$LAYER" "$POCL"
	hello gpuprintf run --
	hello other/bin/gpuprintf run --
	captures "hello from work-item 0: 0 steps" "$HELLO" 1
	vendors "$OTHER" "$POCL" "$LAYER"
	hello
	OPENCL_LAYERS=$OTHER:$LAYER hello
	captures "hello from work-item 0: 0 steps" other/bin/gpuprintf run -- "$HELLO" 1
}

test_several_ways_in_give_each_line_once() {
	each_loader together
}

several_drivers() {
	# An ocl-icd that knows version 2 sorts its tables away from under such a driver.
	export OCL_ICD_PLATFORM_SORT=none
	looks_native 3 "$LAYER" "$PWD"/{icd1,old,icd2}.so
	assert_contains "$(<with)" "extension found"
	looks_native 3 "$PWD/icd1.so" "$LAYER" "$PWD"/{old,icd2}.so
	looks_native 3 "$PWD"/{old,oldest,icd1,icd2}.so "$LAYER"
	unset OCL_ICD_PLATFORM_SORT
	looks_native 3 "$PWD/old.so" "$LAYER" "$POCL" "$PWD/icd1.so"
}

test_a_program_sees_the_same_drivers() {
	each_loader several_drivers
}

# Intel's has no platform here, and ocl-icd may then crash by itself: see stub/ocl-icd.c.
test_the_installed_drivers_start() {
	no_sanitizer "Intel's driver aborts"
	mapfile -t drivers < <(grep -hv libgpuprintf /etc/OpenCL/vendors/*.icd)
	vendors "$LAYER" "${drivers[@]}"
	each_loader hello
}

# ocl-icd would call through freed memory.
last_driver() {
	looks_native "$1" "$LAYER" "$PWD/icd1.so"
	assert_contains "$(<with)" "extension found"
}

test_the_last_driver_keeps_its_extensions() {
	each_loader last_driver 1
	GPUPRINTF_CAPTURE=0 each_loader last_driver 0
}

test_no_driver_is_no_driver() {
	each_loader looks_native 0 "$LAYER"
	assert_contains "$(<with)" "result -1001"
}

test_a_loader_may_be_closed_and_opened_again() {
	local loader

	vendors "$LAYER" "$PWD/icd2.so"
	for loader in "${LOADERS[@]}"; do
		loader+=/libOpenCL.so.1
		said "$CLLIST" "$loader" close "$loader" close >out
		assert_eq 2 "$(grep -c "driver icd2.so gpuprintf [^ ]*$" out)" "$loader"
		said gpuprintf run -- "$CLLIST" "$loader" close "$loader" close >out
		assert_eq 2 "$(grep -c "driver icd2.so gpuprintf [^ ]*$" out)" "$loader under run"
	done
}

# Each hook adds one suffix.
test_two_loaders_are_both_hooked_once() {
	local first second wrapper

	vendors "$LAYER" "$PWD/icd1.so"
	for first in "${LOADERS[@]/%//libOpenCL.so.1}"; do
		for second in "${LOADERS[@]/%//libOpenCL.so.1}"; do
			for wrapper in env "gpuprintf run --"; do
				# shellcheck disable=SC2086
				said $wrapper "$CLLIST" "$first" "$second" "$first" >out
				assert_eq 3 "$(grep -c "driver icd1.so gpuprintf [^ ]*$" out)" \
					"$wrapper $first $second"
			done
		done
	done
}

test_a_missing_part_leaves_programs_native() {
	vendors "$OTHER" "$POCL"
	rm other/lib/libgpuprintf.so*
	each_loader stays_native
	OPENCL_LAYERS=$OTHER OCL_ICD_FILENAMES=$OTHER each_loader stays_native
	rm "$OTHER"
	each_loader stays_native
}

only_the_stub() {
	assert_eq libgpuprintf-opencl "$(said "$@" libOpenCL.so.1 "$SOFTWARE" | tail -n 1)"
}

test_a_program_may_opt_out() {
	vendors "$LAYER" "$POCL"
	assert_eq "libgpuprintf libgpuprintf-opencl" "$("$CLLIST" libOpenCL.so.1 "$SOFTWARE" | tail -n 1)"
	export GPUPRINTF_CAPTURE=0 OPENCL_LAYERS=$LAYER OCL_ICD_FILENAMES=$LAYER
	each_loader stays_native
	each_loader only_the_stub "$CLLIST"
}

test_a_program_that_asks_is_captured_all_the_same() {
	vendors "$OTHER" "$POCL"
	GPUPRINTF_CAPTURE=0 OPENCL_LAYERS=$OTHER OCL_ICD_FILENAMES=$OTHER \
		each_loader captures "hello from work-item 0: 0 steps" "$HELLO" 1
}

# Debian's loader heeds OCL_ICD_VENDORS even there.
test_a_set_group_id_program_is_left_alone() {
	need_root
	no_sanitizer "its options are not read"
	vendors "$LAYER" "$PWD/icd1.so"
	install -m 2755 -g 65534 "$CLLIST" cllist
	install -m 2755 -g 65534 "$(command -v id)" id
	[[ $(./id -g) == 65534 ]] || skip "this file system ignores the bit"
	assert_contains "$(said ./cllist libOpenCL.so.1)"$'\n' $'driver icd1.so\n'
	only_the_stub ./cllist
}

test_init_gets_into_a_loader_that_has_started() {
	local program=local=$GPF_BUILD/selftests/copies/opencl.so

	vendors "$POCL"
	each_loader captures "hello 1" "$GPF_BUILD/selftests/copies/client" "$program" main=finish \
		"local=$GPF_BUILD/lib/libgpuprintf.so.0" call=gpuprintf_opencl_init \
		"$program" "main=build=$KERNELS,run=hello,finish"
}

# Without the stub, a loader is as one that reads none of the variables.
test_init_asks_whether_anything_was_hooked() {
	rm "$OTHER"
	export LD_LIBRARY_PATH=$PWD/other/lib
	vendors "$POCL"
	captures "hello from work-item 0: 0 steps" "$HELLO" 1
	vendors "$PWD/oldest.so"
	assert_fails said "$HELLO" >out
	assert_eq "gpuprintf: no OpenCL driver lets gpuprintf in. Install one for OpenCL 1.2 or later" \
		"$(grep -v ^oldest.so out)"
}

test_a_loader_that_is_part_of_the_program_lets_it_in() {
	CLRUN=$FAKE/clrun in_either_order
}

test_one_line_says_when_a_loader_keeps_it_out() {
	LC_ALL=C sed 's/closedir/telldir\x00/g' "$FAKE/libOpenCL.so.1" >libOpenCL.so.1
	vendors "$LAYER" "$POCL"
	LD_LIBRARY_PATH=$PWD said "$CLRUN" build="$KERNELS" run=hello finish >out
	assert_match "$(<out)" $'^gpuprintf: OpenCL printf is not captured: the ICD loader [^\n]*\nhello 1$'
	LD_LIBRARY_PATH=$PWD hello gpuprintf run --
}

# What the process has, once it has built and run a kernel. PoCL's cache has a folder for each build.
footprint() {
	local have='ls /proc/$PPID/task | wc -l; ls /proc/$PPID/fd; cat /proc/$PPID/task/*/children | wc -w
		grep -E "^Vm(Lck|Pin)" /proc/$PPID/status; grep -E "memfd|/dev/gpuprintf" /proc/$PPID/maps
		find pocl -name program.bc | wc -l'

	rm -rf pocl
	POCL_CACHE_DIR=pocl said "$CLRUN" build="$1" run=hello read=1 shell="$have"
}

test_a_program_that_never_prints_pays_nothing() {
	echo 'kernel void hello(global int *p) { *p = 7; }' >quiet.cl
	unset GPUPRINTF_OUTPUT
	vendors "$POCL"
	footprint quiet.cl >without
	assert_eq 1 "$(tail -n 1 without)" "builds"
	vendors "$LAYER" "$POCL"
	footprint quiet.cl | diff without -
	# One that does print shows that all this can be seen.
	footprint "$KERNELS" >printing
	assert_eq 2 "$(tail -n 1 printing)" "builds"
	assert_contains "$(<printing)" memfd
}

test_pyopencl_from_pypi_is_captured() {
	local python=(/usr/bin/python3 script.py) choice

	no_sanitizer "Python has none"
	cat >script.py <<-'END'
		import os, sys

		os.environ["OCL_ICD_VENDORS"] = sys.argv[1]
		import pyopencl as cl

		assert "opencl-loaders" in cl.__file__
		(platform,) = cl.get_platforms()
		queue = cl.CommandQueue(cl.Context(platform.get_devices()))
		source = 'kernel void k(void) { printf("from the kernel\\n"); }'
		cl.Program(queue.context, source).build().k(queue, (1,), None).wait()
	END
	export PYTHONPATH=$WHEELS/python PYOPENCL_NO_CACHE=1
	vendors "$LAYER" "$POCL"
	captures "from the kernel" "${python[@]}" vendors
	echo "$POCL" >one.icd
	for choice in "$PWD/one.icd" ./one.icd one.icd "$POCL"; do
		captures "from the kernel" gpuprintf run -- "${python[@]}" "$choice"
		assert_eq "from the kernel" \
			"$(said gpuprintf run -- env GPUPRINTF_CAPTURE=0 "${python[@]}" "$choice")"
	done
}

tap_main
