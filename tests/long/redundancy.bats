#!/usr/bin/env bats
# What real arrays can still lose, and which drive may be pulled. md_states.bats has md's other states.
load ../lib/guest
load ../lib/redundancy

setup_file() {
	LAB_FAULTS=1 guest_start
	guest modprobe -a raid1 raid10
}

teardown_file() {
	guest_stop
}

setup() {
	lab lab_reset_drives
}

lab_cross_failures() {
	local part
	lab_split 0 16384 16384
	lab_split 1 16384 16384
	for part in 1 2; do make_array md$part 1 "$(lab_node 0 $part)" "$(lab_node 1 $part)"; done
	mdadm --quiet /dev/md1 --fail "$(lab_node 0 1)"
	[[ ${1:-} != both ]] || mdadm --quiet /dev/md2 --fail "$(lab_node 1 2)"
	lab_ask_status
}

@test "a drive that has failed in one array is not to be pulled while it has another's last copy" {
	lab lab_cross_failures both
	assert_status '$exit == 3 and all(.[].members[]; .pull | not)
		and [.md1, .md2 | .members[] | select(.role == "faulty") | .serial, .keep_reason[:3]] == ["LAB0", "md2", "LAB1", "md1"]'
	lab lab_reset_drives
	lab lab_cross_failures
	assert_status '[.[].members[] | select(.pull).serial] == ["LAB0"]'
}

lab_fail_one_write() {
	local member
	use_faults
	make_array md0 10 /dev/lab/[0-3]
	member=/sys/block/md0/md/dev-$(drive 1)
	drive_break 1 write $(($(<"$member/offset") + 4096)) 8
	dd if=/dev/urandom of=/dev/md0 bs=4k seek=1024 count=1 oflag=direct status=none
	wait_for grep -q '^in_sync,write_error,want_replacement$' "$member/state"
	drive_mend 1
	lab_ask_everyone md0
}

@test "one failed write makes the partner a last copy for every command, and its loss costs those sectors" {
	lab lab_fail_one_write
	assert_status '$exit == 3 and (.md0 | .condition == "at_risk" and .survives_failures == 0
		and .bad_blocks == {sectors: 8, sectors_with_one_copy: 8, sectors_without_copy: 0, complete: true}
		and [.members[] | select(.last_copy).serial] == ["LAB0"]
		and [.members[] | select(.bad_sectors == 8 and .write_error and .want_replacement).serial] == ["LAB1"])'
	assert_agreed md0 'warning array-bad-blocks'
	assert_equal "$(metric sectors_with_one_copy md0)" 8

	lab mdadm --quiet /dev/md0 --fail /dev/lab/0
	lab lab_ask_status
	assert_status '.md0 | .condition == "degraded" and .bad_blocks.sectors_without_copy == 8 and all(.members[]; .pull | not)'
	run -1 lab dd if=/dev/md0 of=/dev/null bs=4k skip=1024 count=1 iflag=direct
}
