#!/usr/bin/env bats
# md's less usual states, and members that are lost before md notices, as every command sees them.
load ../lib/guest
load ../lib/redundancy

setup_file() {
	LAB_FAULTS=1 guest_start -d 5
	guest modprobe -a raid0 raid1 raid10 raid456 dm-mod
}

teardown_file() {
	guest_stop
}

setup() {
	lab lab_reset_drives
}

lab_pull_from_idle_arrays() {
	local i
	for i in 0 1 2 3; do lab_split $i 16384 16384; done
	make_array md0 0 "$(lab_node 2 1)" "$(lab_node 3 1)"
	make_array md1 10 "$(lab_node 0 2)" "$(lab_node 1 2)" "$(lab_node 2 2)" "$(lab_node 3 2)"
	lab_ask_status
	lab_pull 3
	lab_ask_everyone
}

@test "a drive that is pulled from an idle RAID-0 and RAID-10 is missed at once, and is to be kept" {
	lab lab_pull_from_idle_arrays
	assert_status '.md0.condition == "failed" and .md1.condition == "degraded" and .md1.drives_needed == 1
		and [.[].members[] | select(.role == "vanished") | .serial, .pull] == ["LAB3", false, "LAB3", false]
		and [.md1.members[] | select(.last_copy).serial] == ["LAB2"]'
	assert_agreed md0 'critical array-degraded'
	assert_agreed md1 'critical array-degraded'
	assert_equal "$(metric running md0) $(metric running md1)" '0 1'
	assert_equal "$(grep -c 'member_info.*role="vanished"' "$OUT/asked/metrics")" 2
}

lab_lose_the_path() {
	fabric_link 1500
	fabric_export /dev/lab/0 192.0.2.1
	fabric_connect 192.0.2.1 --ctrl-loss-tmo -1
	make_array md0 1 /dev/lab/1 /dev/lab/fabric
	rm /sys/kernel/config/nvmet/ports/1/subsystems/*
	wait_for grep -qs connecting /sys/class/nvme/nvme*/state
	lab_ask_everyone
	nvmescope trace --duration 0.1 >"$OUT/trace.txt" 2>/dev/null
	disconnect_host
}

@test "a member with no live path is no copy, and calls for no new drive" {
	lab lab_lose_the_path
	assert_status '$exit == 3 and (.md0 | .condition == "degraded" and .rebuild == "unreachable" and .drives_needed == 0
		and [.members[] | .role, .last_copy, .pull] == ["active", true, false, "unreachable", false, false])'
	assert_agreed md0 'critical array-degraded'
	assert_regex "$(<"$OUT/trace.txt")" 'nvme[0-9]+c[0-9]+n1: DOWN: its controller nvme[0-9]+ is connecting'
	lab mdadm --stop --quiet /dev/md0
	lab clear_target
}

lab_mirror_over_volumes() {
	local name
	for name in a b; do
		echo "0 16384 linear $(lab_node 0) $([[ $name == a ]] && echo 0 || echo 16384)" | dmsetup create --noudevsync $name
	done
	dmsetup mknodes
	make_array md0 1 /dev/mapper/{a,b}
	lab_ask_everyone md0
	lab_pull 0
	cp "$OUT/asked/status" "$OUT/before"
	nvmescope array status --json >"$OUT/after" || true
	mdadm --stop --quiet /dev/md0
	dmsetup remove --noudevsync a b
}

@test "two device-mapper volumes on one drive are one copy" {
	lab lab_mirror_over_volumes
	assert_status '$exit == 3 and (.md0 | .condition == "at_risk" and .shared_drives == ["LAB0"] and .survives_failures == 0)'
	assert_agreed md0 'warning array-at-risk'
	assert_query "$OUT/after" '.[0].arrays[0] | .condition == "failed" and [.members[] | .role, .serial] == ["vanished", "LAB0", "vanished", "LAB0"]'
}

lab_hold_syncs() {
	echo 100 | tee /proc/sys/dev/raid/speed_limit_{min,max} >/dev/null
}

lab_queue_rebuilds() {
	local i
	lab_hold_syncs
	for i in 0 1 2; do lab_split $i 245760 245760; done
	for i in 1 2; do
		mdadm --create /dev/md$i --quiet --run --level=5 --raid-devices=3 "$(lab_node 0 $i)" "$(lab_node 1 $i)" "$(lab_node 2 $i)"
		wait_for grep -qv none /sys/block/md$i/md/sync_completed
	done
	wait_for grep -q delayed /sys/block/md2/md/sync_completed
	lab_ask_everyone
}

@test "a rebuild that waits for another array's is a warning, and is not said to have run" {
	lab lab_queue_rebuilds
	assert_status '.md1.rebuild == "running" and (.md2 | .rebuild == "delayed" and .drives_needed == 0 and .sync.delayed_by == "md1")'
	assert_agreed md1 'warning array-degraded'
	assert_agreed md2 'warning array-degraded'
	assert_query "$OUT/asked/diagnose" '.[0].findings | [.[] | select(.id == "resync-running").subject] == ["md1"]
		and all(.remedy | test("replacement") | not)'
}

lab_fail_hung_member() {
	use_faults
	mdadm --create /dev/md0 --quiet --run --level=10 --raid-devices=4 --bitmap=internal --assume-clean /dev/lab/[0-3]
	drive_freeze 1
	read_blocks /dev/lab/1 1
	write_blocks /dev/md0 2 &
	wait_for grep -qE ' [1-9][0-9]*$' "/sys/block/$(drive 1)/inflight"
	mdadm --quiet /dev/md0 --fail /dev/lab/1 &
	wait_for grep -q faulty "/sys/block/md0/md/dev-$(drive 1)/state"
	lab_ask_status
	cat /sys/block/md0/md/sync_action
	drive_release 1
	wait
}

@test "no rebuild is announced without a spare, though md says that it recovers" {
	run -0 lab lab_fail_hung_member
	assert_output recover
	assert_status '.md0 | .sync == null and .rebuild == "no_spare" and .drives_needed == 1'
	refute grep -q 'A rebuild' "$OUT/asked/status.txt"
}

# lab_rebuild_is STATE
lab_rebuild_is() {
	[[ $(nvmescope array status --json) == *\"rebuild\":\"$1\"*\"drives_needed\":0* ]]
}

lab_hold_up_a_rebuild() {
	local md=/sys/block/md0/md
	lab_hold_syncs
	make_array md0 1 /dev/lab/{0,1}
	mdadm --quiet /dev/md0 --add-spare /dev/lab/2
	wait_for grep -q idle $md/sync_action
	lab_pull 1
	wait_for lab_rebuild_is unnoticed
	echo frozen >$md/sync_action
	mdadm --quiet /dev/md0 --fail detached
	wait_for lab_rebuild_is frozen
	echo 2048 >$md/sync_max
	echo idle >$md/sync_action
	wait_for lab_rebuild_is paused
	echo max >$md/sync_max
	wait_for lab_rebuild_is running
	mdadm --stop --quiet /dev/md0
	mdadm --assemble --quiet --run --readonly /dev/md0 /dev/lab/{0,2}
	wait_for lab_rebuild_is read_only
	mdadm --readwrite /dev/md0
	wait_for lab_rebuild_is running
}

@test "each reason for which a spare does not take over is named, and its remedy starts the rebuild" {
	lab lab_hold_up_a_rebuild
}

lab_replace_and_resync() {
	lab_hold_syncs
	make_array md0 1 /dev/lab/{0,1}
	echo want_replacement >"/sys/block/md0/md/dev-$(drive 0)/state"
	lab_ask_status
	cp "$OUT/asked/status" "$OUT/wanted"
	mdadm --quiet /dev/md0 --add-spare /dev/lab/2
	wait_for grep -q '^[0-9]' /sys/block/md0/md/sync_completed
	lab_split 3 245760 245760
	lab_split 4 245760 245760
	mdadm --create /dev/md1 --quiet --run --level=6 --raid-devices=4 "$(lab_node 3)"p{1,2} "$(lab_node 4)"p{1,2}
	wait_for grep -q '^[0-9]' /sys/block/md1/md/sync_completed
	lab_ask_status
}

@test "a member that waits for its replacement is a risk, one that is being copied is none, and unsynced parity is no protection" {
	lab lab_replace_and_resync
	assert_query "$OUT/wanted" '.[1] == 3 and (.[0].arrays[0] | .condition == "at_risk" and .survives_failures == 1)'
	assert_status '(.md0 | .condition == "whole" and .sync.action == "recover" and [.members[] | select(.replacement).serial] == ["LAB2"])
		and (.md1 | .condition == "at_risk" and .survives_failures == 0)'
}

# lab_write_behind BACKLOG
lab_write_behind() {
	local options=(--bitmap=internal "--write-behind=$1")
	(($1)) || options=()
	modprobe null_blk nr_devices=1 memory_backed=1 irqmode=2 completion_nsec=40000000 gb=1
	mdadm --create /dev/md9 --quiet --run --level=1 --raid-devices=2 --metadata=1.2 --assume-clean "${options[@]}" \
		/dev/lab/0 --write-mostly /dev/nullb0 2>/dev/null
	nvmescope diagnose -d md9 --json -o "$OUT/diagnosis" -- fio --name=w --filename=/dev/md9 --direct=1 --rw=write --bs=4k \
		--size=32m --rate_iops=20 --number_ios=80 --output-format=json --output="$OUT/fio.json" 2>/dev/null || true
	mdadm --stop --quiet /dev/md9
	mdadm --zero-superblock /dev/lab/0
	rmmod null_blk
}

# Prints whether fio waited for the member's 40 ms, and who was blamed.
waited_and_blamed() {
	query "$OUT/diagnosis" '.[0] | select(.ios > 100) | [$fio[0].jobs[0].write.clat_ns.percentile["50.000000"] > 30e6,
		(.findings[] | select(.id == "slow-mirror-leg").subject)]' --slurpfile fio "$OUT/fio.json"
}

@test "a write-mostly member is blamed if, and only if, writes wait for it" {
	local expected='[false]'
	# Debian's 6.1 waits for it even with write-behind.
	[[ $LAB_KERNEL != 6.1 ]] || expected='[true,"nullb0"]'
	lab lab_write_behind 256
	assert_equal "$(waited_and_blamed)" "$expected"
	lab lab_write_behind 0
	assert_equal "$(waited_and_blamed)" '[true,"nullb0"]'
}

lab_with_imsm() {
	IMSM_NO_PLATFORM=1 IMSM_DEVNAME_AS_SERIAL=1 MDADM_NO_SYSTEMCTL=1 "$@"
}

lab_build_imsm() {
	mkdir -p /run/mdadm
	mdadm --create /dev/md127 --quiet --run --metadata=imsm --raid-devices=2 "$(lab_node 0)" "$(lab_node 1)"
	mdadm --create /dev/md126 --quiet --run --level=1 --raid-devices=2 --size=32M --assume-clean /dev/md127
	mdadm --quiet /dev/md127 --add "$(lab_node 2)"
	write_blocks /dev/md126 1
	lab_ask_everyone
}

lab_give_imsm_a_bitmap() {
	mdadm --stop --quiet /dev/md126
	wait_for sh -c '! pgrep -x mdmon'
	mdadm --update-subarray=0 --update=bitmap /dev/md127
	mdadm --incremental --quiet /dev/md127
	cat /sys/block/md*/md/consistency_policy
}

@test "an IMSM array has its container's spare, and mdadm takes the advice on its bitmap" {
	lab lab_with_imsm lab_build_imsm
	assert_status '$exit == 0 and (.md126 | .spares == 1 and .container == "md127")
		and ([.md127.members[] | [.serial, .role]] | sort) == [["LAB0", "in_use"], ["LAB1", "in_use"], ["LAB2", "spare"]]'
	assert_agreed md126 ''
	assert_query "$OUT/asked/audit" '.[0].findings | all(.id != "no-spare")
		and any(.id == "no-bitmap" and (.remedy | test("--update-subarray=INDEX --update=bitmap /dev/md127")))'
	run -0 lab lab_with_imsm lab_give_imsm_a_bitmap
	# As the advice warns: there mdadm finds no md/bitmap/ to set up before the array runs.
	if [[ $LAB_KERNEL == newest ]]; then
		assert_query "$OUT/asked/audit" '.[0].findings | any(.id == "no-bitmap" and (.remedy | test("check /proc/mdstat")))'
	else
		assert_line bitmap
	fi
}

# lab_diagnose_blocked_write FILE OPTION...
lab_diagnose_blocked_write() {
	write_blocks "$1" 1 &
	wait_for sh -c 'ps -C dd -o state= | grep -q D'
	nvmescope diagnose --duration 2.5 --json "${@:2}" >"$OUT/diagnosis" 2>/dev/null || true
}

lab_suspend_array() {
	make_array md0 1 /dev/lab/{0,1}
	echo 2048 >/sys/block/md0/md/suspend_hi
	lab_diagnose_blocked_write /dev/md0 -d md0
	echo 0 >/sys/block/md0/md/suspend_hi
	wait
}

lab_freeze_file_system() {
	make_xfs /dev/lab/2
	mount /dev/lab/2 /mnt
	fsfreeze --freeze /mnt
	lab_diagnose_blocked_write /mnt/file
	fsfreeze --unfreeze /mnt
	wait
	umount /mnt
}

@test "a write that waits for a suspended array or a frozen file system gets that as its finding" {
	lab lab_suspend_array
	assert_query "$OUT/diagnosis" '.[0] | .outcome == "problem" and [.findings[] | .id, .subject] == ["device-suspended", "md0"]'
	lab lab_freeze_file_system
	assert_query "$OUT/diagnosis" '.[0] | .outcome == "problem" and [.findings[] | .id, .subject] == ["filesystem-frozen", "/mnt"]'
}
