#!/usr/bin/env bats
# Arrays that are worse off than md's count of members says. Each remedy is carried out.
load ../lib/guest
load ../lib/redundancy

setup_file() {
	guest_start -d 5
	guest modprobe -a raid1 raid456
}

teardown_file() {
	guest_stop
}

setup() {
	lab lab_reset_drives
}

lab_can_write() {
	dd if=/dev/zero of=/dev/md0 bs=4k count=1 oflag=direct status=none 2>/dev/null
}

lab_fail_journal() {
	mdadm --create /dev/md0 --quiet --run --level=5 --raid-devices=3 --size=8M --assume-clean \
		--write-journal /dev/lab/3 /dev/lab/[0-2]
	mdadm --quiet /dev/md0 --fail /dev/lab/3
	nvmescope array replace "$(drive 3)" /dev/lab/4 --dry-run 2>&1
}

lab_remove_journal() {
	wait_for mdadm --quiet /dev/md0 --remove /dev/lab/3
	lab_ask_status
	! lab_can_write
}

lab_add_journal() {
	mdadm --readonly /dev/md0
	mdadm --quiet /dev/md0 --add-journal /dev/lab/4
	lab_can_write
	lab_ask_status
}

@test "an array without its journal fails writes until it gets another" {
	run -1 lab lab_fail_journal
	assert_output --partial 'only data members'
	lab lab_remove_journal
	assert_status '$exit == 3 and .md0.condition == "at_risk"'
	grep -q 'md fails its writes' "$OUT/asked/status.txt"
	lab lab_add_journal
	assert_status '.md0.condition == "whole"'
}

lab_freeze_resync() {
	echo 100 | tee /proc/sys/dev/raid/speed_limit_{min,max} >/dev/null
	mdadm --create /dev/md0 --quiet --run --level=6 --raid-devices=4 --size=32M /dev/lab/[0-3]
	wait_for grep -q '^[0-9]' /sys/block/md0/md/sync_completed
	echo frozen >/sys/block/md0/md/sync_action
	lab_ask_status
}

lab_finish_resync() {
	echo 200000 | tee /proc/sys/dev/raid/speed_limit_{min,max} >/dev/null
	echo idle >/sys/block/md0/md/sync_action
	wait_for sh -c "$NVMESCOPE array status >/dev/null"
	cat /sys/block/md0/md/resync_start
}

@test "a RAID-6 whose first resync is frozen is at risk until that has ended" {
	lab lab_freeze_resync
	assert_status '.md0 | .condition == "at_risk" and .survives_failures == 0 and .sync.state == "frozen"'
	run -0 lab lab_finish_resync
	assert_output none
}

lab_fail_both_members() {
	make_array md0 1 /dev/lab/{0,1}
	mdadm --quiet /dev/md0 --fail /dev/lab/0
	mdadm --quiet /dev/md0 --fail /dev/lab/1 2>/dev/null || true
	wait_for grep -q broken /sys/block/md0/md/array_state
	lab_ask_status
	! lab_can_write
}

lab_assemble_again() {
	mdadm --stop --quiet /dev/md0
	mdadm --assemble --quiet --run /dev/md0 /dev/lab/1
	lab_can_write
	lab_ask_status
}

@test "a mirror whose last member was told to fail takes writes again once it is assembled anew" {
	lab lab_fail_both_members
	assert_status '.md0.condition == "failed" and all(.md0.members[]; .pull | not)'
	grep -q '^md has marked it broken' "$OUT/asked/status.txt"
	lab lab_assemble_again
	assert_status '.md0.condition == "degraded"'
}
