#!/usr/bin/env bats
# Every way in which I/O reaches a drive, against fio's and the kernel's own counts.
load ../lib/guest

setup_file() {
	# Per drive: a default and a read queue for each CPU, and one poll queue.
	LAB_SLOW=3:20000 LAB_FAULTS=1 LAB_APPEND='nvme.poll_queues=1 nvme.write_queues=2' guest_start
	DRIVE=$(guest drive 0)
	export DRIVE
}

teardown_file() {
	guest_stop
}

setup() {
	guest lab_set scheduler none iostats 1 nomerges 2
}

# lab_set ATTRIBUTE VALUE...
lab_set() {
	local queue
	queue=/sys/block/$(drive 0)/queue
	while (($#)); do
		echo "$2" >"$queue/$1"
		shift 2
	done
}

mixed_load() {
	guest traced_fio '--stages all --by queue' /dev/lab/0 --rw=randrw --bssplit=4k/80:64k/20 --number_ios=1000 "$@"
}

assert_exact_in_every_stage() {
	local stage
	for stage in queue submit device complete; do
		assert_equals_fio $stage "$DRIVE"
	done
	assert_trace 'lost == {} and is_consistent'
}

assert_equals_stats() {
	assert_equal "$1 $(query "$OUT/trace.json" "totals(rows(\"device\"; env.DRIVE; \"$1\"))")" \
		"$1 $(query "$OUT/stats.json" "stats_totals(\"$1\")")"
}

@test "psync: counts and bytes equal fio's in every stage" {
	mixed_load --ioengine=psync
	assert_exact_in_every_stage
	# One I/O at a time: the stages fit inside what fio waited, and `complete` inside `device`.
	assert_trace 'def time($stage): total(rows($stage; env.DRIVE).sum_ns);
		time("complete") > 0 and time("complete") < time("device") and time("submit") > 0
		and time("queue") + time("device") < total($fio[0].jobs[0] | (.read, .write).lat_ns | .mean * .N)' \
		--slurpfile fio "$OUT/fio.json"
}

# bats test_tags=long
@test "libaio from two jobs: counts and bytes equal fio's in every stage" {
	mixed_load --ioengine=libaio --iodepth=16 --numjobs=2
	assert_exact_in_every_stage
}

# bats test_tags=long
@test "batched io_uring: counts and bytes equal fio's, and a batch shares its submit time" {
	mixed_load --ioengine=io_uring --iodepth=16 --iodepth_batch_submit=16 --iodepth_batch_complete_min=16 \
		--bssplit=4k/100 --cpus_allowed=0
	assert_exact_in_every_stage
	# Reads and writes of one batch land in the same bucket, so buckets fill sixteen at a time.
	assert_trace '[rows("submit"; env.DRIVE).buckets[]] | group_by(.[0]) | map(total(.[][1]))
		| total(.[] | select(. % 16 == 0)) > total(.[]) / 2'
}

# bats test_tags=long
@test "polled io_uring: counts and bytes equal fio's, all on the poll queue" {
	mixed_load --ioengine=io_uring --iodepth=8 --hipri
	assert_exact_in_every_stage
	assert_trace '(topology.drives[] | select(.device == env.DRIVE).queues) as $queues
		| [rows | $queues[.queue] | [.type, .irq]] | unique == [["poll", null]]'
}

# bats test_tags=long
@test "polled beside interrupt-driven I/O on one CPU: any completion that is skipped is reported" {
	guest traced_fio '-i 1h' /dev/lab/0 --rw=randread --ioengine=io_uring --iodepth=8 --cpus_allowed=0 --number_ios=3000 --hipri \
		--name=interrupts --filename=/dev/lab/0 --direct=1 --rw=randread --ioengine=libaio --iodepth=8 --cpus_allowed=0 --number_ios=3000
	assert_trace 'totals(rows).count + (lost.recursion // 0) == ($fio | fio_totals("read").count)' --slurpfile fio "$OUT/fio.json"
}

# bats test_tags=long
@test "passthrough is counted as op other, and its missing queue stamp is reported" {
	guest traced_fio "--stages all -d /dev/ng${DRIVE#nvme}" "/dev/ng${DRIVE#nvme}" --direct=0 \
		--ioengine=io_uring_cmd --cmd_type=nvme --rw=randread --iodepth=4 --number_ios=300
	assert_trace '($fio | fio_totals("read")) as $sent | $sent.count >= 300
		and ([totals(rows("submit"; env.DRIVE; "other")), totals(rows("device"; env.DRIVE; "other")),
			totals(rows("complete"; env.DRIVE; "other")), totals(rows | select(.stage == "device"))] | all(. == $sent))
		and lost == {no_queue_stamp: $sent.count}' --slurpfile fio "$OUT/fio.json"
}

lab_under_schedulers() {
	local scheduler
	trace_start --stages all
	for scheduler in mq-deadline kyber bfq; do
		lab_set scheduler $scheduler nomerges 0
		fio_job /dev/lab/0 --rw=rw --size=4M --ioengine=libaio --iodepth=32 --iodepth_batch=8
	done
	trace_stop
}

# bats test_tags=long
@test "schedulers and merging: requests equal the kernel's, and bytes equal fio's" {
	guest with_stats "$DRIVE" lab_under_schedulers
	assert_equals_stats read
	assert_equals_stats write
	assert_trace 'totals(rows("device"; env.DRIVE)) as $device | $device.bytes == 3 * 4194304 and $device.count < 3 * 1024
		and ([totals(rows("queue"; env.DRIVE)), totals(rows("submit"; env.DRIVE)), totals(rows("complete"; env.DRIVE))]
			| all(. == $device)) and lost == {}'
}

lab_large_and_empty_commands() {
	trace_start
	dd if=/dev/lab/0 of=/dev/null bs=8M count=4 iflag=direct status=none
	blkdiscard --force --step 1M --length 5M /dev/lab/0
	blkdiscard --force --zeroout --length 64K /dev/lab/0
	trace_stop
}

# bats test_tags=long
@test "split reads, discards and write-zeroes keep their bytes" {
	guest with_stats "$DRIVE" lab_large_and_empty_commands
	assert_equals_stats read
	assert_equals_stats discard
	assert_trace '(totals(rows("device"; env.DRIVE; "read")) | .bytes >= 33554432 and .count > 4)
		and totals(rows("device"; env.DRIVE; "discard")) == {count: 5, bytes: 5242880}
		and totals(rows("device"; env.DRIVE; "other")) == {count: 1, bytes: 65536} and lost == {}'
}

# ftrace counts the empty flush bios, independently of us.
lab_fsync_on_xfs() {
	local tracing=/sys/kernel/tracing major minor
	IFS=: read -r major minor <"/sys/block/$(drive 0)/dev"
	echo "dev == $((major << 20 | minor)) && nr_sector == 0" >$tracing/events/block/block_bio_queue/filter
	: >$tracing/trace
	echo 1 >$tracing/events/block/block_bio_queue/enable
	trace_start --stages all
	fio_job /mnt/file --size=1M --rw=randwrite --fsync=1 --number_ios=100 --numjobs=2 \
		--name=overwrite --stonewall --filename=/mnt/file --direct=1 --size=1M --rw=randwrite --fdatasync=1 --number_ios=50
	umount /mnt
	trace_stop
	echo 0 >$tracing/events/block/block_bio_queue/enable
	grep -c block_bio_queue $tracing/trace >"$OUT/empty-flushes"
}

lab_fsync_with() {
	lab_set scheduler "$1"
	make_xfs /dev/lab/0
	mount /dev/lab/0 /mnt
	xfs_io -c syncfs /mnt
	with_stats "$(drive 0)" lab_fsync_on_xfs
}

# bats test_tags=long
@test "fsync on XFS: diskstats differs only by counting each empty flush as a write" {
	local scheduler
	for scheduler in none mq-deadline; do
		guest lab_fsync_with $scheduler
		assert_equals_stats read
		assert_equals_stats flush
		assert_trace '($stats | stats_totals("write")) as $kernel | totals(rows("device"; env.DRIVE)) as $device
			| totals(rows("device"; env.DRIVE; "write")) == {count: ($kernel.count - $empty), bytes: $kernel.bytes}
			and $empty > 0 and total(rows("device"; env.DRIVE).failovers) == 0
			and totals(rows("device"; env.DRIVE; "flush")).count >= 100 and lost == {}
			and ([totals(rows("queue"; env.DRIVE)), totals(rows("submit"; env.DRIVE)), totals(rows("complete"; env.DRIVE))]
				| all(. == $device))' --slurpfile stats "$OUT/stats.json" --argjson empty "$(<"$OUT/empty-flushes")"
	done
}

lab_read_broken_sector() {
	use_faults
	drive_break 0 read 80 1
	trace_start --stages all --with errors
	dd if=/dev/lab/0 of=/dev/null bs=4k count=20 iflag=direct status=none 2>/dev/null || true
	trace_stop
	drive_mend 0
}

@test "a read that the kernel retries five times is one failed I/O, five requeues, and six submits and statuses" {
	local scheduler
	for scheduler in none mq-deadline; do
		guest lab_set scheduler $scheduler
		guest lab_read_broken_sector
		assert_trace '[rows("device"; env.DRIVE; "read")] as $reads
			| [total($reads[].count), total($reads[].errors), total($reads[].requeues)] == [11, 1, 5]
			and totals(rows("submit"; env.DRIVE)).count == 16 and totals(rows("complete"; env.DRIVE)).count == 11
			and lost == {} and events == {"status read 641 Unrecovered Read Error": 6, "retry read": 5}'
	done
}

lab_pinned_reads() {
	local hctx
	trace_start --by queue
	taskset -c 0 dd if=/dev/lab/0 of=/dev/null bs=4k count=100 iflag=direct status=none
	taskset -c 1 dd if=/dev/lab/0 of=/dev/null bs=4k count=200 iflag=direct status=none
	taskset -c 1 dd of=/dev/lab/0 if=/dev/zero bs=4k count=300 oflag=direct status=none
	trace_stop
	for hctx in /sys/kernel/debug/block/"$1"/hctx*; do
		echo "${hctx##*hctx} $(<"$hctx/type") $(awk -v name="${1%n1}q$((${hctx##*hctx} + 1))" \
			'$NF == name { irq = $1 + 0 } END { print irq ? irq : "null" }' /proc/interrupts)"
	done >"$OUT/queues"
	build/nvmescope trace --by queue -- taskset -c 1 dd if=/dev/lab/0 of=/dev/null bs=4k count=7 iflag=direct status=none
}

# bats test_tags=long
@test "I/O pinned to a CPU shows on that CPU's queue only, with the queue's type and IRQ" {
	run -0 guest lab_pinned_reads "$DRIVE"
	assert_trace '(topology.drives[] | select(.device == env.DRIVE).queues) as $queues
		| [rows] | group_by(.queue) | map([$queues[.[0].queue] | .type, .cpus] + [totals(.[]).count]) | sort
		== [["default", "1", 300], ["read", "0", 100], ["read", "1", 200]]'
	assert_equal "$(query "$OUT/trace.json" 'topology.drives[] | select(.device == env.DRIVE).queues[]
		| "\(.queue) \(.type) \(.irq)"')" "$(<"$OUT/queues")"
	assert_line --regexp "^$DRIVE +$(query "$OUT/trace.json" 'topology.drives[] | select(.device == env.DRIVE).queues[]
		| select(.type == "read" and .cpus == "1") | "\(.queue) +read +1 +\(.irq)"') +read +7 "
}

# bats test_tags=long
@test "on a drive with a 20 ms delay, p50 is within 10% of fio's" {
	guest traced_fio '-i 1h' /dev/lab/3 --rw=randread --ioengine=psync --number_ios=150
	assert_trace '[rows.p50_ns / $fio[0].jobs[0].read.clat_ns.percentile["50.000000"]]
		| length == 1 and .[0] > 0.9 and .[0] < 1.1' --slurpfile fio "$OUT/fio.json"
	assert_trace 'rows.p50_ns > 19e6'
}

lab_read_without_iostats() {
	lab_set iostats 0
	trace_start --stages queue,device
	read_blocks /dev/lab/0 50
	trace_stop
}

# bats test_tags=long
@test "with iostats off, device is still exact and the queue stage says that it has no stamp" {
	guest lab_read_without_iostats
	assert_trace '[rows.stage] - ["device"] == [] and totals(rows).count == 50 and lost == {no_queue_stamp: 50}
		and (topology.gaps | any(test("does not timestamp requests on " + env.DRIVE)))'
	assert_regex "$(<"$OUT/trace.err")" "stage queue: the kernel does not timestamp requests on $DRIVE"
}

# A SCSI disk that takes one command at a time, for 10 ms each, with a bad sector at 0x1234.
lab_scsi_disk() {
	local disk=/sys/block/sda
	modprobe sd_mod
	modprobe scsi_debug dev_size_mb=16 max_queue=1 ndelay=10000000 opts=2 medium_error_count=1
	wait_for test -b /dev/sda
	echo mq-deadline >$disk/queue/scheduler
	echo 2 >$disk/queue/nomerges
	echo 16 >$disk/queue/nr_requests
	traced_fio '-d sda --stages queue,device -i 1h' /dev/sda --rw=read --size=1M --ioengine=libaio --iodepth=8 --number_ios=100
	cp "$OUT/trace.json" "$OUT/waiting.json"
	trace_start -d sda
	dd if=/dev/sda of=/dev/null bs=64k skip=36 count=1 iflag=direct status=none 2>/dev/null || true
	trace_stop
	modprobe -r scsi_debug
}

# bats test_tags=long
@test "SCSI: waiting for a tag lands in the queue stage, and a request that ends in parts counts once" {
	guest lab_scsi_disk
	assert_query "$OUT/waiting.json" 'rows("queue"; "sda").p50_ns > 3 * rows("device"; "sda").p50_ns
		and rows("device"; "sda").p50_ns > 9e6'
	assert_trace 'totals(rows) == {count: 1, bytes: 65536} and total(rows.errors) == 1'
}
