# SPDX-License-Identifier: MIT
# Reads one program's TAP. Given its exit status, prints "PASSED FAILED SKIPPED NOTE".

function skip(line) {
	skipped++
	sub(/.*# *SKIP */, "", line)
	reason = line
}

/^1\.\.[0-9]+/ {
	plans++
	planned = substr($1, 4) + 0
	if (!planned && /# *SKIP/)
		skip($0)
}
/^ok( |$)/ {
	results++
	if (/# *(SKIP|XFAIL|TODO)/)
		skip($0)
	else
		passed++
}
/^not ok( |$)/ {
	results++
	failed++
}
/^Bail out!/ {
	bailed = $0
}

END {
	if (status == "")
		fault = "did not run"
	else if (status == 124)
		fault = "timed out"
	else if (status > 128)
		fault = "killed by signal " (status - 128)
	else if (bailed)
		fault = bailed
	else if (plans != 1)
		fault = plans ? "more than one plan" : "no plan, exit status " status
	else if (results != planned)
		fault = (results + 0) " of " planned " results"
	else if (!results && !skipped)
		fault = "no tests"
	# kselftest exits with 4 when it skips a whole program.
	else if (status != 0 && !failed && !(status == 4 && !planned))
		fault = "exit status " status
	if (fault)
		failed++
	print passed + 0, failed + 0, skipped + 0, fault ? fault : reason
}
