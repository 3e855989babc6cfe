#!/bin/bash
# SPDX-License-Identifier: MIT
# "make install" as a user does it, from a copy of the tree that is then deleted.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/guide.sh"
. "$(dirname "$0")/vulkan.sh"

command -v make >/dev/null || skip "needs make"

home=$(mktemp -d)
chmod 755 "$home"
prefix=$home/.local
source=$GPF_SRC/selftests/install/count.c
expected=$'hello 1\nhello 2'
export GPUPRINTF_OUTPUT=stdout PKG_CONFIG_PATH=$prefix/lib/pkgconfig

as_ordinary_user() {
	if ((EUID)); then
		"$@"
	else
		chown -R nobody "$home"
		setpriv --reuid nobody --regid nogroup --clear-groups "$@"
	fi
}

# "-o all" takes the build as it stands, rather than compiling it all again.
make_install() {
	as_ordinary_user make -sC "$home/clone" -o all install "$@"
}

test_installs_without_root() {
	mkdir -p "$home/clone/build"
	cp -a "$GPF_SRC"/{Makefile,daemon,docs,lib,scripts,uapi} "$home/clone"
	find "$GPF_BUILD" -maxdepth 1 -regex '.*/\(bin\|lib\|include\|share\)' \
		-exec cp -at "$home/clone/build" {} +
	make_install PREFIX="$prefix"
	make_install PREFIX=/usr DESTDIR="$home/stage"
	make_install PREFIX="$home/my #1 préfix"
	rm -rf "$home/clone"

	assert_eq libgpuprintf.so.0 "$(readlink "$prefix/lib/libgpuprintf.so")"
	ls "$prefix"/share/{man/man1/gpuprintf.1,bash-completion/completions/gpuprintf} >/dev/null
	assert_fails test -e "$prefix/lib/systemd"
}

test_a_system_prefix_gets_the_system_files() {
	cd "$home/stage"
	ls etc/gpuprintf/gpuprintfd.conf usr/lib/{sysusers.d/gpuprintf.conf,udev/rules.d/*} >/dev/null
	grep -qx ExecStart=/usr/bin/gpuprintfd usr/lib/systemd/system/gpuprintfd.service
	assert_fails grep -rlIE "$home|@(PREFIX|BINDIR|LIBDIR|RPATH|VERSION)@" .
}

test_pkg_config_is_all_that_a_program_needs() {
	local flags

	read -ra flags < <(pkg-config --cflags --libs gpuprintf)
	cc -o count "$source" "${flags[@]}"
	assert_eq "$expected" "$(./count hello 2)"
}

test_pkg_config_escapes_an_odd_prefix() {
	eval "cc -o count \"\$source\" $(PKG_CONFIG_PATH="$home/my #1 préfix/lib/pkgconfig" \
		pkg-config --cflags --libs gpuprintf gpuprintf-vendor)"
	assert_eq "$expected" "$(./count hello 2)"
}

test_cmake_finds_it() {
	cmake -S "$GPF_SRC/selftests/install" -B out -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
	cmake --build out >/dev/null
	assert_eq "$expected" "$(out/count hello 2)"
}

test_the_other_libraries_link_by_pkg_config() {
	local name flags

	for name in amdgpu:gpuprintf_amdgpu_open vendor:gpuprintf_binary_open; do
		read -ra flags < <(pkg-config --cflags --libs "gpuprintf-${name%:*}")
		printf '#include <gpuprintf_%s.h>\nvoid *volatile f = %s;\nint main(void) { return !f; }\n' \
			"${name%:*}" "${name#*:}" >use.c
		cc use.c -o use "${flags[@]}"
		./use
	done
}

test_capture_works_from_the_prefix_with_the_build_hidden() {
	unshare -rm true || skip "cannot make a mount namespace"
	cp "$GPF_BUILD/selftests/opencl/clrun" .
	printf '%s\n' 'kernel void k(global int *p) { printf("hello %d\n", 7); }' >k.cl
	# shellcheck disable=SC2016 # the inner shell expands these
	XDG_CACHE_HOME=$PWD unshare -rm sh -c 'mount -t tmpfs none "$GPF_BUILD" && exec "$@"' - \
		"$prefix/bin/gpuprintf" run --output file:out -- ./clrun build=k.cl run=k finish
	assert_eq "hello 7" "$(<out)"
}

test_the_vulkan_layer_is_installed_but_not_turned_on() {
	check_vulkan "$home/my #1 préfix"
	find "$home/stage" | check_vulkan_files
}

# compile PAGE: runs the page's clang and lld commands, with its /usr/local as the prefix.
compile() {
	ln -sf "$GPF_SRC/examples" .
	blocks sh "$1" | grep -E '^(clang|ld\.lld|[a-z]+=)' | sed "s,/usr/local,$prefix,g" | bash -e
}

test_the_guides_compile_for_gpus() {
	compile llvm-libc.md
	grep -q '^\.visible \.entry' hello.ptx
	assert_contains "$(readelf -h hello.hsaco)" "AMD GPU"
	printf '%s\n' 'kernel void k(void) { printf("%d\n", 7); }' >kernel.cl
	compile vendors.md
	assert_contains "$(llvm-nm-19 kernel.hsaco)" " __printf_alloc"
	assert_eq "" "$(llvm-nm-19 -u kernel.hsaco)"
}

test_only_public_names_are_exported_and_each_has_a_version() {
	nm -D --defined-only "$prefix/lib/libgpuprintf.so.0" | awk '$2 != "A" { print $3 }' >names
	grep -q ^gpuprintf_flush@@ names
	assert_fails grep -v @GPUPRINTF_ names
}

tap_main
