#!/bin/bash
# SPDX-License-Identifier: MIT
# What a kernel finds when it starts under "gpuprintf run", and the line for a context that dies.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/cubin/lib.sh
. "$(dirname "$0")/lib.sh"

PRINTS="run on 0: print(int)"

setup() {
	cubin prints
}

# runs STEP...: what follows the load of prints.
runs() {
	client image=prints "load=${LOAD:-}" "$@" | sed 1d
}

test_every_launch_call_opens_the_doors_first() {
	local call

	for call in cuLaunch{,Grid,GridAsync,Kernel,Kernel_ptsz,KernelEx,CooperativeKernel{,MultiDevice}}; do
		assert_eq "$PRINTS" "$(runs get=_Z5printi "launch=$call")" "$call"
	done
}

test_a_launch_is_followed_on_its_own_stream() {
	local call

	for call in cuLaunch{GridAsync,Kernel,KernelEx,CooperativeKernel{,MultiDevice}} cuGraphLaunch; do
		assert_eq "event on stream 77" "$(trace image=prints load get=_Z5printi node=cuGraphAddNode \
			hold stream=77 "launch=$call" run=_Z5quietPi | grep ^event)" "$call"
	done
	assert_eq "$(lines "event on stream "{1,2})" \
		"$(trace image=prints load hold run=_Z5printi launch=cuLaunchKernel_ptsz | grep ^event)"
}

test_every_way_into_a_graph_opens_the_doors() {
	local call

	for call in cuGraph{AddKernelNode,{,Exec}KernelNodeSetParams,AddNode}_v2 \
		cuGraph{AddNode,{,Exec}NodeSetParams}; do
		assert_eq "$PRINTS" "$(runs get=_Z5printi "node=$call" launch=cuGraphLaunch)" "$call"
	done
	assert_eq "$PRINTS" "$(LOAD=cuLibraryLoadData runs get=_Z5printi node=cuGraphAddKernelNode_v2 \
		launch=cuGraphLaunch)"
}

test_each_kernel_finds_its_own_name() {
	assert_eq "$(lines "run on 0: "{"check(int)","table(double*)","print(int)"})" \
		"$(runs run={_Z5checki,_Z5tablePd,_Z5printi})"
}

test_kernels_of_a_large_module_are_named_as_they_start() {
	{
		cat "$HERE/bare.ptx"
		for i in {1..70}; do
			sed -n "s/ bare(/ k$i(/; /\.entry/,\$p" "$HERE/bare.ptx"
		done
	} >many.ptx
	assemble 90 many.ptx prints
	assert_eq "$(lines "run on 0: "{k70,bare,k9,k70})" "$(runs run={k70,bare,k9,k70})"
}

test_each_context_gets_one_ring_and_its_own_doors() {
	assert_eq "$(lines "ring on 0" "$PRINTS" "ring on 1" "run on "{1,0,1}": print(int)")" \
		"$(DRIVER_GPUS="90 90" trace image=prints load=cuLibraryLoadData run=_Z5printi device=1 \
			launch device=0 launch device=1 function launch | grep -E '^(ring|run|failed)')"
}

test_a_reset_context_is_set_up_again() {
	assert_eq "$(lines "ring on 0" "$PRINTS" "ring on 0" "$PRINTS")" \
		"$(trace image=prints load run=_Z5printi wait reset load run=_Z5printi |
			grep -E '^(ring|run|failed)')"
}

test_a_program_that_never_prints_gets_no_ring_and_no_failed_call() {
	cubin silent
	assert_eq "$(lines "cuModuleLoadData original" "run on 0: native" "cuLibraryLoadData original" \
		"run on 0: native"{,,})" \
		"$(trace image=silent load run=_Z5quietPi wait unload load=cuLibraryLoadData run=_Z5quietPi \
			node=cuGraphAddKernelNode_v2 launch=cuGraphLaunch function launch unload reset)"
	assert_fails test -s lines
}

test_a_silent_kernel_beside_others_gets_no_ring() {
	assert_eq "$(lines "cuModuleLoadData changed" "run on 0: native")" \
		"$(trace image=prints load get=_Z5printi run=_Z5quietPi wait)"
}

test_a_handle_that_comes_round_again_is_a_new_module() {
	local load

	cubin bare
	# The name of a kernel that printed, in the place where that one was.
	sed s/_Z5quietPi/_Z5printi/ "$HERE/silent.ptx" >silent.ptx
	# With a green context, an event shows each launch that is followed.
	for load in cuModuleLoadData cuLibraryLoadData; do
		assert_eq "$(lines "$PRINTS" event "run on 0: native" "run on 0: bare" event "$PRINTS" event)" \
			"$(trace on_stream=cuGreenCtxCreate image=prints load=$load run=_Z5printi unload \
				text=silent.ptx load=$load run=_Z5printi unload image=bare load=$load run=bare \
				unload image=prints load=$load run=_Z5printi | grep -oE '^(run.*|failed.*|event)')"
	done
}

test_rebuilt_code_is_connected_with_or_without_run() {
	local wanted steps=(image=rebuilt load run=second run=first)

	cubin rebuilt
	wanted=$(lines "cuModuleLoadData changed" "ring on 0" "run on 0: "{second,first})
	assert_eq "$wanted" "$(trace "${steps[@]}" | grep -v ^event)"
	assert_eq "$wanted" "$(stand_in "$BUILT/client-linked" "${steps[@]}" | grep -v ^event)"
}

test_the_driver_is_asked_about_an_image_that_cannot_be_read() {
	cubin rebuilt
	fatbin packed --concat 90:rebuilt 90:rebuilt
	assert_contains "$(stand_in "$BUILT/client-linked" image=packed load run=first)" cuModuleGetGlobal
	assert_lacks "$(stand_in "$BUILT/client-linked" image=prints load run=_Z5printi)" cuModuleGetGlobal
}

test_linking_the_library_alone_captures_no_printf() {
	assert_eq "$(lines "cuModuleLoadData original" "run on 0: native")" \
		"$(stand_in "$BUILT/client-linked" image=prints load run=_Z5printi)"
}

test_a_program_that_links_the_library_has_each_call_handled_once() {
	assert_eq "$(lines "compile --gpu-name=sm_90a" "cuModuleLoadData changed" "ring on 0" \
		"$PRINTS" "event on stream 1" "$PRINTS" "event on stream 1")" \
		"$(CUDA_CACHE_DISABLE=1 CLIENT=client-linked trace "text=$HERE/prints.ptx" load \
			on_stream=cuGreenCtxCreate run=_Z5printi launch | grep -v compile-only)"
}

# faults STEP...: the kernel, if there is one, and the end of the text of each fault.
faults() {
	rm -f lines
	trace image=prints load "$@" >out
	[[ ! -e lines ]] ||
		jq -r 'select(.event == "fault") | "\(.kernel // "-"): \(.message | sub("[^;]*; "; ""))"' lines
}

test_a_fault_is_one_error_line_and_the_program_gets_its_error() {
	faults run=_Z5quietPi fault=700 wait wait launch >/dev/null
	assert_eq '["fault",3,"quiet(int*)","CUDA_ERROR_STAND_IN: it broke; in flight: quiet(int*)"]' \
		"$(jq -c '[.event, .priority, .kernel, .message]' lines)"
	assert_eq "$(lines {wait,wait,launch}" gives 700")" "$(grep gives out)"
}

test_a_fault_lists_only_the_kernels_in_flight() {
	assert_eq "-: in flight: table(double*); quiet(int*)" \
		"$(faults run=_Z5printi wait run=_Z5tablePd run=_Z5quietPi fault=700 wait)"
	assert_eq "print(int): in flight: print(int)" \
		"$(faults stream=7 run=_Z5printi stream=8 run=_Z5quietPi wait fault=700 wait)"
	assert_eq "-: no kernel was in flight" "$(faults run=_Z5printi wait fault=700 wait)"
	assert_eq "-: in flight: a graph" \
		"$(faults get=_Z5printi node=cuGraphAddNode launch=cuGraphLaunch fault=700 wait)"
}

test_another_contexts_kernels_are_not_listed() {
	assert_eq "quiet(int*): in flight: quiet(int*)" \
		"$(DRIVER_GPUS="90 90" faults run=_Z5printi device=1 load run=_Z5quietPi fault=700 wait)"
	assert_eq 1 "$(jq .gpu lines)"
}

test_a_kernel_is_in_flight_while_any_of_its_streams_is() {
	assert_eq "-: in flight: print(int); quiet(int*)" \
		"$(faults stream=7 run=_Z5printi stream=8 launch wait run=_Z5quietPi fault=700 wait)"
}

test_a_launch_that_is_refused_is_not_listed() {
	assert_eq "print(int): in flight: print(int)" "$(faults run=_Z5printi fault=700 run=_Z5quietPi)"
}

test_the_line_is_for_the_context_that_died_whichever_is_current() {
	assert_eq "print(int): in flight: print(int)" "$(DRIVER_GPUS="90 90" faults run=_Z5printi fault=700 \
		device=1 load run=_Z5quietPi wait_elsewhere)"
	assert_eq 0 "$(jq .gpu lines)"
}

test_a_fault_is_found_before_a_reset_hides_it() {
	assert_eq "print(int): in flight: print(int)" "$(faults run=_Z5printi fault=700 reset)"
}

test_a_fault_after_a_reset_has_a_line_of_its_own() {
	assert_eq "$(lines "print(int): in flight: print(int)" "quiet(int*): in flight: quiet(int*)")" \
		"$(faults run=_Z5printi fault=700 wait reset load run=_Z5quietPi fault=719 wait wait)"
}

test_a_fault_that_the_program_never_asks_about_is_found_at_exit() {
	assert_eq "print(int): in flight: print(int)" "$(faults run=_Z5printi fault=700)"
}

# The host's line is in a recorder of its own, which only the fault can have delivered by then.
test_a_fault_delivers_the_recorders_ahead_of_its_own_line() {
	GPUPRINTF_FULL=overwrite CLIENT=client-linked faults print=before run=_Z5printi wait fault=700 wait print=after >/dev/null
	assert_eq "before fault after" "$(jq -r '.event // .message' lines | xargs)"
}

test_an_error_that_is_not_fatal_has_no_line() {
	assert_eq "" "$(faults run=_Z5printi fault=2 wait)"
	assert_contains "$(<out)" "wait gives 2"
}

test_a_captured_assert_has_no_second_line() {
	assert_eq "" "$(faults run=_Z5checki fault=710 wait)"
	assert_eq "check(int): in flight: check(int)" \
		"$(DRIVER_REFUSES=now faults run=_Z5checki fault=710 wait)"
}

# uninvited STEP...: as on a machine that is enabled.
uninvited() {
	stand_in gpuprintf run -o json:lines -- env -u GPUPRINTF_CAPTURE "$BUILT/${CLIENT:-client}" \
		image=prints load "$@"
}

test_an_uninvited_kernel_that_can_only_assert_gets_no_ring() {
	assert_contains "$(trace image=prints load run=_Z5checki)" ring
	assert_eq "run on 0: native" "$(uninvited run=_Z5checki run=_Z5quietPi wait | sed 1d | uniq)"
	assert_contains "$(uninvited run=_Z5printi)" "$PRINTS"
}

test_its_asserts_are_taken_from_what_the_driver_says() {
	export DRIVER_SAYS='something else
a b.cu:12: void f(int) [with T = x::y]: block: [1,2,3], thread: [4,5,6] Assertion `i % 2 == 0` failed.
b.cu:7: block: [0,0,0], thread: [0,0,0] Assertion `0` failed.
'
	assert_contains "$(uninvited run=_Z5checki fault=710 wait)" "$DRIVER_SAYS"
	assert_eq "$(lines \
		'["assert",3,"check(int)","a b.cu",12,[1,2,3],[4,5,6],"void f(int) [with T = x::y]: Assertion `i % 2 == 0` failed."]' \
		'["assert",3,"check(int)","b.cu",7,[0,0,0],[0,0,0],"Assertion `0` failed."]')" \
		"$(jq -c '[.event, .priority, .kernel, .file, .line, .block, .thread, .message]' lines)"
}

test_an_assert_that_the_driver_words_otherwise_is_a_fault() {
	DRIVER_SAYS=$'unheard of\n' uninvited run=_Z5checki fault=710 wait >/dev/null
	assert_eq "fault check(int)" "$(jq -r '.event + " " + .kernel' lines)"
}

test_its_faults_are_not_added_to_a_terminal() {
	local command="${BUILT@Q}/client image=prints load run=_Z5quietPi fault=700 wait"

	assert_contains "$(stand_in gpuprintf run script -qec "$command" /dev/null)" "in flight"
	assert_lacks "$(stand_in gpuprintf run -o stdout,json:lines env -u GPUPRINTF_CAPTURE \
		script -qec "$command" /dev/null)" "in flight"
	assert_eq fault "$(jq -r .event lines)"
}

test_opting_out_leaves_a_linked_program_as_it_is_without_the_front() {
	assert_eq "$(stand_in "$BUILT/client-linked" image=prints load run=_Z5printi)" \
		"$(stand_in gpuprintf run env GPUPRINTF_CAPTURE=0 "$BUILT/client-linked" image=prints load \
			run=_Z5printi)"
}

tap_main
