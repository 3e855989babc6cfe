# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Where things are, for the runner, tests and benchmarks.

GPF_SRC=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
GPF_BUILD=$(cd "$GPF_SRC" && realpath -m "${GPF_BUILD:-build}")
# In the guest, the installed programs are the ones under test.
[[ ${GPF_GUEST:-} || :$PATH: == *:$GPF_BUILD/bin:* ]] || PATH=$GPF_BUILD/bin:$PATH
# Compilers that this system does not have; see scripts/older-compilers.
[[ :$PATH: == *:$GPF_BUILD/compilers:* ]] || PATH=$PATH:$GPF_BUILD/compilers
export GPF_SRC GPF_BUILD PATH
# Debian 13's PyOpenCL asks for a module that Debian 13 does not have.
export PYTHONWARNINGS='ignore:Unable to import recommended hash'

# In a tree from scripts/bundle: the libraries that this machine turns out to lack.
if [[ -d $GPF_BUILD/carried ]]; then
	mkdir -p "$GPF_BUILD/lacking"
	for name in $(find "$GPF_BUILD"/{bin,lib/gpuprintf} -maxdepth 1 -xtype f -exec ldd {} + |
		awk '/=> not found/ { print $1 }'); do
		[[ ! -e $GPF_BUILD/carried/$name ]] || ln -sf "../carried/$name" "$GPF_BUILD/lacking"
	done
	export LD_LIBRARY_PATH=$GPF_BUILD/lacking${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi

# For tests that need a download, such as HIP, and go on to move HOME or XDG_CACHE_HOME.
keep_downloads() {
	# shellcheck source=/dev/null
	GPUPRINTF_CACHE=$(. "$GPF_SRC/scripts/lib/common.sh" && echo "$CACHE")
	export GPUPRINTF_CACHE
}

have_gpu() {
	nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null
}

# Runs the calling script again from the top, with a journald of its own.
need_journald() {
	[[ ${GPF_JOURNAL:-} ]] || exec "$GPF_SRC/selftests/lib/with-journald" bash "$0" "$@"
}

# wait_for [-t SECONDS] COMMAND...: retries COMMAND until it succeeds.
wait_for() {
	local limit=30 start=$SECONDS

	if [[ $1 == -t ]]; then
		limit=$2
		shift 2
	fi
	until "$@"; do
		if ((SECONDS - start > limit)); then
			echo "still false after $limit s: $*" >&2
			return 1
		fi
		sleep 0.05
	done
}
