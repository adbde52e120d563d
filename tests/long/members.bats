#!/usr/bin/env bats
# Disks that join what -d selected: each is counted from its first request, or the loss is declared.
# The tracer is stopped meanwhile, so that it cannot be saved by looking in time.
load ../lib/guest

setup_file() {
	guest_start
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_tidy
}

lab_tidy() {
	stop_arrays
	dmsetup remove_all --noudevsync
	losetup --detach-all
}

# lab_map NAME DEVICE
lab_map() {
	modprobe dm-mod
	dmsetup create "$1" --noudevsync --table "0 100000 linear $2 0"
	dmsetup mknodes
}

lab_degraded_mirror() {
	mdadm --create /dev/md0 --quiet --run --metadata=1.2 --bitmap=none --level=1 --size=16M --raid-devices=2 /dev/lab/0 missing 2>/dev/null
}

lab_rebuild_onto() {
	mdadm --quiet /dev/md0 --add "$1"
	wait_for grep -qx 0 /sys/block/md0/md/degraded
	wait_for grep -qx idle /sys/block/md0/md/sync_action
}

# lab_unseen DISK COMMAND...: ends the trace too.
lab_unseen() {
	trace_signal STOP
	with_stats "$@"
	trace_signal CONT
	trace_follows "$1"
	trace_stop
}

lab_add_partition() {
	lab_degraded_mirror
	addpart /dev/lab/1 1 2048 102400
	trace_start -d md0 -i 0.2
	lab_unseen "$(drive 1)" lab_rebuild_onto "/dev/$(drive 1)p1"
	stop_arrays
	delpart /dev/lab/1 1
}

@test "a spare that is a partition is counted from the rebuild's first write" {
	guest lab_add_partition
	assert_trace 'lost == {} and (totals(rows("device"; $spare; "write")).bytes | . >= 16777216 and . < 16777216 + 65536)' \
		--arg spare "$(guest drive 1)"
}

lab_move_volume() {
	dmsetup reload volume --table "0 100000 linear /dev/$(drive 2) 0"
	dmsetup resume --noudevsync volume
	write_blocks /dev/mapper/volume 70
}

lab_change_table() {
	lab_map volume "/dev/$(drive 1)"
	trace_start -d /dev/mapper/volume -i 0.2
	write_blocks /dev/lab/2 9
	lab_unseen "$(drive 2)" lab_move_volume
}

@test "a drive that a device-mapper table moves to is counted from then on, and not before" {
	guest lab_change_table
	assert_trace 'lost == {} and totals(rows("device"; $drive; "write")) == {count: 70, bytes: 286720}' --arg drive "$(guest drive 2)"
}

# Every write that the kernel counted is declared, and little else. A flush can end a write twice.
assert_declared() {
	assert_trace '($stats | [stats_totals("read", "write", "flush").count]) as [$reads, $writes, $flushes]
		| $writes >= 8 and lost.unregistered >= $writes and lost.unregistered <= $reads + $writes + 2 * $flushes + 8' \
		--slurpfile stats "$OUT/stats.json"
	"$ROOT/build/nvmescope" diagnose --from "$OUT/trace.json" --json >"$OUT/diagnosis.json" || true
	assert_query "$OUT/diagnosis.json" '.[0] | .outcome != "nothing_wrong" and .lost.unregistered > 0
		and any(.unchecked[]; .reason | test("before it was traced"))'
}

lab_add_volume() {
	lab_degraded_mirror
	lab_map volume "/dev/$(drive 1)"
	trace_start -d md0 -i 0.2
	lab_unseen "$(drive 1)" lab_rebuild_onto /dev/mapper/volume
}

@test "a drive that joins below another device has its rebuild declared by the kernel's count" {
	guest lab_add_volume
	assert_declared
}

lab_add_new_disk() {
	local loop
	modprobe loop
	truncate -s 64M /run/image
	lab_degraded_mirror
	trace_start "$@" -i 0.2
	trace_signal STOP
	loop=$(losetup --find --show /run/image)
	lab_unseen "${loop#/dev/}" lab_rebuild_onto "$loop"
	rm /run/image
}

@test "a disk that appears and is rebuilt onto at once is declared, with -d and without" {
	guest lab_add_new_disk -d md0
	assert_declared
	guest lab_tidy
	guest lab_add_new_disk
	assert_declared
}

lab_assemble_and_write() {
	mdadm --assemble --quiet /dev/md7 /dev/lab/{0,1}
	write_blocks /dev/md7 50
}

# The tracer sees the new device while it has no UUID, and so takes it for another.
lab_assemble_anew() {
	make_array md0 1 /dev/lab/{0,1}
	trace_start -d md0 -i 0.2
	mdadm --stop --quiet /dev/md0
	echo md7 >/sys/module/md_mod/parameters/new_array
	trace_reports '"state":"gone"'
	lab_unseen md7 lab_assemble_and_write
}

@test "an array that is assembled anew has its first I/O declared, and its members' counted" {
	guest lab_assemble_anew
	assert_declared
	assert_trace 'totals(rows | select(.stage == "device" and .op == "write")).bytes >= 2 * 50 * 4096'
}

lab_export_through_rebuild() {
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	lab_degraded_mirror
	lab_map volume "/dev/$(drive 1)"
	echo 0 >"/sys/block/$(drive 1)/queue/iostats"
	exporter_start -d md0
	kill -STOP "$exporter"
	lab_rebuild_onto /dev/mapper/volume
	kill -CONT "$exporter"
	wait_for grep -q "$(drive 1): its first I/O as a member may be missing" "$OUT/export.err"
	echo 1 >"/sys/block/$(drive 1)/queue/iostats"
	mdadm --quiet /dev/md0 --fail /dev/mapper/volume --remove /dev/mapper/volume
	lab_map other "/dev/$(drive 2)"
	kill -STOP "$exporter"
	lab_rebuild_onto /dev/mapper/other
	kill -CONT "$exporter"
	wait_for scrape_shows "device_traced.*$(drive 2)" 1
	metric_sum 'lost_events_total.*unregistered'
	exporter_stop
}

@test "the exporter declares such a loss, and names a drive of which the kernel keeps no count" {
	run -0 --separate-stderr guest lab_export_through_rebuild
	assert [ "$output" -ge 8 ]
}

lab_use_realtime_device() {
	TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K -m reflink=0 -l logdev=/dev/lab/1,size=64m -r rtdev=/dev/lab/2 /dev/lab/0
	mount -o "logdev=/dev/lab/1,rtdev=/dev/$(drive 2)" /dev/lab/0 /mnt
	"$NVMESCOPE" trace -d /mnt --json -o "$OUT/trace.json" -- xfs_io -fdR -c 'pwrite -q -b 1m 0 1m' -c fsync /mnt/file
	unshare --mount sh -c 'mount -t tmpfs none /dev; exec "$@"' - "$NVMESCOPE" trace -d /mnt --json --duration 10ms >"$OUT/contained.json"
}

@test "a path on XFS brings its log and its realtime device; a log that is out of sight is a gap" {
	guest lab_use_realtime_device
	assert_trace '([topology.drives[].serial] | sort) == ["LAB0", "LAB1", "LAB2"]
		and totals(rows("device"; $realtime; "write")).bytes == 1048576' --arg realtime "$(guest drive 2)"
	assert_query "$OUT/contained.json" 'topology | ([.drives[].serial] | sort) == ["LAB0", "LAB2"]
		and .gaps == ["/mnt also uses /dev/lab/1: that device cannot be found or traced"]'
}

lab_use_journal_from_container() {
	mkfs.ext4 -qF -b 4096 -O journal_dev /dev/lab/1
	mkfs.ext4 -qF -b 4096 -E nodiscard -J device=/dev/lab/1 /dev/lab/0
	mount -t ext4 -o "journal_path=/dev/$(drive 1)" /dev/lab/0 /mnt
	unshare --pid --fork --mount-proc "$NVMESCOPE" trace -d /mnt --json --duration 10ms -o "$OUT/trace.json"
}

@test "a path on ext4 brings its external journal, also where the journal's thread is out of sight" {
	guest lab_use_journal_from_container
	assert_trace '([topology.drives[].serial] | sort) == ["LAB0", "LAB1"]'
}

lab_grow_btrfs() {
	modprobe btrfs
	mkfs.btrfs -qfK /dev/lab/{0,1} >/dev/null
	mount -t btrfs -o device=/dev/lab/1 /dev/lab/0 /mnt
	trace_start -d /mnt -i 0.2
	lab_unseen "$(drive 2)" lab_balance_onto /dev/lab/2
}

lab_balance_onto() {
	btrfs -q device add -fK "$1" /mnt
	btrfs -q balance start -dconvert=raid0 -mconvert=raid1c3 /mnt
}

@test "a path on btrfs brings all its devices, and one that is added later" {
	guest lab_grow_btrfs
	assert_trace '([topology.drives[].serial] | sort) == ["LAB0", "LAB1", "LAB2"]'
	assert_declared
}
