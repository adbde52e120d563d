#!/usr/bin/env bats
# The account of lost I/O in the `array` stage, with more bios in flight than some sets have room for.
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 LAB_APPEND=nvme_core.io_timeout=600 guest_start -d 2
}

teardown_file() {
	guest_stop
}

# lab_hold N COUNT: leaves that many reads in flight in mdN, and fio in $!. They merge into few requests.
lab_hold() {
	drive_freeze "$1"
	read_blocks "/dev/lab/$1" 1
	fio --name=hold --filename="/dev/md$1" --direct=1 --bs=4k --size=$(($2 * 4096)) --ioengine=libaio \
		--iodepth="$2" --iodepth_batch_submit=500 --output=/dev/null &
	wait_for grep -qE "^ *$2 " "/sys/block/md$1/inflight"
}

lab_overflow() {
	local number early
	use_faults
	for number in 0 1; do
		mdadm --create /dev/md$number --quiet --run --force --level=0 --raid-devices=1 /dev/lab/$number 2>/dev/null
		: </dev/md$number
	done
	lab_hold 0 3000
	early=$!
	trace_start --stages array -d md0 -d md1
	lab_hold 1 60000
	drive_release 1
	wait $!
	drive_release 0
	wait "$early"
	trace_stop
}

@test "bios that began before the trace are all counted, also in sets that have overflowed" {
	guest lab_overflow
	assert_query "$OUT/trace.json" '([.[].lost.no_slot] | add) > 0'
	assert_equal "$(query "$OUT/trace.json" '[.[].lost.no_start] | add')" 3000
}
