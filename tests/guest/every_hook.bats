#!/usr/bin/env bats
# kernels: 6.1 6.12
# Each hook once, on the kernels where `make test` does not run the suites of the single features.
# A RAID-1 of drives 0 and 1 is exported through the filter, and drive 2 has a bad sector.
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start -d 3
	guest lab_set_up
	DRIVE0=$(guest drive 0) DRIVE1=$(guest drive 1) DRIVE2=$(guest drive 2) REMOTE=$(guest drive fabric)
	export DRIVE0 DRIVE1 DRIVE2 REMOTE
}

teardown_file() {
	guest_stop
}

lab_set_up() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	mdadm --create /dev/md0 --quiet --run --assume-clean --metadata=1.2 --level=1 --raid-devices=2 --size=8M /dev/lab/{0,1}
	: </dev/md0
	fabric_link 1500
	build/nvmescope filter attach t0 --allow 192.0.2.2 --enforce --accounting --state-dir /run/state
	fabric_export /dev/md0 192.0.2.1
	fabric_connect 192.0.2.1
	: </dev/lab/fabric
}

lab_trace_everything() {
	use_faults
	drive_break 2 read 0 1
	trace_start --stages all --with all --by cgroup,initiator -i 1h
	write_blocks /dev/lab/fabric 50
	read_blocks /dev/lab/fabric 30
	echo check >/sys/block/md0/md/sync_action
	wait_for grep -qx check /sys/block/md0/md/last_sync_action
	wait_for grep -qx idle /sys/block/md0/md/sync_action
	read_blocks /dev/lab/2 1 2>/dev/null || true
	trace_stop
	drive_mend 2
	build/nvmescope filter status --json -o "$OUT/filter.json" --state-dir /run/state
}

@test "every stage and collector counts its part of the I/O, from the initiator through the filter to the drives" {
	guest lab_trace_everything
	assert_trace 'def count($stage; $device; $op): totals(rows($stage; $device; $op) | select(.class != "background")).count;
		all(("queue", "submit", "device", "complete") as $stage | [count($stage; env.REMOTE; "write", "read")]; . == [50, 30])
		and all(("target", "array", "md_wait") as $stage | [count($stage; "md0"; "write", "read")]; . == [50, 30])
		and all(("submit", "complete") as $stage | count($stage; env.DRIVE0, env.DRIVE1; "write"); . >= 50)
		and [members[].writes] == [50, 50] and total(members[].reads) == 30
		and totals(rows | select(.stage == "device" and .class == "background" and .op == "read")).bytes == 16777216
		and events == {"status read 641 Unrecovered Read Error": 6, "retry read": 5} and total(.[].cpu.ios) >= 130'
	assert_query "$OUT/filter.json" '.[0] | .mode == "enforce" and .dropped == 0
		and [.initiators[].commands[] | select(.name == "write").count] == [50]'
}

lab_trace_lean_and_slow() {
	trace_start --lean -d /dev/lab/2 -i 1h
	build/nvmescope slow -d /dev/lab/2 --over 0 --json -o "$OUT/slow.json" -- \
		dd if=/dev/lab/2 of=/dev/null bs=4k count=3 iflag=direct status=none
	trace_stop
}

@test "--lean and slow see the same three reads" {
	guest lab_trace_lean_and_slow
	assert_trace 'totals(rows("device"; env.DRIVE2; "read")) == {count: 3, bytes: 12288}'
	assert_query "$OUT/slow.json" 'map(select(.type == "request").sector) == [0, 8, 16]'
}
