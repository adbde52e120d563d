#!/usr/bin/env bats
# `array create`, `replace` and `destroy` are killed at every change, and run again.
load ../lib/guest
load ../lib/convergence_suite

setup_file() {
	guest_start -c 1 -d 3 -s 330
	build_killer
}

teardown_file() {
	guest_stop
}

# --wipe spares the blank drive a full read, which is slow under emulation.
mirror=(/dev/lab/{0,1} --wipe=/dev/lab/{0,1} --assume-clean --chunk 64K --label rack=a)

# Drive 0 holds the same data each time, so the token stays the same.
lab_one_used_drive() {
	start_afresh
	mkswap -qU 00000000-0000-4000-8000-000000000001 /dev/lab/0
	# shellcheck disable=SC2034 # for `converges`
	[[ ! -e /run/token ]] || TOKEN=$(</run/token)
}

# If the file system is there after the kill, a user may already write to it.
lab_keep_file() {
	if [[ $1 == rerun ]]; then
		[[ ! -e /run/has-file ]] || [[ $(</srv/data0/file) == kept ]]
		return
	fi
	rm -f /run/has-file
	flock "$STATE/create.lock" true 2>/dev/null || return 0
	if [[ -e /dev/md/data0 ]] && mount -w /dev/md/data0 /mnt 2>/dev/null; then
		echo kept | tee /mnt/file /run/has-file >>"$OUT/files"
		umount /mnt
	fi
}

@test "create gives the same node, and keeps a file that was written meanwhile" {
	lab lab_one_used_drive
	token=$(lab token_of array plan "${mirror[@]}")
	lab eval "echo $token >/run/token"
	assert_equal "$(node changed array create "${mirror[@]}" --token "$token")" true
	node describe_node >"$OUT/undisturbed"
	run -0 cat "$OUT/undisturbed"
	assert_line --partial 'UUID=UUID /srv/data0 xfs'
	assert_equal "$(node changed array create "${mirror[@]}" --token "$token")" false
	assert_converges 24 lab_one_used_drive lab_keep_file array create "${mirror[@]}"
	assert [ "$(wc -l <"$OUT/files")" -ge 5 ]
}

# lab_build OPTION...
lab_build() {
	start_afresh
	set -- /dev/lab/{0,1} --wipe=/dev/lab/{0,1} --assume-clean --chunk 64K --label rack=a "$@"
	[[ -e /run/token$# ]] || token_of array plan "$@" >"/run/token$#"
	nvmescope array create "$@" --token "$(<"/run/token$#")"
}

lab_build_unmounted() {
	lab_build
	umount /srv/data0
}

@test "destroy gives the same node" {
	lab lab_build_unmounted
	destroy=(array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)")
	assert_equal "$(node changed "${destroy[@]}")" true
	node describe_node >"$OUT/undisturbed"
	run -1 grep -E 'xfs|raid|LAB|UUID|/srv/data0$|md/data0|create-' "$OUT/undisturbed"
	assert_equal "$(node changed "${destroy[@]}")" false
	assert_converges 16 lab_build_unmounted true array destroy data0
}

lab_build_with_used_drive() {
	lab_build --no-fs
	# Less to copy.
	mdadm --quiet --grow /dev/md/data0 --size 8M
	mkswap -q /dev/lab/2
}

# The array stays in use, and only the new drive may have the data in the end.
lab_keep_block() {
	if [[ $1 == killed ]]; then
		head -c 4K /dev/urandom | tee /run/data | dd of=/dev/md/data0 bs=4k seek=99 iflag=fullblock oflag=direct status=none
		return
	fi
	dd if=/dev/lab/2 bs=4k skip=$(($(<"/sys/block/$(md_of data0)/md/dev-$(drive 2)/offset") / 8 + 99)) count=1 iflag=direct status=none |
		cmp - /run/data
}

@test "replace gives the same node, and keeps a block that was written meanwhile" {
	lab lab_build_with_used_drive
	replace=(array replace LAB0 /dev/lab/2 --wipe)
	token=$(lab token_of "${replace[@]}" --dry-run)
	assert_equal "$(node changed "${replace[@]}" --token "$token")" true
	node describe_node >"$OUT/undisturbed"
	run -0 cat "$OUT/undisturbed"
	assert_line --partial '"serial": "LAB2"'
	refute_line --partial LAB0
	assert_equal "$(node changed "${replace[@]}" --token "$token")" false
	assert_converges 16 lab_build_with_used_drive lab_keep_block "${replace[@]}"
}
