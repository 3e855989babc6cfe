#!/bin/bash
# SPDX-License-Identifier: MIT
# "gpuprintf decode" and the vendor drain. The peer is the same kernel, as C that calls glibc's
# printf. The drain's time includes running the kernel on the CPU, and making a ring.
. "$(dirname "$0")/../lib/env.sh"
. "$GPF_SRC/selftests/bench/scale.sh"

export GPUPRINTF_OUTPUT=stdout
launch=$GPF_BUILD/selftests/vendor/launch

# build KIND SITES: each work-item takes the next of that many calls, a power of two.
build() {
	local body site source=k.cl

	body=$(for ((site = 0; site < $2; site++)); do
		printf 'case %d: printf("site %d item %%d of %%s: %%f\\n", i, "row", i * 0.25f); break;\n' \
			$site $site
	done)
	body="void k(int i) { switch (i & ($2 - 1)) { $body } }"
	if [[ $1 == hip ]]; then
		source=k.hip
		echo 'extern "C" __attribute__((device)) int printf(const char *, ...);' \
			'extern "C" __attribute__((global))' "$body" >$source
	else
		echo "kernel $body" >$source
	fi
	"$GPF_SRC/selftests/vendor/lower" "$1" "$PWD/$source" k 2>messages || { cat messages >&2 && false; }
	cc -O2 -o native -include stdio.h -include stdlib.h -x c - <<<"$body
		int main(int c, char **v) { for (int i = 0, n = atoi(v[1]); i < n; i++) k(i); }"
}

# measure KIND SITES CALLS
measure() {
	local name count address=()
	local -A options

	build "$1" "$2"
	[[ $1 != zebin ]] || address=(-a)
	timed peer ./native "$3"
	for name in tenth ours; do
		count=$3
		[[ $name == ours ]] || count=$(($3 / 10))
		options[$name]="-n $count -s $((count < 131072 ? 4 << 20 : 40 * count))"
		# shellcheck disable=SC2086 # several words
		"$launch" ${options[$name]} -o dump k
		timed $name gpuprintf decode --binary k.bin dump
		head -n "$count" peer.out | cmp - $name.out
	done
	row "decode $1, $2" "printf, $3"
	for name in tenth ours; do
		# shellcheck disable=SC2086
		timed $name "$launch" ${options[$name]} "${address[@]}" k
	done
	cmp peer.out ours.out
	head -n $(($3 / 10)) peer.out | cmp - tenth.out
	row "drain $1, $2" "printf, $3"
}

# The reset, the kernel, the drain and a line of the runtime's own, for ten calls.
small_drains() {
	build amd 1
	timed peer stdbuf -oL ./native 110000
	timed tenth "$launch" -t 0 -n 10 -l 1000 -s 4096 k
	timed ours "$launch" -t 0 -n 10 -l 10000 -s 4096 k
	head -n 100000 peer.out | cmp - <(grep -v ^launch ours.out)
	head -n 10000 peer.out | cmp - <(grep -v ^launch tenth.out)
	row "10000 small drains" "line-buffered"
}

heading "Kind, call sites         Peer, calls"
for sites in 1 256; do
	measure amd $sites 1000000
	measure hip $sites 1000000
	# Intel's buffer holds no more.
	measure zebin $sites 100000
	measure patchtokens $sites 100000
done
small_drains
