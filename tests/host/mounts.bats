#!/usr/bin/env bats
# -d with a path: a file system on several devices.
# shellcheck disable=SC2154 # loop.bash and scenario.bash set these
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
	second=$(losetup --find --show --offset 32M "$image")
	mkdir "$OUT/mnt"
}

teardown() {
	! mountpoint -q "$OUT/mnt" || umount "$OUT/mnt"
	loop_teardown
}

# The writes of an fsync reach the second device, and are in the trace.
assert_takes_both() {
	run -0 "$NVMESCOPE" trace -d "$OUT/mnt" --json -o "$OUT/trace.json" -- \
		dd if=/dev/zero of="$OUT/mnt/file" bs=4k count=1 conv=fsync status=none
	assert_line "nvmescope: $OUT/mnt also uses ${second#/dev/}: selecting that device too"
	assert_trace '([topology.drives[].device] | sort) == ([env.LOOP, $log] | sort)
		and totals(rows("device"; $log; "write")).count > 0' --arg log "${second#/dev/}"
}

@test "a path on XFS brings its external log" {
	grep -qw xfs /proc/filesystems || skip "this kernel has no XFS"
	TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K -d size=32m -l "logdev=$second,size=16m" "$loop"
	mount -o "logdev=$second" "$loop" "$OUT/mnt"
	assert_takes_both
}

@test "a path on ext4 brings its external journal, and an internal one brings nothing" {
	mkfs.ext4 -qF -b 4096 -O journal_dev "$second"
	mkfs.ext4 -qF -b 4096 -E nodiscard -J "device=$second" "$loop" 32M
	mount -o "journal_path=$second" "$loop" "$OUT/mnt"
	assert_takes_both
	umount "$OUT/mnt"
	mkfs.ext4 -qF -E nodiscard "$loop" 32M
	mount "$loop" "$OUT/mnt"
	run -0 "$NVMESCOPE" trace -d "$OUT/mnt" --duration 20ms -o /dev/null
	assert_output "nvmescope: tracing $LOOP"
}
