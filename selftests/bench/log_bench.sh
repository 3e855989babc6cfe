#!/bin/bash
# SPDX-License-Identifier: MIT
# Each mode of "gpuprintf log", on a job of four ranks. A peer works on the text that journalctl
# shows, where that can do the job; or else on a file of the lines, which is ready before it starts.
# Then the same command on JSON files: beside jq, and for its memory on ten million lines.
# shellcheck source=selftests/daemon/common.sh
. "$(dirname "$0")/../daemon/common.sh"
. "$GPF_SRC/selftests/bench/scale.sh"
export LC_ALL=C TZ=UTC

# In each block all threads print one text, and then one of their own. Every 50th block warns.
calls() {
	awk -v blocks="$1" 'BEGIN {
		print "kernel void ns::scale<float>(float*, int)"
		for (b = 0; b < blocks; b++) {
			printf "1 %d,0,0 0-63 6 src/scale.cu 12 start of the step\n", b
			printf "1 %d,0,0 0-63 %d src/scale.cu 40 y[%%d] is 0.%d\n", b, b % 50 ? 6 : 4, b * 7919
		}
	}'
}

# record NAME BLOCKS: makes the journal NAME, and NAME.text: its lines, as shown but for the times.
record() {
	local rank pid

	setup
	calls "$2" >specs
	for rank in 0 1 2 3; do
		SLURM_JOB_ID=7 RANK=$rank "$GPF_BUILD/selftests/cli/grid" <specs &
		pid=$!
		wait $pid
		wait_drained
		awk -v who="$HOSTNAME grid[$pid] rank $rank gpu 0 kernel ns::scale" 'NR > 1 {
			text = $0
			sub(/.*scale.cu [0-9]+ /, "", text)
			for (t = 0; t < 64; t++)
				printf "%s block %s thread %d,0,0 scale.cu:%d%s: " text "\n",
					who, $2, t, $6, $4 == 4 ? " warn" : "", t
		}' specs
	done >"$1.text"
	journalctl --sync
	mkdir "$1"
	cp "$GPF_JOURNAL"/*/*.journal "$1"
}

timeless() { cut -d' ' -f4-; }
bare() { cut -d: -f5- | cut -c2-; }
by_thread() { sort -s -n -k4,4 -k10,10 -k12,12; }
# Of JSON and traces, the text, block and thread of each line.
places() { awk '{ print substr($0, index($0, ": ") + 2) "|" $10 "|" $12 }'; }
json_places() {
	awk 'function value(key, end,    at, rest) {
		at = index($0, key)
		rest = substr($0, at + length(key))
		return at ? substr(rest, 1, index(rest, end) - 1) : ""
	}
	index($0, "\"block\":") {
		print value("message\":\"", "\"") value("name\":\"", "\"") "|" value("block\":[", "]") \
			"|" value("thread\":[", "]")
	}'
}
# A line for each thread of a box, in order.
unfold() {
	awk '$1 ~ /^[A-Z][a-z][a-z]$/ {
		sub(/^ *[^ ]+ [^ ]+ [^ ]+ /, "")
		sub(/ launch 1/, "")
		nb = split($10, b, /[-,]/)
		nt = split($12, t, /[-,]/)
		for (i = b[1]; i <= b[nb - 2]; i++) {
			for (j = t[1]; j <= t[nt - 2]; j++) {
				$10 = i ",0,0"
				$12 = j ",0," t[nt]
				print
			}
		}
	}' | by_thread
}
last_lines() { grep -v 'cu:12:' | sed 's/ scale.cu:40//'; }

# measure OPTIONS PEER SHOWN EXPECTED: SHOWN of the output must equal EXPECTED of the job's lines.
measure() {
	local name

	for name in tenth ours; do
		# shellcheck disable=SC2086 # several words
		timed $name gpuprintf log --directory $name $1
		cmp <(eval "$3" <$name.out) <(eval "$4" <$name.text)
	done
	[[ -e "$2.cost" ]] || RUNS=1 timed "$2" bash -o pipefail -c "${peers[$2]}"
	cp "$2.cost" peer.cost
	row "${1:-text}" "$2"
}

# It catches up with all of the lines, and ends with its reader.
follow() {
	local name

	for name in tenth ours; do
		timed $name bash -c "gpuprintf log -D $name -f -n all | head -n $(wc -l <$name.text)"
		timeless <$name.out | cmp - $name.text
	done
	timed peer bash -c "${peers[journalctl]} -f -n all | head -n $(wc -l <ours.text)"
	row --follow "journalctl -f"
}

journal='journalctl -q --all --directory ours GPUPRINTF_FORMAT=1'
declare -A peers=(
	[journalctl]="$journal -o short-precise"
	[journalctl -o cat]="$journal -o cat"
	[journalctl -n]="$journal -o cat -n 10"
	[journalctl -p]="$journal -o short-precise -p warning"
	[journalctl RANK=]="$journal -o short-precise GPUPRINTF_RANK=1"
	[journalctl | grep]="$journal -o cat | grep -Ei 'nan|inf|\\.7919'"
	[journalctl | jq]="$journal -o json | jq -c '{ message: (.MESSAGE / \"\\n\")[], rank: .GPUPRINTF_RANK }'"
	[journalctl | uniq]="$journal -o cat | uniq -c"
	[journalctl | tail]="$journal -o cat | tail -n 50000"
	[sort]='sort -s -n -k4,4 -k10,10 -k12,12 ours.text'
	[awk]="awk '{ last[\$4, \$10, \$12] = \$0 } END { for (k in last) print last[k] }' ours.text"
)

start_daemon {User,Machine}JournalBudget=1T
record tenth 200
record ours 2000
setup
"$GPF_BUILD/selftests/core/printer" flood=10000000
wait_drained
journalctl --sync
mkdir flood
cp "$GPF_JOURNAL"/*/*.journal flood
stop_daemon

heading "1,024,000 lines          Peer"
set -f
measure "" journalctl timeless cat
measure --bare "journalctl -o cat" cat bare
measure --json "journalctl | jq" json_places places
measure "--trace -" "journalctl | jq" json_places places
measure "--sort time" sort timeless cat
measure "--sort rank" sort timeless cat
measure "--sort thread" sort timeless by_thread
measure --collapse "journalctl | uniq" unfold by_thread
measure --last awk unfold last_lines
follow
measure "--tail 10" "journalctl -n" timeless "tail -n 10"
measure "--tail 50000" "journalctl | tail" timeless "tail -n 50000"
measure "--job 7 -c grid -S -1h" journalctl timeless cat
measure "--rank 1" "journalctl RANK=" timeless "grep ' rank 1 '"
measure "--level warn" "journalctl -p" timeless "grep ' warn: '"
measure "--block 7 --thread 0-9" "journalctl | grep" timeless "grep ' block 7,0,0 thread .,'"
measure "--site scale.cu:40" "journalctl | grep" timeless "grep cu:40"
measure '-g nan|inf|\.7919' "journalctl | grep" timeless "grep ' 0\.7919'"
measure '-ig nan|inf|\.7919' "journalctl | grep" timeless "grep ' 0\.7919'"

# versus_jq OPTIONS PROGRAM: both must give the same lines, and ours five times as fast.
versus_jq() {
	local name

	for name in tenth ours; do
		# shellcheck disable=SC2086 # several words
		timed $name gpuprintf log $name.json $1
	done
	RUNS=1 timed peer jq -rc "$2" ours.json
	if [[ $1 == *--json* ]]; then
		cmp <(jq -Sc . ours.out) <(jq -Sc . peer.out)
	else
		cmp ours.out peer.out
	fi
	row "$1" jq
	paste {ours,peer}.cost | awk '{ exit $3 < 5 * $1 }' || missed+=("$1 is not five times jq")
}

# peak OPTION...: in MiB, on each of the large files and on the large journal.
peak() {
	local name

	printf '%-44s' "${*:-text}"
	for name in few.json many.json -Dflood; do
		rm -f costs
		"$GPF_BUILD/selftests/bench/cost" costs gpuprintf log $name "$@" >/dev/null
		awk '{ printf " %7.0f ms %4.0f MiB", $1, $2 / 1024; exit $2 >= 256 * 1024 }' costs ||
			missed+=("$* takes 256 MiB or more")
	done
	echo
}

missed=()
lines=$GPF_SRC/selftests/cli/json-lines
"$lines" 50000 4096 >tenth.json
"$lines" 500000 4096 >ours.json
echo
heading "500,000 JSON lines       Peer"
versus_jq --bare .message
versus_jq "--bare -B 7 -T 0-9" 'select(.block[0] == 7 and .thread[0] <= 9) | .message'
versus_jq "--bare -k step -r 0" 'select((.kernel | contains("step")) and .rank == 0) | .message'
versus_jq "--bare -g nan|inf|77\.5" 'select(.message | test("nan|inf|77\\.5")) | .message'
versus_jq "--json -B 0-3" 'select(.block[0] <= 3)'

"$lines" 10000000 4096 >few.json
"$lines" 10000000 10000000 1 >many.json
printf '\n%-44s %19s %19s %19s\n' "Ten million lines" "4,096 threads" "a block for each" "a host's journal"
peak
peak --json
peak --tail 9000000
peak --collapse
peak --last
peak --last --json
peak --sort time
peak --sort thread --collapse
peak --trace -
peak --trace - --collapse
((${#missed[@]} == 0)) || { printf 'Missed: %s\n' "${missed[@]}" && exit 1; }
