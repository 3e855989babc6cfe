# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the OpenCL tests share. With OPENCL_ON=nvidia they run on NVIDIA's driver instead of PoCL.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

CLRUN=$GPF_BUILD/selftests/opencl/clrun
LAYER=$GPF_BUILD/lib/gpuprintf/libgpuprintf-opencl.so
# shellcheck disable=SC2034
KERNELS=$GPF_SRC/selftests/opencl/kernels.cl

export GPUPRINTF_OUTPUT=stdout
export XDG_CACHE_HOME=${TMPDIR:-/tmp}/opencl-cache
# With this set, a test finds what PoCL compiled for it the last time.
if [[ ${GPF_POCL_CACHE:-} && ! -e $XDG_CACHE_HOME/pocl ]]; then
	mkdir -p "$XDG_CACHE_HOME" "$GPF_POCL_CACHE/${0##*selftests/}"
	ln -s "$GPF_POCL_CACHE/${0##*selftests/}" "$XDG_CACHE_HOME/pocl"
fi
# Threads must meet on every machine, and must not swamp a large one.
export POCL_MAX_PTHREAD_COUNT=4
# PoCL and LLVM never free what they set up.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0

if [[ ${OPENCL_ON:-} == nvidia ]]; then
	have_gpu || skip "needs an NVIDIA GPU"
	export CLRUN_PLATFORM=NVIDIA
else
	# Other drivers only slow the start, and Intel's aborts under a sanitizer.
	export OCL_ICD_VENDORS=$XDG_CACHE_HOME/vendors
	mkdir -p "$OCL_ICD_VENDORS"
	cp /etc/OpenCL/vendors/pocl.icd "$OCL_ICD_VENDORS"
fi

# vendors LIBRARY...: a folder of .icd files for OCL_ICD_VENDORS, which is read in that order.
vendors() {
	local file

	# The CUDA toolkit's loader needs the slash.
	export OCL_ICD_VENDORS=$PWD/vendors/
	rm -rf vendors
	mkdir vendors
	for ((file = 0; file < $#; file++)); do
		touch "vendors/$file.icd"
	done
	while read -r file; do
		echo "$1" >"$file"
		shift
	done < <(find vendors -type f)
}

need_pocl() {
	[[ ! ${OPENCL_ON:-} ]] || skip "is about PoCL"
}

# each_memory FUNCTION [DISGUISE...]
each_memory() {
	local disguise all=("${@:2}")

	[[ ! ${OPENCL_ON:-} ]] || all=("")
	((${#all[@]})) || all=("" mapped copied)
	for disguise in "${all[@]}"; do
		echo "as ${disguise:-itself}"
		DISGUISE=$disguise "$1"
	done
}

native() {
	"$CLRUN" "$@"
}

# Fails if gpuprintf has anything to say: native printf would pass many of these tests.
captured() {
	unwarned with_warnings "$@"
}

with_warnings() {
	(become_captured "$@")
}

become_captured() {
	OPENCL_LAYERS=${DISGUISE:+$GPF_BUILD/selftests/opencl/disguise.so:}$LAYER \
		OCL_ICD_FILENAMES=${OCL_ICD_FILENAMES:+$OCL_ICD_FILENAMES:}$LAYER exec "$CLRUN" "$@"
}

# Prints what went through the ring, and fails if anything went around it.
through_ring() {
	rm -f ring.txt
	GPUPRINTF_OUTPUT=file:ring.txt captured "$@" >around.txt
	assert_eq "" "$(<around.txt)" "printed natively"
	cat ring.txt
}

# check_lines COUNT <TEXT: each of count()'s lines is there once, and nothing else is.
check_lines() {
	awk -v count="$1" '
		$0 != sprintf("item %d of %d value %f", $2, count, $2 / 2) || $2 >= count || seen[$2]++ {
			print "bad line " NR ": " $0
			exit bad = 1
		}
		END {
			if (!bad && NR != count)
				print NR " lines, not " count
			exit bad || NR != count
		}' >&2
}

# calls WHAT COUNT KIND: the "source" of a kernel k() with COUNT calls, or the "lines" of its first
# 64 work-items. KIND is plain; mixed, for 125 lists of types, strings and vectors among them; or
# typed, for those with gpuprintf().
calls() {
	awk -v what="$1" -v count="$2" -v kind="$3" 'BEGIN {
		split("%d|%f|%s|%v2hld|%lu", formats, "|")
		split("i|i * .5f|\"text\"|(int2)(i, 7)|(ulong)i", values, "|")
		split("%d|%f|text|%d,7|%d", shown, "|")
		if (what == "source")
			print "kernel void k(global int *p) { int i = get_global_id(0);"
		for (n = 0; n < count; n++) {
			format = line = "call " n
			arguments = ""
			for (i = 0; i < (kind == "plain" ? 2 : 3); i++) {
				type = 1 + (kind == "plain" ? i : int(n / 5 ^ i) % 5)
				format = format " " formats[type]
				arguments = arguments ", " values[type]
				line = line " " (type == 3 ? shown[type] : sprintf(shown[type], type == 2 ? n / 2 : n))
			}
			if (what == "source")
				printf "if (i == %d) %sprintf(\"%s\\n\"%s);\n", n, kind == "typed" ? "gpu" : "", format, arguments
			else if (n < 64)
				print line
		}
		if (what == "source")
			print "}"
	}'
}
