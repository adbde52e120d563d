#!/usr/bin/env bats
# Stacked devices and rarer request ops, against the kernel's own counts.
load ../lib/guest

setup_file() {
	guest_start
}

teardown_file() {
	guest_stop
}

lab_read_through_multipath() {
	modprobe -a dm-multipath dm-round-robin
	dmsetup create paths --noudevsync --table "0 500000 multipath 0 0 1 1 round-robin 0 1 1 /dev/$(drive 2) 1"
	dmsetup mknodes
	trace_start "$@"
	read_blocks /dev/mapper/paths 200
	trace_stop
	dmsetup remove --noudevsync paths
}

@test "a read through dm-multipath counts once, on its path, and is no failover" {
	guest lab_read_through_multipath
	assert_trace 'totals(rows) == {count: 200, bytes: 819200} and total(rows.failovers) == 0 and lost == {}
		and ([rows.device] | unique) == [$path]' --arg path "$(guest drive 2)"
}

# The target turns each Zone Append command into a zone append on its own disk.
lab_append_to_zone() {
	modprobe null_blk nr_devices=1 memory_backed=1 zoned=1 zone_size=16 gb=1 bs=4096
	fabric_link 1500
	fabric_export /dev/nullb0 192.0.2.1
	fabric_connect 192.0.2.1
	head -c 4096 /dev/zero >/run/block
	trace_start -d nullb0 --stages device,target
	disk_stats nullb0 >"$OUT/stats.json"
	for _ in {1..10}; do nvme zns zone-append /dev/lab/fabric -s 0 -z 4096 -d /run/block >/dev/null; done
	disk_stats nullb0 >>"$OUT/stats.json"
	blkzone finish -c 1 /dev/nullb0
	for _ in {1..3}; do nvme zns zone-append /dev/lab/fabric -s 0 -z 4096 -d /run/block >/dev/null 2>&1 || true; done
	trace_stop
}

@test "a zone append is a write, on the drive and on the target, and so are its errors" {
	lab lab_append_to_zone
	assert_query "$OUT/stats.json" 'stats_totals("write") == {count: 10, bytes: 40960}'
	assert_trace '[rows("device"; "nullb0"; "write")] as $writes | [rows("target"; "nullb0"; "write")] as $commands
		| totals($writes[]) == {count: 13, bytes: 53248} and total($writes[].errors) == 3
		and totals($commands[]).count == 13 and total($commands[].errors) == 3'
}

lab_attach_by_long_name() {
	ip link property add dev t0 altname enp65s0f1np1storage
	nvmescope filter attach enp65s0f1np1storage --allow 192.0.2.2 >/dev/null 2>&1
	nvmescope filter status --json >"$OUT/status.json"
	nvmescope filter detach enp65s0f1np1storage >/dev/null 2>&1
}

@test "the filter takes an interface by an alternative name of over 15 characters" {
	lab lab_attach_by_long_name
	assert_query "$OUT/status.json" '[.[0].interfaces[].name] == ["t0"]'
}
