#!/bin/bash
# SPDX-License-Identifier: MIT
# gpuprintf enable and disable, with the real ldconfig and loader and a stand-in CUDA driver.
# deb/enable has real systemd and OpenCL, and enable/cuda a real GPU.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../front/lib.sh"
. "$(dirname "$0")/lib.sh"

CONFS=/etc/ld.so.conf.d

setup() {
	own_machine
	installation tools
	install "$CLIENT" client
	export LD_LIBRARY_PATH=$BASE XDG_CACHE_HOME=$PWD/cache
	mkdir cache
	grep -lis -e cuda -e nvidia "$CONFS"/* | xargs -r rm || true
	# Intel's driver has a door in the cache too, which sycl/enable tests.
	rm -f /usr/lib/*/libze_intel_gpu*
	install_driver system 50-system
}

# install_driver FOLDER CONF
install_driver() {
	driver "$1"
	echo "$PWD/$1" >"$CONFS/$2.conf"
	ldconfig
}

enable() {
	gpuprintf enable "$@" >said
}

# listed NAME: the files that "ldconfig -p" gives for it, in order.
listed() {
	ldconfig -p | awk -v name="$1" '$1 == name && /64/ { print $NF }' | xargs -r realpath
}

test_any_program_is_captured_with_an_empty_environment() {
	assert_eq "$(native system)" "$(env -i ./client)"
	enable
	assert_contains "$(<said)" "captured, by $CONFS/50-system-gpuprintf.conf"
	assert_contains "$(<said)" "gpuprintfd is not running"
	assert_eq "$(captured system)" "$(env -i ./client 2>&1)"
	assert_eq "$(captured system)" "$(env -i ./client open=libcuda.so who launch 2>&1)"
	assert_eq "$(captured system)" "$(env -i "$BUILT/linked" 2>&1)"
	assert_fails test -e /etc/ld.so.preload
}

test_a_program_that_names_the_drivers_folder_is_captured_too() {
	need_subfolder
	ln -s system own
	cp "$BUILT/linked-runpath" .
	enable
	assert_eq "$(captured system)" "$(with "$PWD/system" ./client 2>&1)"
	assert_eq "$(captured system)" "$(with "$PWD/system" ./client open=libcuda.so who launch 2>&1)"
	assert_eq "$(captured system)" "$(./linked-runpath 2>&1)"
	assert_eq "$(captured system)" "$(with "$PWD/system" gpuprintf run ./client 2>&1)"
	assert_lacks "$(ldconfig -p | grep libcuda)" x86-64-v2
	gpuprintf disable >/dev/null
	assert_eq "libcuda.so libcuda.so.1 libcuda.so.580.1" "$(cd system && echo *)"
}

test_a_drivers_folder_that_cannot_take_a_link_is_left_alone() {
	mkdir -p system/glibc-hwcaps/x86-64-v2
	enable
	assert_eq "$(captured system)" "$(./client 2>&1)"
	gpuprintf disable >/dev/null
	rmdir system/glibc-hwcaps{/x86-64-v2,}
	mount --bind -o ro system system
	defer umount "$PWD/system"
	enable
	assert_eq "$(captured system)" "$(./client 2>&1)"
}

test_a_library_that_is_installed_through_our_link_gets_its_folder() {
	local command folder=$PWD/system/glibc-hwcaps/x86-64-v2

	need_subfolder
	for command in "enable --refresh" disable; do
		enable
		test -L "$folder"
		cp "$BUILT/profiler.so" "$folder/libother.so.1"
		ldconfig
		# shellcheck disable=SC2086
		gpuprintf $command >/dev/null
		assert_eq "$folder/libother.so.1" "$(listed libother.so.1)"
		gpuprintf disable >/dev/null
		assert_fails test -e "$ENABLED"
		rm -r "${folder%/*}"
	done
}

test_a_cache_that_ldconfig_would_spoil_is_left_alone() {
	install -D "$BUILT/profiler.so" extra/libother.so.1
	ldconfig "$PWD/extra"
	enable
	assert_contains "$(<said)" "not captured: the loader's cache has libraries from folders"
	gpuprintf disable >/dev/null
	assert_eq "$PWD/extra/libother.so.1" "$(listed libother.so.1)"
}

test_a_driver_later_on_the_path_draws_no_remark() {
	need_subfolder
	need_compiler
	driver other
	cc -I"$GPF_SRC/selftests" "$GPF_SRC/selftests/front/linked.c" -o program -Lsystem -lcuda \
		-Wl,--disable-new-dtags,-rpath,"$PWD/system"
	enable
	assert_eq "$(captured system)" "$(with "$PWD/other" ./program 2>&1)"
}

# logged_in PATH COMMAND...: after the profile, with that LD_LIBRARY_PATH.
logged_in() {
	# shellcheck disable=SC2016
	LD_LIBRARY_PATH=$1 sh -euc '. "$0"; . "$0"; exec "$@"' /etc/profile.d/*gpuprintf.sh "${@:2}"
}

test_there_a_login_gets_the_front_on_its_path() {
	need_subfolder
	driver compat
	mkdir -p system/glibc-hwcaps/x86-64-v2
	ldconfig
	snapshot >before
	enable
	assert_contains "$(<said)" "names $PWD/system, only in new login shells"
	assert_eq "$(captured system)" "$(logged_in "$PWD/system" ./client 2>&1)"
	assert_eq "$(native compat)" "$(logged_in "$PWD/compat:$PWD/system" ./client 2>&1)"
	assert_eq ":/a:$ENABLED/path:$PWD/system:/b:" \
		"$(logged_in ":/a:$PWD/system:/b:" printenv LD_LIBRARY_PATH)"
	assert_eq /a "$(logged_in /a printenv LD_LIBRARY_PATH)"
	gpuprintf disable >/dev/null
	snapshot | diff before -
}

test_every_user_is_captured_whatever_the_umask() {
	(umask 077 && enable)
	assert_eq "$(captured system)" "$("${NOBODY[@]}" ./client 2>&1)"
	assert_eq "$TOOLS/lib/gpuprintf/libgpuprintf-opencl.so" \
		"$("${NOBODY[@]}" cat /etc/OpenCL/vendors/gpuprintf.icd)"
}

test_a_program_that_opens_no_gpu_library_loads_nothing() {
	enable
	assert_lacks "$(./client maps)" gpuprintf-enabled
	assert_lacks "$(./client open who maps)" libgpuprintf
}

test_disable_leaves_the_machine_as_it_was() {
	rm -rf /etc/OpenCL /etc/systemd/system/paths.target.wants
	snapshot >before
	enable
	snapshot >during
	assert_fails cmp -s before during
	gpuprintf disable >/dev/null
	snapshot | diff before -
	assert_eq "$(native system)" "$(./client)"
	assert_contains "$(gpuprintf disable)" "not enabled"
}

test_disable_keeps_what_others_have_added() {
	rm -rf /etc/OpenCL
	enable
	echo libother.so >/etc/OpenCL/vendors/other.icd
	gpuprintf disable >/dev/null
	assert_eq other.icd "$(ls /etc/OpenCL/vendors)"
	assert_fails test -e "$ENABLED"
}

test_enabling_again_touches_nothing() {
	enable
	find /etc "$ENABLED" ! -type d -printf '%p %i\n' >before
	enable
	assert_eq "" "$(gpuprintf enable --refresh 2>&1)"
	find /etc "$ENABLED" ! -type d -printf '%p %i\n' | diff before -
}

test_a_refresh_does_not_enable() {
	snapshot >before
	gpuprintf enable --refresh
	snapshot | diff before -
}

test_commands_may_race() {
	local verb jobs=()

	snapshot >before
	for verb in enable disable enable enable disable enable; do
		gpuprintf "$verb" >/dev/null &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	enable
	assert_eq "$(captured system)" "$(./client)"
	gpuprintf disable >/dev/null
	snapshot | diff before -
}

# Every ldconfig writes the file below and then renames it, with no lock.
test_anothers_ldconfig_that_is_halfway_is_not_disturbed() {
	echo theirs >/etc/ld.so.cache~
	enable
	assert_eq "$(captured system)" "$(./client)"
	gpuprintf disable >/dev/null
	assert_eq theirs "$(</etc/ld.so.cache~)"
}

# overtaken STEP COMMAND...: the command's STEPth ldconfig has read the folders, and not yet
# written its cache, when another installs a library. With $UNSEEN that one's cache is left out, as
# if it came at the last moment and was overwritten.
overtaken() {
	echo "$1" >steps
	cp /sbin/ldconfig real-ldconfig
	install /dev/stdin overtaker <<-'EOF'
		#!/bin/bash -e
		[[ ! -e system/liblate.so.1 ]] || grep -qa liblate /etc/ld.so.cache || touch dropped
		./real-ldconfig "$@" -C "$PWD/scanned"
		left=$(($(<steps) - 1))
		echo $left >steps
		if ((left == 0)); then
			cp late.so system/liblate.so.1
			[[ $UNSEEN ]] || ./real-ldconfig
		fi
		mv scanned "${@: -1}"
	EOF
	unshare -m sh -c 'mount --bind overtaker /sbin/ldconfig && exec "$@"' - "${@:2}" >/dev/null
}

test_a_library_that_is_installed_meanwhile_stays_in_the_cache() {
	local verb step

	cp "$BUILT/profiler.so" late.so
	for verb in enable disable; do
		for ((step = 1; ; step++)); do
			gpuprintf disable >/dev/null
			rm -f system/liblate.so.1
			ldconfig
			[[ $verb == enable ]] || enable
			overtaken $step gpuprintf $verb
			[[ -e system/liblate.so.1 ]] || break
			assert_eq "$PWD/system/liblate.so.1" "$(listed liblate.so.1)"
			assert_fails test -e dropped
		done
		((step > 1))
	done
}

test_a_library_whose_cache_was_overwritten_comes_back() {
	cp "$BUILT/profiler.so" late.so
	enable
	UNSEEN=1 overtaken 1 gpuprintf disable
	assert_eq "$PWD/system/liblate.so.1" "$(listed liblate.so.1)"
}

test_a_refresh_removes_the_draft_of_a_command_that_was_killed() {
	enable
	install -D /etc/ld.so.cache /etc/.ld.so.cache.gpuprintf-new/ld.so.cache
	enable --refresh
	assert_eq "" "$(find /etc -name '*gpuprintf-new')"
}

test_a_command_that_is_killed_at_any_step_breaks_nothing_and_can_be_undone() {
	local call step

	command -v strace >/dev/null || skip "needs strace"
	no_sanitizer "it cannot be traced"
	snapshot >before
	for call in '/^rename' '/^symlink'; do
		for ((step = 1; ; step += 3)); do
			if strace -o /dev/null -e "inject=$call:signal=KILL:when=$step" \
				gpuprintf enable >/dev/null; then
				break
			fi 2>/dev/null
			ldconfig
			assert_contains "$(./client)" "launch 0"
			gpuprintf disable >/dev/null
			snapshot | diff before -
		done
		((step > 4))
		gpuprintf disable >/dev/null
	done
}

test_a_program_opts_out() {
	local value

	enable
	for value in 0 no disabled " Off " $'FALSE\r'; do
		assert_eq "$(native system)" "$(GPUPRINTF_CAPTURE=$value ./client 2>&1)"
	done
	assert_lacks "$(GPUPRINTF_CAPTURE=0 ./client open launch maps)" libgpuprintf
	for value in '' 1 " Yes "; do
		assert_eq "$(captured system)" "$(GPUPRINTF_CAPTURE=$value ./client)"
	done
	assert_eq "$(captured system)" "$(GPUPRINTF_CAPTURE=0 gpuprintf run ./client)"
}

test_a_set_user_id_program_is_left_alone() {
	no_sanitizer "it cannot read its own /proc"
	enable
	install -m 4755 client layers/privileged
	assert_eq "$(native system)" "$("${NOBODY[@]}" layers/privileged 2>&1)"
	assert_lacks "$("${NOBODY[@]}" layers/privileged open launch maps)" libgpuprintf
}

test_with_the_installation_deleted_programs_run_natively() {
	enable
	rm -r "$TOOLS"
	assert_eq "$(native system)" "$(./client 2>&1)"
	listed libcuda.so.1 >/dev/null
	"$GPF_BUILD/bin/gpuprintf" disable >/dev/null
	assert_fails test -e "$ENABLED"
}

test_a_driver_that_is_upgraded_in_place_is_followed() {
	enable
	mv system/libcuda.so.580.1 system/libcuda.so.590.1
	ldconfig
	assert_eq "$(captured system)" "$(./client 2>&1)"
}

# Each of the next three first looks before the refresh that systemd would start.
test_a_driver_that_is_put_ahead_wins() {
	enable
	install_driver compat 10-compat
	assert_eq "$(native compat)" "$(./client 2>&1)"
	enable --refresh
	assert_eq "$(captured compat)" "$(./client 2>&1)"
	assert_eq "$CONFS/10-compat-gpuprintf.conf" "$(echo "$CONFS"/*gpuprintf*)"
}

test_a_driver_that_moves_to_another_folder_is_found() {
	enable
	rm -r system "$CONFS/50-system.conf"
	install_driver moved 90-moved
	assert_eq "$(native moved)" "$(./client 2>&1)"
	enable --refresh
	assert_eq "$(captured moved)" "$(./client 2>&1)"
}

test_a_driver_that_moves_to_the_usual_folder_is_found() {
	local usual

	usual=$(dirname "$(realpath "$(ldd client | awk '$1 ~ /^libc\./ { print $3 }')")")
	[[ $usual == /usr/lib/* && ! -e $usual/libcuda.so.1 ]] ||
		skip "needs a folder of libraries in /usr/lib, with no driver"
	enable
	mv system/lib* "$usual"
	ldconfig
	assert_eq "$(captured "${usual##*/}")" "$(./client 2>&1)"
	enable --refresh
	assert_eq "$(captured "${usual##*/}")" "$(./client 2>&1)"
	assert_eq "$usual/libcuda.so.580.1" "$(listed libcuda.so.1 | sed -n 1p)"
}

test_with_no_driver_the_cache_shows_none_until_one_comes() {
	rm -r system
	ldconfig
	need_no_driver
	enable
	assert_contains "$(<said)" "cuda    not captured: the loader's cache has no CUDA driver"
	assert_eq "" "$(listed libcuda.so.1)"
	install_driver system 50-system
	enable --refresh
	assert_eq "$(captured system)" "$(./client)"
	rm system/lib*
	ldconfig
	enable --refresh
	assert_lacks "$(ldconfig -p)" gpuprintf-enabled
}

# NVIDIA's toolkit opens every entry, and takes the one whose file has the driver's version.
# Apptainer takes the first.
test_tools_that_read_the_cache_get_the_real_driver() {
	local name file

	enable
	for name in libcuda.so.1 libcuda.so; do
		assert_eq "$PWD/system/libcuda.so.580.1" "$(listed $name | sed -n 1p)"
		assert_eq "$PWD/system/libcuda.so.580.1" "$(listed $name | grep '580\.1$' | sort -u)"
	done
	for file in $(ldconfig -p | awk '/gpuprintf-enabled/ { print $NF }'); do
		assert_match "${file##*/}" '^libcuda\.so(\.1)?$'
		assert_eq ELF "$(head -c 4 "$file" | tail -c 3)"
	done
	[[ $file ]]
}

test_a_refresh_restores_the_link_that_ldconfig_removes_during_an_upgrade() {
	enable
	mkdir aside
	mv system/lib* aside
	ldconfig
	mv aside/* system
	ldconfig
	enable --refresh
	assert_eq "$PWD/system/libcuda.so.580.1" "$(listed libcuda.so.1 | sed -n 1p)"
	assert_eq "$(captured system)" "$(./client)"
}

test_ldconfig_has_no_complaint_and_changes_nothing() {
	ldconfig 2>before
	enable
	find "$ENABLED" -printf '%p %l\n' >links
	ldconfig 2>&1 | diff before -
	find "$ENABLED" -printf '%p %l\n' | diff links -
	assert_eq "$(captured system)" "$(./client)"
}

test_a_linker_finds_the_real_driver() {
	need_compiler
	enable
	cc -x c /dev/null -x none "$BUILT/linked.so" -o indirect
	assert_eq "$(captured system)" "$(./indirect)"
}

test_a_stub_keeps_the_short_name() {
	install -D "$BUILT/driver.so" stubs/libcuda.so
	enable
	assert_eq "$(captured system)" "$(with "$PWD/stubs" ./client)"
	assert_eq "driver stubs" "$(with "$PWD/stubs" ./client open=libcuda.so who)"
}

test_run_and_env_hook_once_on_an_enabled_machine() {
	enable
	assert_eq "$(captured system)" "$(gpuprintf run ./client 2>&1)"
	eval "$(gpuprintf env --shell)"
	assert_eq "$(captured system)" "$(./client 2>&1)"
}

test_variables_made_with_no_driver_find_one_that_comes_later() {
	rm -r system
	ldconfig
	need_no_driver
	eval "$(gpuprintf env --shell)"
	assert_contains "$(./client)" "cannot open shared object file"
	install_driver system 50-system
	assert_eq "$(captured system)" "$(./client 2>&1)"
	install_driver compat 10-compat
	assert_eq "$(captured compat)" "$(./client 2>&1)"
	enable
	assert_eq "$(captured compat)" "$(./client 2>&1)"
}

test_roots_variables_outlive_a_reboot() {
	assert_contains "$(env -u XDG_CACHE_HOME gpuprintf env)" :/var/cache/gpuprintf-0/
}

test_a_door_that_cannot_lead_stays_shut_and_leaves_the_cache_alone() {
	local cache

	sed -i "1i $PWD/system" /etc/ld.so.conf
	ldconfig
	cache=$(stat -c %i /etc/ld.so.cache)
	enable
	assert_contains "$(<said)" "not captured: /etc/ld.so.conf names the driver's folder ahead"
	assert_eq "$cache" "$(stat -c %i /etc/ld.so.cache)"
	assert_eq "" "$(find "$CONFS" -name '*gpuprintf*')"
}

# refused REASON
refused() {
	snapshot >before
	assert_fails gpuprintf enable 2>err
	assert_contains "$(<err)" "$1"
	snapshot | diff before -
}

test_an_installation_that_a_user_could_change_is_refused() {
	chown 65534 tools/lib/libgpuprintf.so.0
	refused "through $TOOLS/lib/libgpuprintf.so.0,"
	chown 0 tools/lib/libgpuprintf.so.0
	chmod g+w tools/lib
	refused "through $TOOLS/lib,"
	mkdir -m 1777 /usr/lib/open
	installation /usr/lib/open/tools
	PATH=/usr/lib/open/tools/bin:$PATH refused "through /usr/lib/open,"
}

test_an_installation_that_is_closed_or_incomplete_is_refused() {
	chmod 700 tools
	refused "through $TOOLS,"
	chmod 755 tools
	chmod 600 tools/lib/libgpuprintf.so.0
	refused "through $TOOLS/lib/libgpuprintf.so.0,"
	chmod 644 tools/lib/libgpuprintf.so.0
	rm tools/lib/gpuprintf/libcuda-front.so
	refused "has no lib/gpuprintf/libcuda-front.so"
}

test_a_failure_halfway_is_undone() {
	install -D /dev/stdin /etc/OpenCL/vendors/gpuprintf.icd <<<mine
	refused "gpuprintf.icd is in the way"
}

test_only_root_may() {
	assert_fails "${NOBODY[@]}" gpuprintf enable 2>err
	assert_contains "$(<err)" "use sudo, or --user"
	enable
	assert_fails "${NOBODY[@]}" gpuprintf disable 2>err
	assert_contains "$(<err)" "use sudo, or --user"
}

test_the_units_are_sound() {
	command -v systemd-analyze >/dev/null || skip "needs systemd-analyze"
	enable
	assert_lacks "$(systemd-analyze verify --man=no /etc/systemd/system/gpuprintf-refresh* 2>&1)" \
		gpuprintf-refresh
	test -e /etc/systemd/system/paths.target.wants/gpuprintf-refresh.path
}

tap_main
