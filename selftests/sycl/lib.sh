# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of Intel's runtimes share. Source it after tap.sh.

NEO=$GPF_BUILD/selftests/sycl/neo
SPIRV=$GPF_BUILD/selftests/sycl/neo.spv
DRIVER=/usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1
# These give NEO a GPU whose commands go to a file. No other mode may be used: some open a socket.
NO_GPU=(NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp)

no_sanitizer "Intel's libraries load others with RTLD_DEEPBIND"

need_neo() {
	[[ -e $DRIVER ]] || skip "needs Intel's GPU driver, as Debian 12 has it"
}

# messages [FILE]: of the JSON output, with a + after each that is unfinished.
messages() {
	jq -r '.message + if .unfinished then "+" else "" end' "${1:-json}"
}

# assert_origin API: each object names that, and nothing that a runtime does not tell.
assert_origin() {
	assert_eq "$1" "$(jq -r .api json | sort -u)"
	assert_eq "" "$(jq -c 'select(.block or .thread or .kernel or .file or .line or .gpu)' json)"
}

# journal_is API TEXT
journal_is() {
	[[ $(journal "GPUPRINTF_API=$1") == "$2" ]]
}
