#!/usr/bin/env bats
# 24 drives: create, scrub, locate, replace and destroy. Each test goes on from the one before.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/convergence_suite

setup_file() {
	# A 25th drive, in a hot-plug slot with an attention indicator.
	local devices=(-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off -device 'pcie-root-port,id=bay,chassis=1,slot=7,addr=1e'
		-blockdev "driver=file,node-name=extra,filename=$BATS_FILE_TMPDIR/extra" -device 'nvme,drive=extra,serial=EXTRA,bus=bay')
	truncate -s 16M "$BATS_FILE_TMPDIR/extra"
	LAB_QEMU_ARGS=${devices[*]} guest_start -c 1 -d 24 -s 16
	lab start_afresh
}

teardown_file() {
	guest_stop
}

list() {
	local IFS=,
	echo "$*"
}

all=(/dev/lab/{0..23} --no-fs --label rack=a --domain "left=$(list /dev/lab/{0..11})" --domain "right=$(list /dev/lab/{12..23})")

@test "24 drives become two arrays and two spares, once" {
	token=$(lab token_of array plan "${all[@]}")
	lab nvmescope array create "${all[@]}" --token "$token"
	lab eval 'wait_for is_whole data0; wait_for is_whole data1'
	lab nvmescope array status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '[.[0].arrays[] | [.slots, .spares]] | sort == [[10, 1], [12, 1]]'
	assert_equal "$(node changed array create "${all[@]}" --token "$token")" false
}

lab_damage_copy() {
	local md
	md=/sys/block/$(md_of data0)/md
	dd if=/dev/urandom of="$(node_of "$(serial_in data0 0)")" bs=4k count=1 seek=$(($(<"$md/rd0/offset") / 8 + 9)) oflag=direct status=none
}

lab_scrub_and_stop() {
	local scrub status=0
	"$NVMESCOPE" array scrub data1 --floor 1000 --ceiling 1000 --json -o "$OUT/stopped.json" &
	scrub=$!
	wait_for md_reads data1 sync_speed_max '1000 (local)'
	wait_for md_reads data1 sync_action check
	[[ $(changed array scrub --stop) == true ]]
	wait "$scrub" || status=$?
	echo "$status $(changed array scrub --stop) $(<"/sys/block/$(md_of data1)/md/sync_speed_max")"
}

@test "scrub finds a copy that differs, and one that is stopped says that it was not complete" {
	lab lab_damage_copy
	run -3 lab nvmescope array scrub --p99 1s --json -o "$OUT/scrub.json"
	assert_query "$OUT/scrub.json" '.[0] | .changed and [.findings[] | [.id, .subject]] == [["array-mismatches", $md]] and
		([.arrays[] | [.complete, .mismatched_sectors > 0]] | sort) == [[true, false], [true, true]]' --arg md "$(lab md_of data0)"
	assert_equal "$(node lab_scrub_and_stop)" '3 false 200000 (system)'
	assert_query "$OUT/stopped.json" '.[0] | [.arrays[].complete, .findings[].id] == [false, "check-incomplete"]'
	# Several, because only some readings fall into the moment at which md ends a check.
	for _ in {1..6}; do
		lab nvmescope array scrub data1 --p99 1s --json -o "$OUT/again.json"
		assert_query "$OUT/again.json" '.[0].arrays[0] | .complete and (.synced_bytes - 14 * 1048576 | fabs) < 1024'
	done
}

@test "locate lights a slot's LED, or says that it has none" {
	run --separate-stderr lab nvmescope array locate /dev/lab/0
	assert_refused 1 'no-slot-led LAB0'
	assert_equal "$(node changed array locate EXTRA) $(node changed array locate EXTRA) $(lab cat /sys/bus/pci/slots/7/attention)" 'true false 2'
	assert_equal "$(node changed array locate EXTRA --off) $(lab cat /sys/bus/pci/slots/7/attention)" 'true 0'
}

inventory() {
	lab cat /var/lib/nvmescope/inventory.json | jq -c "$1"
}

@test "replace warns of a mirror in one domain, and puts the new drive in the inventory" {
	extra=/dev/$(lab eval 'grep -l EXTRA /sys/block/nvme*n1/device/serial | cut -d / -f 4')
	old=$(lab serial_in data1 0)
	own=$(inventory '.arrays[1].members[0].domain' | tr -d '"') other=$(inventory '.arrays[1].members[1].domain' | tr -d '"')
	run -0 lab nvmescope array replace "$old" "$extra" --domain "$other" --dry-run
	assert_output --partial mirror-in-one-domain
	run -0 lab replace "$old" "$extra" --domain "$own"
	refute_output --partial mirror-in-one-domain
	assert_equal "$(inventory '.arrays[1].members[0] | [.serial, .domain]')" "[\"EXTRA\",\"$own\"]"
}

@test "destroy refuses an array that is in use, or saved as an export" {
	lab eval 'mkfs.ext4 -q /dev/md/data1; mount /dev/md/data1 /mnt'
	run --separate-stderr lab nvmescope array destroy data --dry-run
	assert_refused 1 'device-mounted /mnt'
	lab umount /mnt
	run --separate-stderr lab eval 'nvmescope array destroy data1 --dry-run 3</dev/md/data1'
	assert_refused 1 device-open
	lab eval 'nvmescope fabric export /dev/md/data1 --nqn $NQN --listen 127.0.0.1 --allow-any-host --no-filter; clear_target'
	run --separate-stderr lab nvmescope array destroy data1 --dry-run
	assert_refused 1 'device-exported saved'
	lab nvmescope fabric unexport nqn.2026-01.example:lab
	run --separate-stderr lab nvmescope array destroy data1 --token 0
	assert_refused 1 wrong-token
}

destroy() {
	lab nvmescope array destroy "$1" --token "$(lab token_of array destroy "$1" --dry-run)"
}

@test "destroying one array leaves the shared spare to the other, and destroying that leaves nothing" {
	destroy data1
	lab nvmescope array status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '[.[0].arrays[] | [.slots, .spares]] == [[12, 2]]'
	assert_equal "$(inventory '[.arrays[] | [.name, (.spares | length)]]')" '[["data0",2]]'
	destroy data
	assert_equal "$(lab eval 'wipefs /dev/nvme*n1; grep -h "^md\|ARRAY" /proc/mdstat /etc/mdadm.conf || true')" ''
	assert_equal "$(inventory .arrays)" '[]'
}
