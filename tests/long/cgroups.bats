#!/usr/bin/env bats
# Cgroups of version 2 that come and go.
load ../lib/guest
load ../lib/exporter
load ../lib/cgroups

setup_file() {
	guest_start -d 2
	guest eval 'echo +io >/sys/fs/cgroup/cgroup.subtree_control'
}

teardown_file() {
	guest_stop
}

lab_churn() {
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	# shellcheck source=tests/lib/cgroups.bash
	. tests/lib/cgroups.bash
	churn_cgroups /sys/fs/cgroup /sys/fs/cgroup /dev/lab/0 "$1"
}

@test "ten thousand short-lived cgroups go through one exporter: each is named, totals are exact, and memory is flat" {
	guest lab_churn 10000
	assert_churn 10000
	assert_flat_memory
}

lab_has_lines() {
	(($(wc -l <"$OUT/trace.json") >= $1))
}

# The kernel charges the writeback to the dead cgroup or to the one above it.
lab_outlive_cgroup() {
	local group=/sys/fs/cgroup/writer disk
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	exec {disk}</dev/lab/1
	trace_start -d /dev/lab/1 --by cgroup -i 0.5
	(
		echo $BASHPID >$group/cgroup.procs
		write_blocks /dev/lab/1 3
		exec dd if=/dev/zero of=/dev/lab/1 bs=4k count=5 seek=100 conv=notrunc status=none
	)
	wait_for rmdir $group
	wait_for lab_has_lines $(($(wc -l <"$OUT/trace.json") + 12))
	sync /dev/lab/1
	exec {disk}<&-
	trace_stop
}

@test "a cgroup's writes that end after it has gone, and after its row was taken back, are counted once" {
	guest lab_outlive_cgroup
	assert_trace 'totals(rows | select(.op == "write")).bytes == 32768 and is_consistent and lost == {}
		and totals(rows | select(.op == "write" and .cgroup == "/writer")).bytes >= 12288
		and [rows | select(.op == "write").cgroup] - ["/writer", "/"] == []'
}
