#!/usr/bin/env bats
# State, and the path of -d, on a hung drive of which nothing is cached.
# shellcheck disable=SC2153,SC2154 # scenario.bash sets NVMESCOPE and tracer
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start -d 2
}

teardown_file() {
	guest_stop
}

# lab_begin NAME ARGUMENT...: in the background, with its output and then its status in $OUT/NAME.
lab_begin() {
	(
		set +e
		"$nvmescope" "${@:2}"
		echo "status $?"
	) >"$OUT/$1" 2>&1 &
}

lab_cold_and_hung() {
	local nvmescope=$PWD/$NVMESCOPE
	use_faults
	mkfs.ext4 -qF -E lazy_itable_init=0 /dev/lab/1
	mkdir -p /var/lib/nvmescope
	mount /dev/lab/1 /var/lib/nvmescope
	mkdir /var/lib/nvmescope/folder
	umount /var/lib/nvmescope
	mount -o ro /dev/lab/1 /var/lib/nvmescope
	"$nvmescope" check >/dev/null # loads the binary while no clock runs

	drive_freeze 1
	read_blocks /dev/lab/1 1
	lab_begin path trace -d /var/lib/nvmescope/folder
	lab_begin fabric fabric status
	lab_begin diagnose diagnose --duration 1
	(cd /var/lib/nvmescope && lab_begin name trace -d "$(drive 1)" --duration 0.1 && wait) &
	wait
	drive_release 1
	drive 1 >"$OUT/hung"
}

@test "commands that only observe go on without their state, and -d gives up on a path but not on a name" {
	guest lab_cold_and_hung
	run cat "$OUT/path"
	assert_line --partial 'gave up on /var/lib/nvmescope/folder: its file system does not answer'
	assert_line 'status 1'
	run cat "$OUT/name"
	assert_line "nvmescope: tracing $(<"$OUT/hung")"
	assert_line 'status 0'
	run cat "$OUT/diagnose"
	assert_line --partial "stuck-io $(<"$OUT/hung")"
	assert_line 'status 3'
	run tr -s '\n ' ' ' <"$OUT/fabric"
	assert_output --regexp 'gave up on /var/lib/nvmescope/fabric.json.*status 0'
}

# The name cannot be looked up until the drive answers, and then turns out to be a folder.
lab_refused_late() {
	local status=0
	use_faults
	mkfs.ext4 -qF /dev/lab/0
	mount /dev/lab/0 /mnt
	mkdir -p /mnt/cold/taken
	umount /mnt
	mount /dev/lab/0 /mnt
	hang_read 0
	trace_start_text --json -i 200ms -o /mnt/cold/taken
	wait_for grep -q 'is stuck' "$OUT/trace.err"
	release_read 0
	wait_for sh -c 'test -s /mnt/cold/taken.[0-9]*'
	trace_signal INT
	wait "$tracer" || status=$?
	cp /mnt/cold/taken.[0-9]* "$OUT/rescued"
	umount /mnt
	echo $status
}

@test "a trace whose output is refused only after the hang keeps its results beside it" {
	run -0 guest lab_refused_late
	assert_output 1
	assert_regex "$(<"$OUT/trace.err")" 'the results are in /mnt/cold/taken.[0-9]+'
	# It has the first line, and the end of the read that hung from before the trace.
	assert_query "$OUT/rescued" '.[0].topology != null and total(.[].lost.no_start) > 0'
}
