# shellcheck shell=bash
# Sourced by the tools and tests: where downloads are kept, and a PATH that finds them.

NVMESCOPE_CACHE=${NVMESCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nvmescope}
UNPACKED=$NVMESCOPE_CACHE/programs
LAB_BIN=$(readlink -m "${BASH_SOURCE[0]}/../lab/bin")
UNPACKED_PATH=$UNPACKED/usr/sbin:$UNPACKED/usr/bin:$UNPACKED/sbin:$UNPACKED/bin
# Last come our own versions of programs that some systems lack.
# Before GLib 2.76, its own allocator would hide leaks and overruns from the sanitizers.
export G_SLICE=always-malloc
export NVMESCOPE_CACHE PATH=$PATH:/usr/sbin:/sbin:$UNPACKED_PATH:$LAB_BIN

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "'$*' needs root, and sudo is not installed: run it as root"
		sudo "$@"
	fi
}

# Package lists go stale within weeks, and a fresh machine has none.
apt_update_once() {
	[[ -z ${apt_updated:-} ]] || return 0
	command -v apt-get >/dev/null || die "this needs Debian's apt-get; docs/development.md lists the packages"
	as_root apt-get update -qq || echo "${0##*/}: apt-get update failed; trying the lists that are here" >&2
	apt_updated=1
}

# The names of the clangs from 14 on that apt offers, oldest first. They are also their commands'.
every_clang() {
	apt-cache pkgnames clang- | awk -F- '/^clang-[0-9]+$/ && $2 >= 14' | sort -V
}

newest_clang() {
	every_clang | tail -n 1
}

# Ubuntu's bpftool is a script that fails without the running kernel's tools. Any kernel's will do.
working_bpftool() {
	local candidate
	for candidate in $(type -ap bpftool) /usr/lib/linux-tools/*/bpftool; do
		"$candidate" version >/dev/null 2>&1 || continue
		echo "$candidate"
		return
	done
}

# unpack_package PACKAGE DIRECTORY: none of the package's scripts run.
unpack_package() {
	local download status=0
	download=$(mktemp -d)
	(cd "$download" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1") &&
		mkdir -p "$2" && dpkg-deb -x "$download"/*.deb "$2" || status=$?
	rm -rf "$download"
	((status == 0)) || die "cannot download the package $1: check the name and apt's sources"
}

# xdp_filter ARGUMENT...: Debian's xdp-filter, as set-up has unpacked it.
xdp_filter() {
	local objects=("$UNPACKED"/usr/lib/*/bpf)
	LD_LIBRARY_PATH=${objects[0]%/*} LIBXDP_OBJECT_PATH=${objects[0]} LIBXDP_SKIP_DISPATCHER=1 xdp-filter "$@"
}
