# shellcheck shell=bash
# The packages that each group of tools/setup needs, by Debian 13's names, and their names elsewhere.
# A system is "ID VERSION", with an ID of debian, ubuntu or fedora.

# These are installed.
declare -A INSTALLED_FOR=(
	[build]='gcc make libc6-dev pkgconf clang llvm bpftool libbpf-dev libelf-dev zlib1g-dev libjson-c-dev libmount-dev
		libblkid-dev uuid-dev libcap-dev libnvme-dev libnl-3-dev libncurses-dev scdoc libmicrohttpd-dev
		libprotobuf-c-dev protobuf-c-compiler libglib2.0-dev libsqlite3-dev libgnutls28-dev'
	[lab]='qemu-system-x86 cpio kmod xz-utils iproute2 debian-archive-keyring'
	[test]='bats bats-assert bats-support jq libcmocka-dev tmux curl openssl procps e2fsprogs systemd liblzo2-2 sqlite3 ansible-core'
	[lint]='clang-format clang-tidy shellcheck libcmocka-dev'
	[bench]='jq curl iproute2 libcmocka-dev tmux libjansson4 libedit2'
	[fuzz]='libclang-rt-dev'
	[package]='debhelper dpkg-dev lintian systemd-dev'
	[portable]='dpkg-dev autoconf automake autopoint libtool bison flex nettle-dev libgmp-dev libtasn1-6-dev'
	[image]='jq'
	[containers]='crun skopeo umoci golang-github-containers-common yq'
	[debian-root]='debootstrap debian-archive-keyring rsync'
)

# These are only unpacked. Installing libpcap's headers would upgrade the D-Bus service along with them.
declare -A UNPACKED_FOR=(
	[build]='libpcap0.8-dev'
	[lab]='busybox-static ethtool fio mdadm nvme-cli xfsprogs'
	[test]='btrfs-progs busybox-static dmsetup prometheus xdp-tools libxdp1'
	[lint]='linux-libc-dev-arm64-cross'
	[containers]='kubectl'
	[bench]='fio libbpf-tools xdp-tools libxdp1 prometheus nftables libnftables1 libnftnl11'
)

# The names that differ on Fedora, and on RHEL 9 and its rebuilds.
declare -A FEDORA_NAMES=(
	[libblkid-dev]=libblkid-devel
	[libbpf-dev]=libbpf-devel
	[libc6-dev]=glibc-devel
	[libcap-dev]=libcap-devel
	[libclang-rt-dev]=compiler-rt
	[libelf-dev]=elfutils-libelf-devel
	[libglib2.0-dev]=glib2-devel
	[libgnutls28-dev]=gnutls-devel
	[libjson-c-dev]=json-c-devel
	[liblzo2-2]=lzo
	[libmicrohttpd-dev]=libmicrohttpd-devel
	[libmount-dev]=libmount-devel
	[libncurses-dev]=ncurses-devel
	[libnl-3-dev]=libnl3-devel
	[libnvme-dev]=libnvme-devel
	[libpcap0.8-dev]=libpcap-devel
	[libprotobuf-c-dev]=protobuf-c-devel
	[libsqlite3-dev]=sqlite-devel
	[sqlite3]=sqlite
	[pkgconf]=pkgconf-pkg-config
	[uuid-dev]=libuuid-devel
	[zlib1g-dev]=zlib-devel
)

# system_of OS_RELEASE_FILE. A derivative gets its parent's ID (from ID_LIKE), and the version "unknown".
system_of() (
	ID='' ID_LIKE='' VERSION_ID=''
	# shellcheck source=/dev/null
	. "$1"
	for like in $ID $ID_LIKE; do
		case $like in
		debian | ubuntu | fedora) ;;
		*) continue ;;
		esac
		[[ $like == "$ID" ]] || VERSION_ID=''
		echo "$like ${VERSION_ID:-unknown}"
		return
	done
	die "the packages of '${ID:-this system}' are not known: docs/development.md lists what the build needs"
)

# name_on SYSTEM PACKAGE
name_on() {
	case "$1 $2" in
	fedora*) echo "${FEDORA_NAMES[$2]:-$2}" ;;
	'debian 12 systemd-dev') echo systemd ;;
	'debian 12 kubectl') echo kubernetes-client ;;
	# There bpftool comes with each kernel's tools. The Makefile finds it whichever kernel runs.
	'ubuntu 2'[0-5].*' bpftool' | 'ubuntu unknown bpftool') echo linux-tools-generic ;;
	*) echo "$2" ;;
	esac
}

# packages_of SYSTEM GROUP: lines of "install NAME" and "unpack NAME".
packages_of() {
	local package unpack=unpack
	[[ -n $2 && -n ${INSTALLED_FOR[$2]:-} ]] ||
		die "unknown group '$2': use build, lab, test, lint, bench, fuzz, package, portable, image, containers, debian-root, newest-clang or every-clang"
	if [[ $1 == fedora* ]]; then
		[[ $2 == build || $2 == fuzz ]] || die "'$2' needs Debian or Ubuntu; with dnf, only build and fuzz can be set up"
		unpack=install
	fi
	for package in ${INSTALLED_FOR[$2]}; do echo "install $(name_on "$1" "$package")"; done
	for package in ${UNPACKED_FOR[$2]:-}; do echo "$unpack $(name_on "$1" "$package")"; done
}
