# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The part of common.sh that knows this system's packages and where they come from.

# os_release FIELD
os_release() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# The names that this system answers to in package-names.txt: "rocky-9.4 rocky rhel centos fedora".
systems() {
	echo "$(os_release ID)-$(os_release VERSION_ID) $(os_release ID) $(os_release ID_LIKE)"
}

# packages PURPOSE...: what packages.txt lists for them, by this system's names, sorted, one a line.
packages() {
	local purpose listed

	for purpose; do
		listed=$(sed -n "s/#.*//; s/^${purpose}[[:space:]]//p" "$TOP/scripts/packages.txt")
		[[ $listed ]] || die "scripts/packages.txt has no purpose '$purpose'"
		xargs -n1 <<<"$listed"
	done | awk -v systems=" $(systems) " '
		FILENAME != "-" { if (NF && index(systems, " " $1 " ")) names[$2] = $0; next }
		!($1 in names) { print; next }
		{ $0 = names[$1]; for (i = 3; i <= NF; i++) print $i }
	' "$TOP/scripts/package-names.txt" - | sort -u
}

# download PACKAGE...: fetches .deb files into the current folder.
download() {
	local get=(apt-get -qq -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)" download "$@")

	"${get[@]}" && return
	say "Refreshing the package lists, which may be out of date"
	update_package_lists
	"${get[@]}"
}

update_package_lists() {
	if [[ ${other_release:-} ]]; then
		apt-get -qq update
	else
		as_root apt-get -qq update
	fi
}

# Machine images often come with packages installed but no package lists.
need_package_lists() {
	local lists=(/var/lib/apt/lists/*_Packages*)

	((${#lists[@]})) || update_package_lists
}

# The sources.list lines of Debian itself, whatever other sources the machine has.
debian_sources() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Component: main' 'Identifier: Packages' | sort -u
}

debian_mirror() {
	debian_sources | awk -v release="$(os_release VERSION_CODENAME)" \
		'$3 == release && !found++ { print $2 }'
}

# security_source RELEASE [OPTIONS]
security_source() {
	echo "deb ${2:+$2 }$(debian_mirror | sed 's,/$,,')-security $1 main"
}

apt_proxies() {
	apt-config dump | grep -E '^Acquire::https?::Proxy' || true
}

# use_release CODENAME: from here on apt sees that Debian, on this machine's mirror, with nothing
# installed. Its lists are in the cache, so the machine's own are left alone.
use_release() {
	[[ $1 != "$(os_release VERSION_CODENAME)" ]] || return 0
	need_package_lists
	other_release=$1
	APT_CONFIG=$(cached "apt-$1" fetch_release_lists)/apt.conf
	export APT_CONFIG
}

# find_package NAME: for one that Debian 12 has among its security updates, which debootstrap omits.
find_package() {
	need_package_lists
	apt-cache show "$1" >/dev/null 2>&1 || use_release bookworm-security
}

# download_source CODENAME PACKAGE: fetches the upstream archive of that Debian's source package
# into the current folder. The machine needs no deb-src line.
download_source() {
	local other_release=$1 lists

	need_package_lists
	lists=$(mktemp -d "$PWD/apt.XXXXXX")
	(cd "$lists" && fetch_release_lists deb-src)
	APT_CONFIG=$lists/apt.conf apt-get -qq -o Acquire::Retries=3 source --download-only --tar-only "$2"
	rm -r "$lists"
}

# fetch_release_lists [deb-src]
fetch_release_lists() {
	local mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg

	mirror=$(debian_mirror)
	[[ $mirror ]] || die "apt has no source of Debian's own"
	mkdir -p lists/partial archives/partial none
	echo "${1:-deb} [signed-by=$keys] $mirror ${other_release%-security} main" >sources.list
	[[ $other_release != *-security ]] ||
		security_source "$other_release" "[signed-by=$keys]" >>sources.list
	cat >apt.conf <<-END
		Dir::Etc { SourceList "$PWD/sources.list"; SourceParts "$PWD/none"; };
		Dir::Etc { Preferences "/dev/null"; PreferencesParts "$PWD/none"; };
		Dir::State { Lists "$PWD/lists"; Status "/dev/null"; };
		Dir::Cache "$PWD";
		APT::Sandbox::User "$(id -un)";
	END
	APT_CONFIG=$PWD/apt.conf apt-get -qq --error-on=any update
}
