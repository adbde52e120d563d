#!/usr/bin/env bats
# Set-up, the build, the unit tests and the package in a minimal Debian 13. Each test goes on from the one before.
# shellcheck disable=SC2016 # the root's shell expands them
load ../lib/common

# in_root SCRIPT: on the lane's own processor, so that the other lane's guest keeps its time.
in_root() {
	local pin=()
	[[ -z ${LAB_CPU:-} ]] || pin=(taskset -c "$LAB_CPU")
	"${pin[@]}" "$ROOT/tools/debian-root" env WERROR=-Werror bash -euc ". tools/env.sh; $1" 3>&-
}

@test "set-up gets the tools, and each of the lab's kernels is the one that it is named for" {
	run -0 in_root '. /etc/os-release; echo "$ID $VERSION_ID"; make -s setup; tools/setup lab test package'
	assert_line 'debian 13'
	run -0 in_root 'for kernel in 6.1 6.12 newest; do cat "$(tools/lab/kernel $kernel)/release"; done'
	assert_line --index 0 --regexp '^6\.1\.'
	assert_line --index 1 --regexp '^6\.12\.'
	assert_line --index 2 --regexp '^([7-9]|[1-9][0-9])\.'
	in_root 'for program in fio mdadm nvme ethtool prometheus promtool; do $program --version; done; mkfs.xfs -V; busybox true'
}

@test "it builds without a warning" {
	run -0 in_root 'make -s -j"$(nproc)" && build/nvmescope --version'
	assert_line --regexp '^nvmescope [0-9]'
}

@test "the unit tests pass" {
	run -0 in_root 'make -s -j"$(nproc)" unit-tests && tests/run unit'
	assert_line --regexp '^[1-9][0-9]+ passed, 0 failed'
}

@test "every clang that it offers builds the BPF programs without a warning" {
	run -0 in_root 'tools/setup every-clang
		for clang in $(every_clang); do
			rm -rf build/clang
			mkdir -p build/clang
			cp -r Makefile bpf tools user vmlinux build/clang
			make -s -j"$(nproc)" -C build/clang CLANG="ccache $clang" skeletons
			echo "built with $clang"
		done'
	assert_line 'built with clang-17'
	assert_line 'built with clang-18'
	assert_line 'built with clang-19'
}

@test "the package passes lintian, and has its units and its udev rule under /usr" {
	run -0 in_root 'package=$(make -s deb | tail -n 1); dpkg-deb --contents "$package"; dpkg-deb --info "$package" postinst'
	assert_line --regexp ' \./usr/lib/systemd/system/nvmescope-export\.service$'
	assert_line --regexp ' \./usr/lib/udev/rules\.d/90-nvmescope-filter\.rules$'
	assert_line --partial 'ln -sf "/usr/lib/systemd/system/nvmescope-filter-required.service"'
	refute_line --partial ' ./lib/'
}
