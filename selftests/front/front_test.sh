#!/bin/bash
# SPDX-License-Identifier: MIT
# The libcuda.so.1 in front of the driver's, and how gpuprintf run finds it a driver.
# shellcheck disable=SC2016,SC2030,SC2031
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/lib.sh"

test_dlopen_gets_hooks_and_the_drivers_other_functions() {
	assert_eq "$(native system)" "$("$CLIENT")"
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT" 2>&1)"
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT" open=libcuda.so open who launch)"
	assert_eq "$(captured system)" "$(gpuprintf run --exec "$CLIENT")"
}

test_linked_code_is_captured_from_its_constructor() {
	assert_eq "$(captured system)" "$(gpuprintf run "$BUILT/linked")"
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT" "open=$BUILT/linked.so")"
}

test_cugetprocaddress_hands_out_hooks() {
	assert_eq $'hooked\nlaunch 0' "$(gpuprintf run "$CLIENT" open lookup)"
}

test_only_the_first_call_binds() {
	assert_eq "bound cuLaunchKernel hooked launch 0 hooked launch 0" \
		"$(LIBRARY_TRACE=1 gpuprintf run "$CLIENT" open launch launch | xargs)"
}

test_the_front_is_still_there_after_dlclose() {
	assert_eq "hooked launch 0 hooked launch 0" \
		"$(gpuprintf run "$CLIENT" open launch close open launch | xargs)"
}

test_threads_may_make_the_first_call_together() {
	for _ in {1..20}; do
		assert_eq "8 hooked 8 launch 0" \
			"$(gpuprintf run "$CLIENT" open threads | sort | uniq -c | xargs)"
	done
}

test_a_function_that_the_driver_lacks_is_not_found() {
	assert_eq "has 1 has 0" "$(gpuprintf run "$CLIENT" open has=cuLaunchKernel has=cuLaunchKernel_ptsz | xargs)"
}

test_errno_and_dlerror_are_left_alone() {
	local step

	for step in state state=absent; do
		assert_eq "$("$CLIENT" open "$step" | sed '1a hooked')" \
			"$(gpuprintf run "$CLIENT" open "$step")"
	done
	assert_contains "$("$CLIENT" open state=absent)" "undefined symbol: absent"
}

test_it_exports_the_hooked_names_and_needs_only_libc() {
	local front=$GPF_BUILD/lib/gpuprintf/libcuda-front.so

	need_compiler
	assert_eq "$(cc -E -P -include "$GPF_SRC/lib/cuda/names.h" '-DNAME(name)=name' - \
		<<<'GPF_CUDA_HOOKED(NAME)' | grep -ow 'cu[A-Z][[:alnum:]_]*' | sort -u)" \
		"$(nm -Dj --defined-only "$front" | sort)"
	assert_eq "libcuda-driver.so libc.so.6" \
		"$(objdump -p "$front" | awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }' | xargs)"
}

test_the_library_comes_late_and_stays_local() {
	assert_lacks "$(gpuprintf run "$CLIENT" open who maps)" libgpuprintf
	assert_contains "$(gpuprintf run "$CLIENT" open launch maps)" tools/lib/libgpuprintf.so.0
	assert_eq local "$(gpuprintf run "$CLIENT" open launch global=gpf_cuda_front | tail -n 1)"
}

test_a_process_that_opens_no_gpu_library_is_untouched() {
	export DRIVER_TRACE=$PWD/loaded
	assert_lacks "$(gpuprintf run "$CLIENT" maps)" "$PWD"
	assert_fails test -e loaded
	gpuprintf run "$CLIENT" open
	test -e loaded
}

test_without_the_library_the_program_runs_natively() {
	rm tools/lib/libgpuprintf.so.0
	assert_eq "$(native system)" "$(gpuprintf run "$CLIENT" 2>&1)"
	assert_eq "$("$CLIENT" open state)" "$(gpuprintf run "$CLIENT" open state)"
}

test_without_the_front_run_says_so() {
	rm tools/lib/gpuprintf/libcuda-front.so
	assert_eq "$(native system)" "$(gpuprintf run "$CLIENT" 2>err)"
	assert_contains "$(<err)" "libcuda-front.so: No such file"
}

test_the_programs_own_copy_of_the_library_is_used() {
	gpuprintf run "$CLIENT" "open=$BUILT/library.so" open launch maps >out
	assert_contains "$(<out)" hooked
	assert_lacks "$(<out)" tools/lib/libgpuprintf.so.0
}

test_an_older_copy_is_named_once() {
	assert_eq $'launch 0\nlaunch 0' \
		"$(gpuprintf run "$CLIENT" "open=$BUILT/older.so" open launch lookup 2>err)"
	assert_contains "$(<err)" "older.so is older"
	assert_eq 1 "$(wc -l <err)"
}

test_with_no_driver_nothing_changes() {
	need_no_driver
	assert_eq "$(with "" "$CLIENT")" "$(with "" gpuprintf run "$CLIENT" 2>&1)"
	# The machine may have Intel's driver, which has a front too.
	assert_match "$(with /none: gpuprintf run printenv LD_LIBRARY_PATH)" \
		"^$BASE:/none:(:[^:]*/gpuprintf-(older-)?intel-[^:]*)*$"
	assert_eq "" "$(find cache -name '*cuda*')"
}

test_the_first_driver_on_the_path_is_chosen() {
	driver compat
	assert_eq "$(captured compat)" "$(with "$PWD/compat:$PWD/system" gpuprintf run "$CLIENT")"
	assert_eq "$(captured system)" "$(with "/none;$PWD/system;$PWD/compat" gpuprintf run "$CLIENT")"
	assert_eq "$(captured compat)" "$(with compat/ gpuprintf run env -C / "$CLIENT")"
	assert_eq "$(captured compat)" "$(cd compat && with ":$PWD/../system" gpuprintf run "$CLIENT")"
	cp "$CLIENT" .
	assert_eq "$(captured compat)" "$(with '${ORIGIN}/compat' gpuprintf run ./client)"
}

test_a_32_bit_driver_is_passed_over() {
	driver lib32
	printf '\1' | dd of=lib32/libcuda.so.1 bs=1 seek=4 conv=notrunc status=none
	assert_eq "$(captured system)" "$(with "$PWD/lib32:$PWD/system" gpuprintf run "$CLIENT" 2>&1)"
}

test_a_stub_is_loaded_just_where_it_would_be() {
	install -D "$BUILT/driver.so" stubs/libcuda.so
	LD_LIBRARY_PATH=$PWD/stubs:$LD_LIBRARY_PATH
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT")"
	assert_eq "driver stubs" "$(gpuprintf run "$CLIENT" open=libcuda.so who)"
	assert_eq "$(native stubs)" "$(gpuprintf run sh -c 'ln -s libcuda.so stubs/libcuda.so.1; "$0"' \
		"$CLIENT")"
	assert_eq "$(captured stubs)" "$(gpuprintf run "$CLIENT")"
}

test_the_short_name_exists_only_if_the_driver_has_it() {
	rm system/libcuda.so
	assert_lacks "$(gpuprintf run "$CLIENT" open=libcuda.so maps)" libcuda-front.so
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT")"
}

test_an_upgraded_driver_is_followed() {
	assert_eq "$(captured system)" "$(gpuprintf run sh -c 'mv system/libcuda.so.580.1 system/new
		ln -sf new system/libcuda.so.1; "$0"' "$CLIENT")"
}

test_the_programs_runpath_comes_after_the_path() {
	no_sanitizer "its dlopen hides the caller"
	driver app/own
	cp "$BUILT"/*-runpath app
	ln -s ../../app/client-runpath tools/bin/by-name
	assert_eq "$(captured own)" "$(with "" gpuprintf run app/linked-runpath)"
	assert_eq "$(captured own)" "$(with "" gpuprintf run by-name)"
	assert_eq "$(captured system)" "$(gpuprintf run app/linked-runpath)"
}

test_a_runpath_is_not_forced_on_other_code() {
	driver app/own
	cp "$BUILT/parent-runpath" app
	assert_lacks "$(with "" gpuprintf run app/parent-runpath "$CLIENT" open maps)" app/own
}

test_a_cut_short_program_is_left_to_the_kernel() {
	local size

	for size in 0 10 64 700 4096 12000; do
		head -c "$size" "$BUILT/linked-runpath" >short
		chmod +x short
		assert_eq "$(with "" env ./short >/dev/null 2>&1 || echo $?)" \
			"$(with "" gpuprintf run ./short >/dev/null 2>&1 || echo $?)" "$size bytes"
	done
}

# cached FORMAT COMMAND...: with the folder "system" in the loader's cache.
cached() {
	echo "$PWD/system" | cat - /etc/ld.so.conf.d/*.conf | grep -vi -e cuda -e nvidia >conf
	PATH=$PATH:/sbin with "" unshare -rm sh -ec 'mount -t tmpfs none /var/cache
		ldconfig -X -c "$0" -f conf -C ld.so.cache
		mount --bind ld.so.cache /etc/ld.so.cache; exec "$@"' "$@"
}

test_the_loaders_cache_is_read() {
	need_mounts
	assert_eq "$(captured system)" "$(cached new gpuprintf run "$CLIENT")"
	assert_eq "$(captured system)" "$(cached compat gpuprintf run "$CLIENT" open=libcuda.so who launch)"
}

test_the_default_folders_come_last() {
	local folder

	need_mounts
	need_no_driver
	folder=$(ld.so --help | awk '/system search path/ { print $1; exit }')
	unshare -rm mount -t overlay -o "lowerdir=$PWD/system:$folder" none "$folder" ||
		skip "needs an overlay file system"
	with "" unshare -rm sh -ec 'mount -t overlay -o "lowerdir=$PWD/system:$0" none "$0"
		gpuprintf run "$1"' "$folder" "$CLIENT" >out
	assert_eq "$(captured "${folder##*/}")" "$(<out)"
	driver other
	cached new sh -ec 'mount -t overlay -o "lowerdir=$PWD/other:$0" none "$0"
		gpuprintf run "$1"' "$folder" "$CLIENT" >out 2>&1
	assert_eq "$(captured system)" "$(<out)"
}

test_a_driver_that_a_script_puts_first_is_used() {
	driver compat
	gpuprintf run sh -c 'LD_LIBRARY_PATH=compat:$LD_LIBRARY_PATH
		"$0"; gpuprintf run "$0"' "$CLIENT" >out 2>&1
	assert_eq "$(native compat)"$'\n'"$(captured compat)" "$(<out)"
}

test_a_driver_that_a_script_puts_last_is_named_if_it_would_have_won() {
	local script='LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PWD/compat "$0" open who launch lookup'

	driver compat
	assert_lacks "$(gpuprintf run sh -c "$script" "$CLIENT" 2>&1)" compat
	need_mounts
	assert_contains "$(cached new gpuprintf run sh -c "$script" "$CLIENT" 2>err)" "$(captured system)"
	assert_contains "$(<err)" "$PWD/compat/libcuda.so.1 is not used"
	assert_eq 1 "$(wc -l <err)"
}

test_nested_runs_have_one_front() {
	assert_eq "$(captured system)" "$(gpuprintf run gpuprintf run "$CLIENT" 2>&1)"
	assert_eq "$(gpuprintf run printenv LD_LIBRARY_PATH)" \
		"$(gpuprintf run gpuprintf run printenv LD_LIBRARY_PATH)"
	installation inner
	gpuprintf run inner/bin/gpuprintf run "$CLIENT" open who launch maps >out
	assert_contains "$(<out)" "$(captured system)"
	assert_lacks "$(<out)" "$PWD/tools"
}

test_a_front_is_never_taken_for_the_driver() {
	mkdir mine
	ln -s ../tools/lib/gpuprintf/libcuda-front.so mine/libcuda.so.1
	with "$PWD/mine:$PWD/system" gpuprintf run true
	assert_eq "$PWD/system/libcuda.so.1" "$(find cache -path "*/choice1/libcuda*" -printf %l)"
}

test_scripts_and_linkers_find_only_the_real_driver() {
	need_subfolder
	need_compiler
	gpuprintf run bash -ec 'for dir in ${LD_LIBRARY_PATH//:/ }; do
			[[ ! -e $dir/libcuda.so.1 ]] || echo "$dir"
		done
		cc -I"$GPF_SRC/selftests" "$GPF_SRC/selftests/front/linked.c" -o direct \
			-L${LD_LIBRARY_PATH//:/ -L} -lcuda
		./direct
		cc -x c /dev/null -x none "$0" -o indirect
		./indirect' "$BUILT/linked.so" >out
	assert_eq "$PWD/system"$'\n'"$(captured system)"$'\n'"$(captured system)" "$(<out)"
}

test_it_works_on_an_older_processor() {
	export GLIBC_TUNABLES=glibc.cpu.hwcaps=-SSE4_2
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT" 2>&1)"
	assert_eq "$(captured system)" "$(gpuprintf run gpuprintf run "$BUILT/linked" 2>&1)"
	assert_lacks "$(find cache)" glibc-hwcaps
}

test_paths_may_have_odd_characters() {
	local odd=$'a b:c;d,$e\n"é'

	installation "$odd"
	driver "$odd/real"
	ln -s "$odd/real" plain
	assert_eq "$(captured real)" "$(with plain "$odd/bin/gpuprintf" run "$CLIENT" 2>&1)"
}

test_cleaned_links_leave_the_program_native_until_the_next_run() {
	assert_eq "$(native system)" "$(gpuprintf run sh -c 'rm -r cache/*; "$0"' "$CLIENT" 2>&1)"
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT")"
	find cache -name libcuda-driver.so -delete
	assert_eq "$(captured system)" "$(gpuprintf run "$CLIENT")"
}

test_where_the_drivers_folder_is_missing_the_next_driver_is_used() {
	driver compat
	assert_eq "$(native system)" \
		"$(with "$PWD/compat:$PWD/system" gpuprintf run sh -c 'rm -r compat; "$0"' "$CLIENT" 2>&1)"
}

test_runs_may_start_together() {
	local i

	for i in {1..8}; do
		gpuprintf run "$CLIENT" >"out$i" 2>&1 &
	done
	wait
	for i in {1..8}; do
		assert_eq "$(captured system)" "$(<"out$i")"
	done
}

test_a_program_that_changes_user_is_captured() {
	need_root
	cp "$CLIENT" .
	umask 077
	assert_eq "$(captured system)" \
		"$(gpuprintf run setpriv --reuid=65534 --regid=65534 --clear-groups ./client)"
}

# isolated SCRIPT: the only places for links are the folders here. $0 is the client.
isolated() {
	mkdir -p home runtime tmp
	HOME=$PWD/home XDG_RUNTIME_DIR=$PWD/runtime TMPDIR=$PWD/tmp unshare -rm sh -ec '
		mount --bind . .; cd "$PWD"
		for dir in /run /dev/shm /tmp; do
			mount --rbind $dir $dir; mount -o remount,bind,ro $dir
		done; cd "$PWD"; '"$1" "$CLIENT"
}

test_links_go_to_the_first_place_that_will_do() {
	local place

	need_mounts
	for place in cache home/.cache runtime tmp; do
		assert_eq "$(captured system)" "$(isolated 'gpuprintf run "$0"' 2>&1)" "$place"
		test -d "$place/gpuprintf-0"
		chmod o+w "$place"
	done
	assert_eq "$(native system)" "$(isolated 'gpuprintf run "$0"' 2>err)"
	assert_contains "$(<err)" "CUDA kernels keep their native printf"
}

test_links_may_be_on_a_noexec_file_system() {
	need_mounts
	assert_eq "$(captured system)" \
		"$(isolated 'mount -t tmpfs -o noexec none cache; gpuprintf run "$0"; test -d cache/*')"
}

# Run must work, and not through the folder "cache".
avoids_the_cache() {
	isolated 'gpuprintf run "$0"; gpuprintf run printenv LD_LIBRARY_PATH' >out
	assert_contains "$(<out)" "$(captured system)"
	assert_contains "$(<out)" "$PWD/home/.cache/"
}

test_a_folder_that_others_could_change_is_not_used() {
	need_mounts
	mkdir -m 777 cache/gpuprintf-0
	avoids_the_cache
	rmdir cache/gpuprintf-0
	ln -s ../tools cache/gpuprintf-0
	avoids_the_cache
	rm cache/gpuprintf-0
	mkdir -m 777 open
	mkdir open/cache
	XDG_CACHE_HOME=$PWD/open/cache avoids_the_cache
	need_root
	install -do 65534 cache/gpuprintf-0
	avoids_the_cache
}

test_the_doctor_goes_through_the_front() {
	no_sanitizer "the other APIs' runtimes refuse it"
	"$GPF_BUILD/bin/gpuprintf" doctor >report || true
	assert_match "$(<report)" "cuda +Stand-in behind the front: "
}

test_it_works_from_an_installed_tree() {
	O=$GPF_BUILD PREFIX=/opt/gpf DESTDIR=$PWD/stage VERSION=0 SYSTEM=no \
		env -C "$GPF_SRC" scripts/install
	assert_eq "" "$(find stage -name 'libcuda.so*')"
	install "$BUILT/library.so" stage/opt/gpf/lib/libgpuprintf.so.0
	stage/opt/gpf/bin/gpuprintf run "$CLIENT" open who launch maps >out
	assert_contains "$(<out)" "$(captured system)"
	assert_contains "$(<out)" stage/opt/gpf/lib/libgpuprintf.so.0
}

tap_main
