# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# NVIDIA's tools, and the stand-in driver. Source it after tap.sh.

HERE=$GPF_SRC/selftests/cubin
BUILT=$GPF_BUILD/selftests/cubin
TOOLS=$("$GPF_SRC/scripts/nvidia-tools") || exit
PATH=$TOOLS:$PATH
export PYTHONDONTWRITEBYTECODE=1

# ARCH, or ARCH-12 for the older compiler, which before sm_100 also writes the older ELF flags.
TARGETS=({70,75,90,120}-12 75 80 86 87 88 89 90a 100a 100f 103a 107a 110a 120a 121a)

tool() {
	"$BUILT/tool" "$@"
}

# assemble TARGET PTX CUBIN [OPTION]...
assemble() {
	local arch=${1%-12}

	"ptxas${1#"$arch"}" -w -arch="sm_$arch" "$2" -o "$3" "${@:4}"
}

# cubin NAME [TARGET]: makes the file NAME from NAME.ptx.
cubin() {
	assemble "${2:-90}" "$HERE/$1.ptx" "$1"
}

# linked TARGET PTX CUBIN: as -rdc makes it.
linked() {
	assemble "$1" "$2" part.cubin -c
	nvlink -arch="sm_${1%-12}" part.cubin -o "$3"
}

# fatbin FILE [OPTION | ARCH:PART]...: a part whose name ends in .ptx is PTX.
fatbin() {
	local word kind options=()

	for word in "${@:2}"; do
		[[ $word == *.ptx ]] && kind=ptx || kind=elf
		[[ $word == -* ]] || word=--image3=kind=$kind,sm=${word%%:*},file=${word#*:}
		options+=("$word")
	done
	fatbinary --create="$1" "${options[@]}"
}

# stand_in COMMAND...: over the stand-in driver, with a cache of the test's own.
stand_in() {
	mkdir -p cache
	LD_LIBRARY_PATH=${DRIVER:-$BUILT}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} XDG_CACHE_HOME=$PWD/cache \
		"$@" 2>&1 || fail "status $? from: $*"
}

# trace STEP...: all that the client, the driver and the library say. Lines go to the file "lines".
trace() {
	stand_in gpuprintf run -o json:lines -- "$BUILT/${CLIENT:-client}" "$@"
}

# client STEP...: the same, without the library's own work.
client() {
	trace "$@" | sed -E '/^(event|ring|compile .*--compile-only)/d'
}

# lines LINE...
lines() {
	printf '%s\n' "$@"
}

# notice KERNEL WHY
notice() {
	echo "gpuprintf: the kernel $1 and the rest of its module keep CUDA's printf, which can lose lines: $2"
}

# each_target FUNCTION: makes a test of it for each target.
each_target() {
	local target

	for target in "${TARGETS[@]}"; do
		eval "test_${1}_for_sm_${target/-/_of_cuda_}() { $1 $target; }"
	done
}
