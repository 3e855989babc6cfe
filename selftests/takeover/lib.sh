# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# Unchanged HIP programs on the real runtime. Source it after tap.sh.

no_sanitizer "the programs lack its runtime"
GPU=(timeout 100 "$GPF_SRC/selftests/lib/with-amdgpu" gfx90a)
keep_downloads
PROGRAMS=$(mktemp -d)
trap 'rm -r "$PROGRAMS"' EXIT
LINE="kernel 0 0 text end"

# compile NAME FLAG...: unchanged.hip lists its steps.
compile() {
	"$GPF_SRC/selftests/lib/hip-cc" 22 --offload-arch=gfx90a -O2 -Wno-format "${@:2}" \
		"$GPF_SRC/selftests/takeover/unchanged.hip" -o "$PROGRAMS/$1" || exit
}
