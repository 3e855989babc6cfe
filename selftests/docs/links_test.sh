#!/bin/bash
# SPDX-License-Identifier: MIT
# Every relative link in the manual leads to a file, and to the heading that it names.
. "$(dirname "$0")/../lib/tap.sh"

broken_links() {
	"$GPF_SRC/selftests/docs/broken-links" "$@"
}

test_every_link_in_the_manual_resolves() {
	cd "$GPF_SRC"
	shopt -s globstar
	broken_links README.md CHANGELOG.md docs/**/*.md | diff /dev/null -
}

test_broken_links_are_found_and_no_others() {
	mkdir guides
	cat >target.md <<-'END'
		# Call `gpuprintf()`, then wait
		## Limits
		## Limits
		```sh
		# A comment
		```
	END
	cat >guides/page.md <<-'END'
		# Here
		Good: [a](../target.md#call-gpuprintf-then-wait), [b](../target.md#limits-1), [c](#here),
		[`d`](..), [e](https://example.org/f.md#g) and `table[1](x)`.
		```python
		kernel[grid](x)
		```
		Bad: [a](target.md), [b](../target.md#limits-2), [c](../target.md#a-comment), [over
		two lines](#Here), ![e](gone.svg) and <img src="gone.png">.

		[f]: gone.md
	END
	broken_links guides/page.md >found
	diff - found <<-'END'
		guides/page.md: target.md: no such file
		guides/page.md: ../target.md#limits-2: no such heading
		guides/page.md: ../target.md#a-comment: no such heading
		guides/page.md: #Here: no such heading
		guides/page.md: gone.svg: no such file
		guides/page.md: gone.png: no such file
		guides/page.md: gone.md: no such file
	END
}

tap_main
