#!/usr/bin/env bats
# What set-up would fetch on each system, and how the build finds bpftool. Nothing is installed.
load ../lib/common

setup() {
	cd "$ROOT" || return
}

# list_for 'OS_RELEASE_LINE...' GROUP...
list_for() {
	local file=$BATS_TEST_TMPDIR/os-release.$SRANDOM
	tr ';' '\n' <<<"$1" >"$file"
	tools/setup --list "$file" "${@:2}"
}

@test "Debian 12 and 13 differ only in the package that has systemd.pc" {
	run -1 diff <(list_for 'ID=debian;VERSION_ID="12"' build lab package) <(list_for 'ID=debian;VERSION_ID="13"' build lab package)
	assert_equal "$(grep '^[<>]' <<<"$output")" $'< install systemd\n> install systemd-dev'
	run -0 list_for ID=debian lab
	assert_line 'unpack mdadm'
	refute_line 'install mdadm'
}

@test "Ubuntu 24.04 and what is made from it get bpftool from the kernel's tools" {
	for system in 'ID=ubuntu;ID_LIKE=debian;VERSION_ID="24.04"' 'ID=linuxmint;ID_LIKE="ubuntu debian";VERSION_ID=22'; do
		run -0 list_for "$system" build
		assert_line 'install linux-tools-generic'
		refute_line 'install bpftool'
	done
	run -0 list_for 'ID=ubuntu;ID_LIKE=debian;VERSION_ID="26.04"' build
	assert_line 'install bpftool'
}

@test "Fedora, RHEL and its rebuilds get a name of their own for every Debian name" {
	for system in 'ID=fedora;VERSION_ID=42' 'ID="rhel";ID_LIKE="fedora";VERSION_ID="9.6"' 'ID="rocky";ID_LIKE="rhel centos fedora"'; do
		run -0 list_for "$system" build fuzz
		assert_equal "${#lines[@]}" "$(list_for ID=debian build fuzz | wc -l)"
		assert_line 'install elfutils-libelf-devel'
		assert_line 'install libpcap-devel'
		refute_line --regexp '^unpack|-dev$'
	done
}

@test "a system, a group or a file that set-up does not know is refused by name" {
	run -1 list_for ID=arch build
	assert_output --partial "the packages of 'arch' are not known"
	run -1 list_for ID=fedora build lab
	assert_output "setup: 'lab' needs Debian or Ubuntu; with dnf, only build and fuzz can be set up"
	run -1 list_for ID=debian labs
	assert_output --partial "unknown group 'labs'"
	run -1 tools/setup --list build
	assert_output --partial "--list needs a system's os-release file"
}

@test "the build passes over a bpftool that does not run, and says so if told to use it" {
	local wrapper=$BATS_TEST_TMPDIR/bpftool real
	real=$(working_bpftool)
	printf '#!/bin/sh\necho "WARNING: bpftool not found for kernel" >&2\nexit 2\n' | install /dev/stdin "$wrapper"
	PATH=$BATS_TEST_TMPDIR:$PATH run -0 make --dry-run --always-make skeletons
	assert_line --partial "$real gen skeleton"
	run -2 make -s prerequisites BPFTOOL="$wrapper"
	assert_line "$wrapper is missing or does not run: run 'make setup'"
}
