#!/usr/bin/env bats
# Every way in which I/O reaches an NVMe drive, against fio's and the kernel's own counts.
load ../lib/guest

setup_file() {
	# Per drive: a default and a read queue for each CPU, and one poll queue.
	LAB_SLOW=3:20000 LAB_FAULTS=1 LAB_APPEND='nvme.poll_queues=1 nvme.write_queues=2' guest_start
	DRIVE=$(guest drive 0)
	export DRIVE
	guest lab_set nomerges 2
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_restore
}

lab_set() {
	echo "$2" >"/sys/block/$(drive 0)/queue/$1"
}

lab_restore() {
	lab_set scheduler none
	lab_set iostats 1
	lab_set nomerges 2
}

# All four request stages hold exactly fio's reads and writes, and nothing was lost.
assert_exact() {
	local stage op
	assert_query "$OUT/fio.json" 'fio_totals("read").count + fio_totals("write").count >= 1000'
	for stage in queue submit device complete; do
		for op in read write; do
			assert_equal "$stage $op $(query "$OUT/trace.json" "totals(rows(\"$stage\"; env.DRIVE; \"$op\"))")" \
				"$stage $op $(query "$OUT/fio.json" "fio_totals(\"$op\")")"
		done
	done
	assert_query "$OUT/trace.json" 'lost == {}'
}

mixed_load() {
	guest traced_fio '--stages all --by queue' /dev/lab/0 --rw=randrw --bssplit=4k/80:64k/20 --number_ios=1000 "$@"
}

@test "psync: counts and bytes equal fio's in every stage" {
	mixed_load --ioengine=psync
	assert_exact
}

@test "libaio from two jobs: counts and bytes equal fio's in every stage" {
	mixed_load --ioengine=libaio --iodepth=16 --numjobs=2
	assert_exact
}
