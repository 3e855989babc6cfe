# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of "make wheel" and "pip install" share.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"
keep_downloads
# First, as OpenCL's moves the cache that holds NVIDIA's tools.
# shellcheck source=selftests/cubin/lib.sh
. "$GPF_SRC/selftests/cubin/lib.sh"
# shellcheck source=selftests/opencl/lib.sh
. "$GPF_SRC/selftests/opencl/lib.sh"
# shellcheck source=selftests/install/vulkan.sh
. "$GPF_SRC/selftests/install/vulkan.sh"

WHEEL=$(echo "$GPF_BUILD"/dist/*.whl)
[[ -e $WHEEL ]] || skip 'needs "make wheel"'
COUNT=$GPF_SRC/selftests/install/count.c
# The build's own command must not stand in for the installed one.
PATH=${PATH//$GPF_BUILD\/bin:/}
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore GPUPRINTF_MODE=private
unset PYTHONDONTWRITEBYTECODE

# new_venv FOLDER [PYTHON]: makes one, and puts it on PATH.
new_venv() {
	"${2:-/usr/bin/python3}" -m venv "$1"
	PATH=$(realpath "$1")/bin:$PATH
}

install_wheel() {
	python -m pip install -q --no-index "$@" "$WHEEL"
}

# without PATH... -- COMMAND...: runs it where those files and folders are empty.
without() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare -rm bash -ec 'for (( ; $#; )); do
		[[ $1 != -- ]] || exec "${@:2}"
		if [[ -d $1 ]]; then mount -t tmpfs none "$1"; elif [[ -e $1 ]]; then mount --bind /dev/null "$1"; fi
		shift
	done' - "$@"
}

# Makes ./count from what pkg-config says of the installation on PATH.
compile_count() {
	eval "cc -o count \"\$COUNT\" $(PKG_CONFIG_PATH="$(gpuprintf --install-dir)/lib/pkgconfig" \
		pkg-config --cflags --libs gpuprintf gpuprintf-vendor)"
}

# The lines go to a file, which the native printf cannot reach.
check_opencl() {
	lines 'kernel void k(global int *p) { printf("hello %d\n", 7); }' >k.cl
	rm -f out
	assert_eq "" "$("$@" "$CLRUN" build=k.cl run=k finish 2>&1)"
	assert_eq "hello 7" "$(<out)"
}

# Through the front, from code that each of the two unpackers has to open.
check_cuda() {
	local mode

	cubin prints
	for mode in speed size; do
		fatbin packed --compress-all --compress-mode=$mode 90:prints
		assert_contains "$(trace image=packed load run=_Z5printi wait)" "run on 0: print(int)"
	done
}

# check_python [COMMAND...]
check_python() {
	lines 'kernel void k(global int *p) { printf("n=%d\n", 7); }' >k.cl
	"$@" python "$GPF_SRC/selftests/wheel/capture.py" "$GPF_BUILD/selftests/copies/opencl.so" \
		build=k.cl run=k finish >out
	assert_eq "[('n=7', [7])]" "$(tail -n1 out)"
	lines '#version 450' '#extension GL_EXT_debug_printf : require' \
		'void main() { debugPrintfEXT("n=%d", 8); }' | glslangValidator -V --stdin -S comp -o k.spv
	"$@" python "$GPF_SRC/selftests/wheel/capture.py" "$GPF_BUILD/selftests/copies/vulkan.so" \
		pipeline=k.spv run=1 wait >out
	assert_eq "[('n=8', [8])]" "$(tail -n1 out)"
}

# The command on PATH, its libraries and headers, and the Python package that "python" finds.
check_installation() {
	check_opencl gpuprintf run -o file:out --
	check_cuda
	check_vulkan "$(gpuprintf --install-dir)"
	compile_count
	assert_eq $'hello 1\nhello 2' "$(./count hello 2)"
	assert_eq "$(gpuprintf --install-dir)/include" \
		"$(python -c 'import gpuprintf; print(gpuprintf.get_include())')"
	check_python
}
