#!/usr/bin/env bats
# What the Ansible role refuses, and its check mode, on loop devices. tests/long/ansible.bats builds a node with it.
load ../lib/common

setup() {
	local i
	((EUID == 0)) || skip "loop devices need root"
	cd "$BATS_TEST_TMPDIR" || return
	loops=()
	for i in 0 1; do
		truncate -s 64M image$i
		loops+=("$(losetup --find --show image$i)")
	done
	# The real program plans the arrays. Nothing else may run here, so the other commands are only noted.
	cat >program <<-SCRIPT
		#!/bin/sh
		echo "\$*" >>"$PWD/calls"
		# The loop devices have no names in /dev/disk/by-id.
		set -- \$(echo "\$*" | sed 's|/dev/disk/by-id/|/dev/|g')
		case "\$*" in
		"array create "*" --dry-run") exec "$ROOT/build/nvmescope" "\$@" --state-dir "$PWD/state" ;;
		*) echo '{"changed":true}' ;;
		esac
	SCRIPT
	chmod +x program
	ids=("${loops[@]/dev/dev/disk/by-id}")
}

teardown() {
	[[ -z ${loops[*]:-} ]] || losetup --detach "${loops[@]}"
}

# play STATUS FILTER: in check mode by the play's keyword, with the variables as the jq filter changes them.
play() {
	jq -n --arg program "$PWD/program" '[{hosts: "all", gather_facts: false, check_mode: (env.CHECK != "no"), roles: ["nvmescope"],
		vars: ({nvmescope_program: $program, nvmescope_drives: $ARGS.positional, nvmescope_array_name: "test", nvmescope_exporter: false,
			nvmescope_nqn: "nqn.a", nvmescope_listen: ["192.0.2.1"], nvmescope_filter_interfaces: ["t0"],
			nvmescope_hosts: [{nqn: "nqn.b", addresses: ["192.0.2.2"]}]} | '"$2"')}]' --args "${loops[@]}" >play.json
	ANSIBLE_ROLES_PATH=$ROOT/ansible/roles ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3 ANSIBLE_PIPELINING=1 LC_ALL=C.UTF-8 \
		run "-$1" ansible-playbook --inventory localhost, --connection local play.json \
		--extra-vars "_nvmescope_initramfs_marker=$PWD/state/outdated _nvmescope_update_initramfs=$PWD/update"
}

@test "check mode reports a blank node's changes, and runs only dry runs" {
	play 0 .
	assert_output --partial 'changed=3 '
	assert_equal "$(grep -c -- '--dry-run$' calls) of $(wc -l <calls)" '2 of 2'
}

@test "a drive is erased only if a variable names it, and not by a kernel's name" {
	mkswap -q "${loops[1]}"
	play 2 ".nvmescope_wipe = [\"${ids[0]}\"]"
	assert_output --partial drive-holds-data
	for name in "${loops[1]}" "${ids[1]},${loops[0]}" /dev/disk/by-path/none; do
		play 2 ".nvmescope_wipe = [\"$name\"]"
		assert_output --partial 'must be one name in /dev/disk/by-id'
	done
	play 2 '.nvmescope_array_options = ["--wip=" + .nvmescope_drives[1]]'
	assert_output --partial 'instead of those options'
}

@test "a member of an array needs the token of its plan too" {
	# md's magic, version 1, and the superblock's own place, sector 8.
	printf '\374\116\053\251\1' | dd of="${loops[1]}" bs=1 seek=4096 conv=fsync status=none
	printf '\10' | dd of="${loops[1]}" bs=1 seek=$((4096 + 144)) conv=fsync status=none
	play 2 ".nvmescope_wipe = [\"${ids[1]}\"]"
	assert_output --regexp 'linux_raid_member.*nvmescope_token'
	token=$(./program array create "${loops[@]}" --name test --no-fs --wipe "${loops[1]}" --json --dry-run | jq .token)
	play 0 ".nvmescope_wipe = [\"${ids[1]}\"] | .nvmescope_token = $token"
}

@test "the next run makes up for a failed update of the initramfs, and exports the arrays by their UUIDs" {
	cat >program <<-SCRIPT
		#!/bin/sh
		echo "\$*" >>"$PWD/calls"
		case "\$*" in "array create "*" --token "*) touch "$PWD/built" ;; esac
		if [ -e "$PWD/built" ]; then
			echo '{"changed":false,"findings":[],"arrays":[{"uuid":"01234567-89ab-4def-8123-456789abcdef"}]}'
		else
			echo '{"changed":true,"token":"1","findings":[{"id":"initramfs"}]}'
		fi
	SCRIPT
	ln -s /bin/false update
	CHECK=no play 2 .
	assert [ -e built ]
	ln -sf /bin/true update
	CHECK=no play 0 .
	assert_output --regexp 'to the initramfs[] *]*.changed:'
	assert [ ! -e state/outdated ]
	grep -F ' /dev/disk/by-id/md-uuid-01234567:89ab4def:81234567:89abcdef ' calls
}
