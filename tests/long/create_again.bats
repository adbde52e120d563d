#!/usr/bin/env bats
# `array create` and `array destroy`, run again after what can happen meanwhile. killed.bats kills them at every step.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/convergence_suite

setup_file() {
	guest_start -d 4 -s 160
}

teardown_file() {
	guest_stop
}

setup() {
	lab start_afresh
}

# --wipe spares the blank drives a full read, which is slow under emulation.
four=(/dev/lab/{0..3} --wipe=/dev/lab/{0..3} --assume-clean --label rack=a)

lab_one_used_drive() {
	start_afresh
	mkswap -q /dev/lab/0
}

# lab_write DEVICE KIB: 4 KiB with no signature.
lab_write() {
	head -c 4K /dev/urandom >/run/data
	dd if=/run/data of="$1" bs=4k seek=$(($2 / 4)) oflag=direct conv=fsync,nocreat status=none
}

lab_holds() {
	dd if="$1" bs=4k skip=$(($2 / 4)) count=1 iflag=direct status=none | cmp - /run/data
}

# assert_keeps ID DEVICE KIB ARGUMENT...: data is written there, and then the command is refused.
assert_keeps() {
	lab lab_write "$2" "$3"
	run -1 --separate-stderr lab nvmescope "${@:4}"
	assert_error "$1"
	lab lab_holds "$2" "$3"
}

@test "an array that has taken raw data since the kill is not formatted, and a drive is not overwritten" {
	create=(array create "${four[@]}" --token "$(lab token_of array plan "${four[@]}")")
	node killed_in mkfs.xfs -L before "${create[@]}"
	assert_keeps 'array-holds-data data0' /dev/md/data0 77772 "${create[@]}"

	lab lab_one_used_drive
	create=(array create "${four[@]}" --token "$(lab token_of array plan "${four[@]}")")
	node killed_in mdadm --create after "${create[@]}"
	lab mdadm --readwrite /dev/md/data0
	assert_keeps 'array-holds-data data0' /dev/md/data0 77772 "${create[@]}"
	# The way out that the error names.
	lab nvmescope array destroy data --token "$(lab token_of array destroy data --dry-run)"
	lab create "${four[@]}"

	lab lab_one_used_drive
	create=(array create "${four[@]}" --token "$(lab token_of array plan "${four[@]}")")
	node killed_in wipefs --all after "${create[@]}"
	assert_keeps wrong-token /dev/lab/0 512 "${create[@]}"
}

# What a loss of power leaves: superblocks on some drives, and an array that udev cannot start.
lab_cut_creation_short() {
	mdadm --stop --quiet /dev/md/data0
	blkdiscard --force --zeroout --length 1M /dev/lab/2 2>/dev/null
	blkdiscard --force --zeroout --length 1M /dev/lab/3 2>/dev/null
	mdadm --incremental --quiet /dev/lab/1
	grep -q inactive /proc/mdstat
}

@test "a reboot during mdadm or mkfs.xfs is finished too, and a stopped array is assembled, not made again" {
	lab lab_one_used_drive
	create=(array create "${four[@]}" --token "$(lab token_of array plan "${four[@]}")")
	node killed_in mdadm --create after "${create[@]}"
	lab lab_cut_creation_short
	node killed_in mkfs.xfs -L after "${create[@]}"
	lab eval 'printf "\1" | dd of=/dev/md/data0 bs=1 seek=126 conv=fsync status=none; mdadm --stop --scan --quiet'
	run -0 lab nvmescope "${create[@]}"
	assert_line --regexp '^done .* mkfs.xfs '

	lab eval 'echo kept >/srv/data0/file; umount /srv/data0; mdadm --stop --scan --quiet'
	assert_equal "$(node changed "${create[@]}")" true
	assert_equal "$(lab cat /srv/data0/file)" kept

	# What the user has made of it since is left alone.
	lab eval 'umount /srv/data0; : >/etc/fstab; mkswap -qf /dev/md/data0'
	# Or md would write its superblocks and its bitmap a little later.
	lab eval 'mdadm --readonly /dev/md/data0; mdadm --readwrite /dev/md/data0'
	run -0 lab unwritten nvmescope "${create[@]}"
	assert_output --partial 'not-mounted data0'
}

lab_eight_at_once() {
	local i runs=()
	for i in {1..8}; do
		nvmescope "$@" --json -o "$OUT/run$i.json" &
		runs+=($!)
	done
	for i in "${runs[@]}"; do wait "$i"; done
}

@test "of eight runs at once, one builds and seven wait and change nothing" {
	create=(array create /dev/lab/{0,1} --wipe=/dev/lab/{0,1} --assume-clean --no-fs)
	create+=(--token "$(lab token_of "${create[@]}" --dry-run)")
	lab lab_eight_at_once "${create[@]}"
	assert_equal "$(jq -sc 'map(.changed) | sort' "$OUT"/run?.json)" '[false,false,false,false,false,false,false,true]'
	run -1 --separate-stderr lab flock /var/lib/nvmescope/create.lock build/nvmescope "${create[@]}" --lock-timeout 1 --json
	assert_equal "$(jq -r .id <<<"$output")" locked
}

lab_build() {
	start_afresh
	create /dev/lab/{0..3} --wipe=/dev/lab/{0..3} --assume-clean --label rack=a
	umount /srv/data0
}

@test "destroy keeps what was written after its dry run, or after it was killed" {
	lab lab_build
	assert_keeps wrong-token /dev/md/data0 77772 array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)"
	destroy=(array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)")
	node killed_in mdadm --readonly before "${destroy[@]}"
	assert_keeps wrong-token /dev/md/data0 77772 "${destroy[@]}"

	destroy=(array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)")
	node killed_in mdadm --stop after "${destroy[@]}"
	lab eval 'mdadm --assemble --scan --quiet; lab_write /dev/md/data0 77772; mdadm --stop --scan --quiet'
	run --separate-stderr lab unwritten nvmescope "${destroy[@]}"
	assert_refused 1 wrong-token
	lab eval 'mdadm --assemble --scan --quiet; lab_holds /dev/md/data0 77772'

	# Without I/O counters, the superblocks tell.
	lab eval 'echo 0 >/sys/block/$(md_of data0)/queue/iostats; wait_for md_reads data0 array_state clean'
	assert_keeps wrong-token /dev/md/data0 77772 array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)"
	lab wait_for md_reads data0 array_state clean
	destroy=(array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)")
	node killed_in blkdiscard --zeroout after "${destroy[@]}"
	lab eval 'mkswap -q "$(for drive in /dev/lab/?; do blkid -p "$drive" >/dev/null || echo "$drive"; done)"'
	lab nvmescope "${destroy[@]}"
	assert_equal "$(lab wipefs --noheadings --output TYPE /dev/lab/{0..3})" swap
}

@test "a second array of the same name is destroyed by its own plan, and not by the first one's" {
	lab eval "create ${four[*]}; umount /srv/data0"
	old=$(lab token_of array destroy data0 --dry-run)
	lab nvmescope array destroy data0 --token "$old"
	assert_equal "$(node changed array destroy data0 --token "$old")" false
	lab eval "create ${four[*]}; umount /srv/data0"
	run -1 --separate-stderr lab nvmescope array destroy data0 --token "$old"
	assert_error wrong-token
	# As if the first run had been killed just before its end.
	lab eval 'cat $STATE/arrays/destroy-data0.json' | jq -e 'select(.finished) | del(.finished)' >"$OUT/unfinished"
	lab eval 'test -d /srv/data0; cat $OUT/unfinished >$STATE/arrays/destroy-data0.json'
	lab nvmescope array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)"
	assert_equal "$(lab wipefs /dev/lab/{0..3})" ''
}

@test "a name is not built again while one of its arrays is left" {
	lab create "${four[@]}" --set-size 2 --spares 0 --no-fs
	lab nvmescope array destroy data0 --dry-run --json -o "$OUT/plan.json"
	lab nvmescope array destroy data0 --token "$(jq -r .token "$OUT/plan.json")"
	mapfile -t freed < <(jq -r '.arrays[0].drives[].device | ., "--wipe=\(.)"' "$OUT/plan.json")
	run --separate-stderr lab nvmescope array create "${freed[@]}" --no-fs --dry-run
	assert_refused 1 'name-in-use data1.*running'
	lab mdadm --stop --scan --quiet
	run --separate-stderr lab nvmescope array create "${freed[@]}" --no-fs --dry-run
	assert_refused 1 'name-in-use data1.*other'
	lab nvmescope array create "${freed[@]}" --no-fs --name more --dry-run
}

# It is the last test, since the drive may return under another name.
@test "a resumed destroy names a drive that is missing, and erases it when it has returned" {
	lab create /dev/lab/{0,1} --wipe=/dev/lab/{0,1} --assume-clean --chunk 64K --no-fs
	destroy=(array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)")
	node killed_in mdadm --stop after "${destroy[@]}"
	lab eval 'name=$(drive 1); echo 1 >/sys/class/nvme/${name%n1}/device/remove'
	run -0 lab nvmescope "${destroy[@]}"
	assert_line --regexp 'LAB0 +erased$'
	assert_line --regexp 'LAB1 +missing$'
	assert_output --partial 'not-erased LAB1'
	lab eval 'echo 1 >/sys/bus/pci/rescan; wait_for eval "grep -qs LAB1 /sys/block/nvme*n1/device/serial"'
	run -0 lab nvmescope "${destroy[@]}"
	refute_output --partial not-erased
	assert_equal "$(lab eval 'wipefs /dev/nvme*n1')" ''
}
