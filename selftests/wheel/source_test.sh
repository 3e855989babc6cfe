#!/bin/bash
# SPDX-License-Identifier: MIT
# "pip install" from git, on a machine that has little but a C compiler.
# timeout: 600
# shellcheck source=selftests/wheel/lib.sh
. "$(dirname "$0")/lib.sh"

# The archive for pip has the tree as it stands, committed or not.
make_clone() {
	mkdir "$1"
	tar -xf "$GPF_BUILD"/dist/*.tar.gz --strip-components=1 -C "$1"
	git -C "$1" init -q
	git -C "$1" add .
	git -C "$1" -c user.name=test -c user.email=test@example.invalid commit -qm test
}

test_from_git_with_no_development_packages() {
	local hidden

	mapfile -t hidden < <(
		printf '%s\n' /usr/include/{CL,vulkan,vk_video,spirv,systemd,libdrm,{lz4,zstd,gelf,libelf}.h} /usr/lib/llvm-*
		type -ap nvcc pkg-config g++ c++
		cc -print-file-name=liblz4.a
		cc -print-file-name=libzstd.a
	)
	# This compiler has no C++ runtime.
	mkdir tools
	install /dev/stdin tools/cc <<-'END'
		#!/bin/sh
		case $* in *=libsupc++.a) exec echo libsupc++.a ;; esac
		exec gcc "$@"
	END
	make_clone clone
	new_venv "my env"
	mkdir "my tmp"
	PATH=$PWD/tools:$PATH TMPDIR="$PWD/my tmp" CFLAGS=-no-such-flag \
		without "${hidden[@]}" -- python -m pip install -q "git+file://$PWD/clone"
	rm -rf clone "my tmp"
	check_installation
	test -s "$(gpuprintf --install-dir)/licenses/libc++abi"
}

test_a_missing_tool_is_named() {
	local build=("$GPF_SRC/wheel/build" none none /usr/bin/python3)

	CC=no-such-cc assert_fails "${build[@]}" 2>error
	assert_contains "$(<error)" "needs no-such-cc"
	assert_fails without /usr/include/python3* -- "${build[@]}" 2>error
	assert_contains "$(<error)" "Python.h, from python3-dev"
}

# layout [OPTION]...: the size of OpenCL's table of functions, and the place of each that we use.
layout() {
	{
		echo '#include <CL/cl_icd.h>'
		echo 'long size = sizeof(cl_icd_dispatch);'
		grep -oP 'SLOT\(\d+, \K\w+' "$GPF_SRC/wheel/include/CL/cl_icd.h" |
			sed 's/.*/long at_& = 1 + __builtin_offsetof(cl_icd_dispatch, &);/'
	} | cc -w -DCL_TARGET_OPENCL_VERSION=300 "$@" -xc -S -o - -
}

test_the_stand_in_for_opencls_header_agrees_with_it() {
	layout >theirs
	grep -q at_clFinish theirs
	layout -I"$GPF_SRC/wheel/include" | diff theirs -
}

# vulkan_layout [OPTION]...: the sizes, places and numbers that the stand-in gives.
vulkan_layout() {
	{
		echo '#include <vulkan/vk_layer.h>'
		awk '/^typedef/ { count = 0 }
			match($0, /[ *](p[A-Za-z]+|sType|function|loader[A-Za-z]+);/) {
				fields[count++] = ($0 ~ /^\t\t/ ? "u." : "") substr($0, RSTART + 1, RLENGTH - 2)
			}
			sub(/^} /, "") && sub(/;/, "") {
				print "long v" n++ " = sizeof(" $0 ");"
				for (i = 0; i < count; i++)
					print "long v" n++ " = 1 + __builtin_offsetof(" $0 ", " fields[i] ");"
			}' "$GPF_SRC/wheel/include/vulkan/vk_layer.h"
		grep -oE '\b[A-Z_]*(LAYER|LOADER)_[A-Z_]{4,}\b' "$GPF_SRC/wheel/include/vulkan/vk_layer.h" |
			sed 's/.*/long of_& = 1 + &;/'
	} | cc -w "$@" -xc -S -o - -
}

test_the_stand_in_for_vulkans_header_agrees_with_it() {
	vulkan_layout >theirs
	(($(grep -c quad theirs) + $(grep -c xword theirs) > 30))
	vulkan_layout -I"$GPF_SRC/wheel/include" | diff theirs -
}

tap_main
