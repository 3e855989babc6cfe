#!/bin/bash
# SPDX-License-Identifier: MIT
# The README's and the guides' commands print what they show, on PoCL. Three others need more:
# whole-machine_test.sh, guest/kmod_driver_test.sh, and cli/gpu_test.sh for the deadlock in CUDA.
# timeout: 600
# shellcheck source=selftests/opencl/lib.sh
. "$(dirname "$0")/../opencl/lib.sh"
# shellcheck source=selftests/python/lib.sh
. "$GPF_SRC/selftests/python/lib.sh"
# shellcheck source=selftests/lib/guide.sh
. "$GPF_SRC/selftests/lib/guide.sh"

setup() {
	install_here
	ln -s "$GPF_SRC/examples" .
	# Debian's Python is the one that has PyOpenCL.
	ln -s /usr/bin/python3 prefix/bin
	export HOME=$PWD
}

test_the_readmes_run() {
	follow_guide ../README.md
}

test_the_readmes_python() {
	{ echo 'from softmax import run as train_step'; blocks python ../README.md; } >readme.py
	PYTHONPATH+=:examples/python python3 readme.py >out
	assert_match "$(tail -n 1 out)" '^exponentiate \([0-9]+, 0, 0\) \(0, 0, 0\) \(1\.0, 2\.71828'
}

test_see_all_my_lines() {
	follow_guide guides/all-lines.md
}

test_find_a_nan() {
	follow_guide guides/nan.md
}

test_find_a_hang() {
	follow_guide 'guides/hang.md#See where each thread stopped'
	follow_guide 'guides/hang.md#See it on a timeline'
	# The picture has seven rows of 13 marks, and one of 5.
	assert_eq '[13,13,13,13,13,13,13,5]' "$(jq -c '.traceEvents | map(select(.ph == "i")) |
		group_by(.args.block) | map(length)' timeline.json)"
}

test_quieten_a_noisy_kernel() {
	follow_guide guides/noisy-kernel.md
}

test_debug_one_rank_of_many() {
	follow_guide guides/one-rank.md
}

test_the_code_that_the_guides_quote_is_in_the_examples() {
	/usr/bin/python3 - "$GPF_SRC" <<-'END'
		import pathlib, re, sys

		top = pathlib.Path(sys.argv[1])
		sources = [path.read_text() for path in top.glob("examples/*/*.*")]
		pages = "".join(page.read_text() for page in top.glob("docs/guides/*.md"))
		quotes = re.findall(r"^```(?:c|python)\n(.*?)^```", pages, re.M | re.S)
		assert quotes
		for quote in quotes:
		    assert any(quote in source for source in sources), quote
	END
}

test_the_deadlocks_lines_name_calls_in_its_source() {
	local sites site

	sites=$(blocks console guides/hang.md | grep -oP 'deadlock\.cu:\K\d+')
	for site in $sites; do
		assert_contains "$(sed -n "${site}p" examples/deadlock/deadlock.cu)" "gpuprintf("
	done
}

test_a_page_that_shows_the_wrong_output_fails() {
	mkdir docs
	cat >docs/page.md <<-'END'
		## Right
		```console
		$ echo 'Jan 04 12:00:00.000001 job[12] block 1'
		Mar 31 23:59:59.999999 job[3456] block 1
		```
		## Wrong
		```console
		$ echo 'job[12] block 1'
		job[12] block 2
		```
	END
	GPF_SRC=$PWD follow_guide page.md#Right
	GPF_SRC=$PWD assert_fails follow_guide page.md#Wrong
	GPF_SRC=$PWD assert_fails follow_guide page.md#Missing
	GPF_SRC=$PWD assert_fails follow_guide page.md
}

test_the_contents_list_every_page() {
	local contents page

	cd "$GPF_SRC/docs"
	contents=$(<README.md)
	for page in *.md guides/*.md; do
		[[ $page == README.md ]] || assert_contains "$contents" "]($page)"
	done
	for page in man/*; do
		page=${page#man/}
		assert_contains "$contents" "\`${page%.*}(${page##*.})\`"
	done
}

tap_main
