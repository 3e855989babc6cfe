# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the tests of the code that clang makes of the writer for AMD's GPUs.

# shellcheck disable=SC2034
HERE=$GPF_SRC/selftests/amdgcn
INCLUDE=$GPF_SRC/lib/include
export PYTHONDONTWRITEBYTECODE=1

# build CLANG GPU ARGUMENT...: a program, linked with the library.
build() {
	"$GPF_SRC/selftests/lib/hip-cc" "$1" --offload-arch="$2" -I"$INCLUDE" -I"$GPF_SRC/uapi" \
		"${@:3}" -L"$GPF_BUILD/lib" -lgpuprintf -Wl,-rpath,"$GPF_BUILD/lib"
}

# compile CLANG GPU ARGUMENT...: device code alone, with none of HIP.
compile() {
	"clang-$1" -x hip --cuda-device-only --no-gpu-bundle-output --offload-arch="$2" -nogpulib \
		-nogpuinc -O3 -Wall -Wextra -Werror -I"$INCLUDE" -I"$GPF_SRC/uapi" "${@:3}"
}

# usage OBJECT: for each kernel, "NAME VGPRS SGPRS SCRATCH".
usage() {
	llvm-readelf-22 --notes "$1" | awk '/^    \./ { is[$1] = $2 } $1 == ".vgpr_count:" {
		print is[".name:"], $2, is[".sgpr_count:"], is[".private_segment_fixed_size:"] }'
}

# on [OPTION]... GPU COMMAND...
on() {
	GPUPRINTF_OUTPUT=${GPUPRINTF_OUTPUT:-stdout} timeout 200 "$GPF_SRC/selftests/lib/with-amdgpu" "$@"
}
