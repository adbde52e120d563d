#!/usr/bin/env bats
# Outputs and state on an array with a hung member.
# shellcheck disable=SC2154 # scenario.bash sets these
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start -d 2
}

teardown_file() {
	guest_stop
}

lab_has_stuck_write() {
	local in_flight
	read -ra in_flight <"/sys/block/$(drive 1)/inflight"
	((in_flight[1]))
}

# lab_has_queued_line PID: its writer has been given a line of the recording.
lab_has_queued_line() {
	find "/proc/$1/fd" -lname '/memfd:output*' -exec grep -l interval_s {} + | grep -q .
}

# lab_kill SIGNAL PID: prints the exit status. It would never return for a process in state D.
lab_kill() {
	local status=0
	kill "-$1" "$2"
	wait "$2" || status=$?
	echo $status
}

lab_hung_array() {
	local killed audit
	use_faults
	modprobe raid1
	make_array md0 1 /dev/lab/{0,1}
	mkfs.ext4 -qF /dev/md0
	mount -o noinit_itable /dev/md0 /mnt
	mkdir -p /mnt/state /var/lib/nvmescope
	mount --bind /mnt/state /var/lib/nvmescope
	trace_start_text --json -i 200ms -o /mnt/running
	# The one request that a frozen drive completes must be the read, and not a write of the trace.
	kill -STOP "$tracer"
	sync

	drive_freeze 1
	read_blocks /dev/lab/1 1
	# Its writer is still there, and only because of the hang.
	dd of=/mnt/result conv=fsync status=none <<<earlier &
	wait_for lab_has_stuck_write
	kill -CONT "$tracer"
	"$NVMESCOPE" trace --json --duration 1 -o /mnt/result 2>"$OUT/killed.err" &
	killed=$!
	"$NVMESCOPE" audit -o /mnt/audit 2>"$OUT/audit.err" &
	audit=$!
	wait_for grep -q 'is stuck' "$OUT/trace.err"
	wait_for grep -q 'is stuck' "$OUT/killed.err"
	wait_for lab_has_queued_line $killed
	wait_for grep -q 'this is the result' "$OUT/audit.err"
	{
		lab_kill KILL $killed
		lab_kill TERM $audit
		lab_kill INT "$tracer"
	} >"$OUT/statuses"
	drive_release 1
	wait
	umount /var/lib/nvmescope
	wait_for flock -n /mnt/running true
	wait_for test -e /mnt/result.old -a -s /mnt/result -a -s /mnt/audit
	cp /mnt/{running,result,result.old} "$OUT"
	drive 1 >"$OUT/hung"
}

@test "with its output on a hung array, a command says what it waits for, ends on a signal, and loses nothing" {
	guest lab_hung_array
	assert_equal "$(xargs <"$OUT/statuses")" '137 143 1'
	run cat "$OUT/killed.err"
	assert_line 'nvmescope: waiting for the file system of /mnt/result, which does not answer'
	assert_line --regexp "^nvmescope: $(<"$OUT/hung") is stuck: [0-9]+ in flight"
	run cat "$OUT/trace.err"
	assert_line --regexp '^nvmescope: /mnt/running is not on disk yet'
	assert_equal "$(<"$OUT/result.old")" earlier
	# The trace went on while its writer hung, so it has lines from well into the hang.
	assert_query "$OUT/running" '[.[] | select(any(.in_flight[]; .oldest_ns > 1e9))] | length > 3'
}
