# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# A machine that a test may enable: /etc and /usr/lib have a layer that goes when the test ends.
# Source it after tap.sh.

PATH=$PATH:/usr/sbin:/sbin
ENABLED=/usr/lib/gpuprintf-enabled
# Enable refuses an installation under /tmp. "tools" is a link to this.
TOOLS=/usr/lib/gpuprintf-under-test
NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

need_root
if [[ ! ${GPF_OWN_MOUNTS:-} ]]; then
	unshare -m true 2>/dev/null || skip "needs a mount namespace"
	GPF_OWN_MOUNTS=1 exec unshare -m bash "$0" "$@"
fi

# cover FOLDER...
cover() {
	local folder layer

	for folder; do
		layer=$PWD/layers/${folder//\//-}
		mkdir -p "$layer"/{upper,work}
		mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" \
			none "$folder" || skip "needs an overlay file system"
		defer umount -l "$folder"
	done
}

own_machine() {
	[[ ! -e $ENABLED ]] || skip "this machine is enabled"
	mkdir layers
	mount -t tmpfs none layers
	defer umount -l "$PWD/layers"
	cover /etc /usr/lib /var/cache
	# Keeps this machine's systemd and daemon out of it.
	mount -t tmpfs -o mode=755 none /run
	defer umount -l /run
	# The cache may lack a library: some packages run no ldconfig, and a container gets its
	# driver late. Enable would add it, which looks like something that disable left behind.
	ldconfig -X
	mkdir -p /etc/systemd/system "$TOOLS"
	ln -s "$TOOLS" tools
	PATH=$TOOLS/bin:$PATH
}

install_tools() {
	cp -r "$GPF_BUILD"/{bin,lib} "$TOOLS"
	chmod -R go=rX "$TOOLS"
}

# Everything that enable may touch.
snapshot() {
	find /etc -printf '%p %y %m %u %l\n' | sort
	find /etc -type f -print0 | sort -z | xargs -0 cksum
	ls -A /usr/lib
}
