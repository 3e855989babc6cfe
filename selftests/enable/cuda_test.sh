#!/bin/bash
# SPDX-License-Identifier: MIT
# CUDA's door on a real GPU: unchanged programs, with no wrapper and an empty environment.
# timeout: 600
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cuda/lib.sh
. "$(dirname "$0")/../cuda/lib.sh"
need_gpu
need_built "$CUDA/native" "needs nvcc"
. "$(dirname "$0")/lib.sh"

setup() {
	own_machine
	install_tools
	gpuprintf enable >said
	assert_contains "$(<said)" "cuda    captured"
}

# bare [NAME=VALUE]... COMMAND...
bare() {
	timeout 120 env -i HOME="$PWD" PATH="$PATH" "$@"
}

# The same, and JSON shows what went through a ring.
logged() {
	: >ring.json
	bare GPUPRINTF_OUTPUT=stdout,json:ring.json "$@"
}

need_module() {
	python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))" || skip "needs $1"
}

test_a_million_lines_arrive_until_disable() {
	bare "$CUDA/native" flood 1048576 >out
	assert_flood 1048576 out
	gpuprintf disable >/dev/null
	logged "$CUDA/native" flood 1024 >out
	assert_flood 1024 out
	assert_eq "" "$(<ring.json)"
}

test_a_login_is_captured_whatever_this_machine_has_on_its_path() {
	GPUPRINTF_OUTPUT=json:$PWD/ring.json HOME=$PWD bash -lc "${CUDA@Q}/native flood 1024"
	assert_flood 1024 <(fields message)
}

test_a_program_opts_out() {
	logged GPUPRINTF_CAPTURE=0 "$CUDA/native" flood 1024 >out
	assert_flood 1024 out
	assert_eq "" "$(<ring.json)"
}

test_asserts_are_lines_and_stderr_is_native() {
	bare GPUPRINTF_CAPTURE=0 "$CUDA/native" assert 2>&1 | sort >native
	logged "$CUDA/native" assert 2>&1 | sort | diff native -
	fields event priority file line kernel block thread message | sort >overheard
	assert_eq 4 "$(wc -l <overheard)"
	logged GPUPRINTF_CAPTURE=1 "$CUDA/native" assert >/dev/null 2>&1
	fields event priority file line kernel block thread message | sort | diff overheard -
}

test_pytorch_that_prints_nothing_has_no_ring_thread_or_guardian() {
	need_module torch
	cat >quiet.py <<-'EOF'
		import glob, os, subprocess, torch
		layers = [torch.nn.Embedding(99, 64), torch.nn.LayerNorm(64), torch.nn.Linear(64, 9)]
		model = torch.nn.Sequential(*layers).cuda()
		optimizer = torch.optim.AdamW(model.parameters())
		words = torch.randint(9, (32,), device="cuda")
		torch.nn.functional.cross_entropy(model(words), words).backward()
		optimizer.step()
		torch.cuda.synchronize()
		maps = open("/proc/self/maps").read()
		names = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
		guard = subprocess.run(["pgrep", "-xf", f"gpuprintf-guard {os.getpid()}"]).returncode
		print("libgpuprintf" in maps, ":gpuprintf" in maps, "gpuprintf" in str(names), not guard)
	EOF
	assert_eq "True False False False" "$(bare python3 quiet.py)"
	assert_eq "True True True True" "$(bare GPUPRINTF_CAPTURE=1 python3 quiet.py | tail -n 1)"
}

test_a_pytorch_assert_is_a_line() {
	need_module torch
	assert_fails logged python3 -c 'import torch
torch.zeros(4, device="cuda")[torch.full((64,), 9, device="cuda")].cpu()' 2>err
	assert_eq "$(grep -c 'Assertion `' err) assert" "$(fields event | uniq -c | xargs)"
}

test_the_doctor_says_so() {
	assert_match "$(env LD_LIBRARY_PATH="$GPF_BUILD/lacking" gpuprintf doctor || true)" \
		"ok +cuda +a program started now is captured"
}

tap_main
