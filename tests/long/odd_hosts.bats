#!/usr/bin/env bats
# From containers and namespaces, with cgroup version 1, and with more disks than the tracer has room for.
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start
}

teardown_file() {
	guest_stop
}

# lab_shifted SECONDS ARGUMENT...
lab_shifted() {
	unshare --time --fork --monotonic="$1" "$NVMESCOPE" "${@:2}"
}

lab_trace_hang_shifted() {
	use_faults
	hang_read 3
	lab_shifted "$1" trace -d /dev/lab/3 --duration 1 --json >"$OUT/trace.json" 2>/dev/null
	release_read 3
}

@test "in a time namespace, a hung read has its true age and a slow one its true date" {
	local offset
	for offset in -3 86400; do
		guest lab_trace_hang_shifted $offset
		assert_trace '[.[0].in_flight[].oldest_ns] | length == 1 and .[0] > 1e9 and .[0] < 30e9'
	done
	guest lab_shifted 86400 slow --over 1us -d /dev/lab/0 --json -o "$OUT/slow.json" -- dd if=/dev/lab/0 of=/dev/null count=1 bs=4k iflag=direct
	assert_query "$OUT/slow.json" '.[0].time | sub("[.].*"; "Z") | fromdate - ($now | tonumber) | fabs < 600' --arg now "$(guest date +%s)"
}

lab_start_trial_shifted() {
	fabric_link 1500
	lab_shifted 86400 filter attach t0 --allow 192.0.2.2
	lab_shifted 86400 filter reload --enforce --rollback-after 600
	nvmescope filter status --json >"$OUT/status.json"
	nvmescope filter detach t0
}

@test "a trial that is begun in a time namespace ends when it should" {
	lab lab_start_trial_shifted
	assert_query "$OUT/status.json" '.[0] | .rollback == "pending" and .rollback_in_s <= 600'
}

# lab_read_in GROUP_FOLDER
lab_read_in() {
	sh -c 'echo $$ >"$1/cgroup.procs"; exec dd if=/dev/lab/1 of=/dev/null bs=4k count=20 iflag=direct status=none' - "$1"
}

# lab_trace_from_container [MOUNT_POINT]: where the node's cgroups are mounted too.
lab_trace_from_container() {
	local groups=/sys/fs/cgroup
	echo +io >$groups/cgroup.subtree_control
	mkdir $groups/{agent,db}
	cat >/run/contained <<-SCRIPT
		#!/bin/sh
		echo \$\$ >$groups/agent/cgroup.procs
		exec unshare --cgroup --mount sh -c '${1:+mount --bind $groups $1;} umount $groups; mount -t cgroup2 none $groups; exec "\$@"' - $NVMESCOPE "\$@"
	SCRIPT
	chmod +x /run/contained
	NVMESCOPE=/run/contained trace_start -d /dev/lab/1 --by cgroup
	lab_read_in $groups/db
	trace_stop
	wait_for rmdir $groups/agent
	rmdir $groups/db
	echo -io >$groups/cgroup.subtree_control
}

@test "in a cgroup namespace, groups have their names, whether or not the node's are mounted" {
	guest lab_trace_from_container
	assert_trace 'rows.cgroup == "/db" and topology.gaps == []'
	guest lab_trace_from_container /mnt
	assert_trace 'rows.cgroup == "/db" and topology.gaps == []'
}

lab_trace_version_1() {
	mkdir /run/blkio
	wait_for mount -t cgroup -o blkio none /run/blkio
	mkdir /sys/fs/cgroup/idle{1..40} /run/blkio/db
	trace_start -d /dev/lab/1 --by cgroup
	lab_read_in /run/blkio/db
	trace_stop
}

@test "with blkio on a hierarchy of version 1, wherever it is mounted, a read belongs to its group there" {
	guest lab_trace_version_1
	assert_trace 'rows.cgroup == "/db" and rows.count == 20'
}

lab_rename_array() {
	make_array md0 1 /dev/lab/{0,1}
	trace_start -d md0 --stages array
	mdadm --stop --quiet /dev/md0
	mdadm --assemble --quiet /dev/md127 /dev/lab/{0,1}
	: </dev/md127
	trace_follows md127
	write_blocks /dev/md127 50
	trace_stop
	mdadm --stop --quiet /dev/md127
}

@test "-d follows an array that is assembled again under another name" {
	guest lab_rename_array
	assert_trace 'totals(rows("array"; "md127"; "write")).count == 50'
}

lab_trace_among_many() {
	modprobe null_blk nr_devices=1024 submit_queues=1 hw_queue_depth=8 gb=1
	"$NVMESCOPE" trace --json --stages device -- dd if=/dev/lab/2 of=/dev/null bs=4k count=5 iflag=direct status=none \
		>"$OUT/trace.json" 2>/dev/null
}

@test "NVMe drives are traced before others, and the verdict leaves out what was not" {
	guest lab_trace_among_many
	assert_trace 'totals(rows("device"; $drive)).count == 5' --arg drive "$(guest drive 2)"
	"$ROOT/build/sanitized/nvmescope" diagnose --from "$OUT/trace.json" --json >"$OUT/diagnosis.json"
	assert_query "$OUT/diagnosis.json" '.[0] | (.summary | test(" on 1024 drives"))
		and [.unchecked[] | select(.reason == "it was not traced").subjects[][:5]] == ["nullb", "nullb", "nullb", "nullb"]'
}
