#!/usr/bin/env bats
# `why`, and the stages file and volume, through device-mapper and md. The drill has a fault for every cause.
# shellcheck disable=SC2016,SC2154 # jq has variables of its own; scenario.bash sets $tracer
load ../lib/guest
load ../lib/why

setup_file() {
	# Each request to drive 3 takes 800 ms.
	LAB_SLOW=3:800000 LAB_FAULTS=1 guest_start -d 4
	SLOW=$(guest drive 3)
	FAST=$(guest drive 2)
	export SLOW FAST
	guest modprobe -a dm-mod dm-crypt
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_clean_up
}

lab_clean_up() {
	! mountpoint -q /mnt || wait_for umount /mnt
	wait_for dmsetup remove_all --noudevsync
	stop_arrays
}

# lab_volume TABLE: /dev/mapper/vol
lab_volume() {
	dmsetup create vol --noudevsync <<<"$1"
	dmsetup mknodes
}

lab_use_why() {
	# shellcheck source=tests/lib/why.bash
	. tests/lib/why.bash
}

lab_slow_mirror() {
	local engine
	lab_use_why
	# The slow drive keeps no data, and so no superblock.
	mdadm --build /dev/md0 --quiet --assume-clean --level=1 --raid-devices=2 /dev/lab/[23]
	echo 0 >/sys/block/md0/md/safe_mode_delay
	lab_volume "0 65536 crypt aes-xts-plain64 $(printf %064d 1234) 0 /dev/md0 0"
	write_blocks /dev/mapper/vol 1
	why_start --over 100ms --timeline "$OUT/timeline.json"
	for engine in psync libaio io_uring; do
		fio_job /dev/mapper/vol --thread --rw=write --size=8k --ioengine="$engine"
		mv "$OUT/fio.json" "$OUT/$engine.json"
	done
	trace_stop
}

@test "through dm-crypt and a mirror, each interface has the application's time, and blames the slow member" {
	guest lab_slow_mirror
	for engine in psync libaio io_uring; do
		assert_why '[operations("fio") | select(.interface == $interface and .op == "write")] | length == 2
			and (total(.[].total_ns) / 2 / $measured | . > 0.9 and . < 1.1)
			and all(.[]; [.cause, .culprit, .file] == ["drive", env.SLOW, "/dev/mapper/vol"] and time_of("unexplained") < .total_ns / 10
				and any(.parts[]; .detail // "" | startswith("mirror " + env.FAST))
				and ([.. | objects | .layer // empty] | contains(["volume", "array", "drive"])))' \
			--arg interface "${engine/psync/syscall}" --argjson measured "$(jq '.jobs[0].write.lat_ns.mean' "$OUT/$engine.json")"
	done
	assert_why 'summary.gaps == []'
	assert_query "$OUT/timeline.json" spans_nest
}

lab_two_faults() {
	local limited suspended
	lab_use_why
	lab_volume '0 65536 linear /dev/lab/0 0'
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/limited
	echo "$(stat -L -c %Hr:%Lr /dev/lab/1) riops=2" >/sys/fs/cgroup/limited/io.max
	why_start --over 100ms "$@"
	dmsetup suspend --noudevsync vol
	fio_job /dev/mapper/vol --thread --size=4k --ioengine=libaio &
	suspended=$!
	(echo $BASHPID >/sys/fs/cgroup/limited/cgroup.procs && read_blocks /dev/lab/1 8) &
	limited=$!
	wait "$limited"
	wait_for pgrep -x -r S fio >/dev/null
	sleep 2
	trace_stop
	dmsetup resume --noudevsync vol
	wait "$suspended"
}

@test "with two faults at once both appear, also the one whose libaio read has not ended" {
	guest lab_two_faults
	assert_why '(summary.causes[:2] | map([.cause, .culprit, .process]) | sort) == [["cgroup-throttle", "/limited", "dd"], ["volume", "vol", "fio"]]
		and summary.suspended == ["vol"] and (operations("fio") | .finished == false and .interface == "libaio")'
}

# bats test_tags=long
@test "--cgroup leaves out the others" {
	guest lab_two_faults --cgroup /limited
	assert_why '([operations.cgroup] | unique) == ["/limited"] and first_cause == ["cgroup-throttle", "/limited", "dd"]'
}

# The thread that dm-crypt writes with sleeps for a tag, since the slow drive has only four.
lab_few_tags_below_crypt() {
	local queue=/sys/block/$1/queue
	lab_use_why
	echo none >"$queue/scheduler"
	echo 4 >"$queue/nr_requests"
	lab_volume "0 65536 crypt aes-xts-plain64 $(printf %064d 1234) 0 /dev/lab/3 0"
	why_start --over 100ms
	fio_job /dev/mapper/vol --thread --rw=write:4k --size=4M --number_ios=24 --ioengine=libaio --iodepth=24
	trace_stop
}

# bats test_tags=long
@test "writes that wait behind a kernel thread without a tag are the queue's, not the volume's" {
	guest lab_few_tags_below_crypt "$SLOW"
	assert_why 'first_cause == ["queue", env.SLOW, "fio"]
		and ([operations("fio") | select(.op == "write")] | total(.[] | time_of("volume")) < total(.[].total_ns) / 10)'
}

lab_io_cost_below_crypt() {
	local device
	lab_use_why
	device=$(stat -L -c %Hr:%Lr /dev/lab/0)
	lab_volume "0 65536 crypt aes-xts-plain64 $(printf %064d 1234) 0 /dev/lab/0 0"
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/priced
	echo "$device ctrl=user model=linear wseqiops=5 wrandiops=5" >/sys/fs/cgroup/io.cost.model
	echo "$device enable=1 ctrl=user min=100 max=100" >/sys/fs/cgroup/io.cost.qos
	why_start --over 100ms
	(echo $BASHPID >/sys/fs/cgroup/priced/cgroup.procs &&
		fio_job /dev/mapper/vol --thread --rw=write:4k --size=4M --number_ios=16 --ioengine=libaio --iodepth=4)
	trace_stop
	echo "$device enable=0" >/sys/fs/cgroup/io.cost.qos
}

# bats test_tags=long
@test "io.cost on the writes below dm-crypt is blamed on the cgroup" {
	guest lab_io_cost_below_crypt
	assert_why 'first_cause == ["cgroup-throttle", "/priced", "fio"]
		and ([operations("fio") | select(.op == "write")] | total(.[] | time_of("cgroup-throttle")) > 0.9 * total(.[].total_ns))'
}

lab_count_stages() {
	# No request is aligned to the boundary between the two targets.
	lab_volume $'0 1032 linear /dev/lab/0 0\n1032 64504 linear /dev/lab/1 0'
	trace_start -d /dev/mapper/vol --stages file,volume,device --by process,file,size,cgroup
	fio --direct=1 --bs=64k --size=2M --rw=rw --filename=/dev/mapper/vol --thread --output-format=json --output="$OUT/fio.json" \
		--name=psync --ioengine=psync --name=libaio --ioengine=libaio --iodepth=4 --name=io_uring --ioengine=io_uring --iodepth=4
	read_blocks /dev/lab/2 3
	trace_stop
}

@test "the stages file and volume count each I/O once, also across two targets" {
	guest lab_count_stages
	assert_equals_fio file dm-0
	assert_equals_fio volume dm-0
	assert_trace '(lost | del(.recursion)) == {} and is_consistent and topology.gaps == []
		and all(rows | select(.stage != "device"); [.volume, .cgroup, .size_bytes] == ["vol", "/", 65536])
		and all(rows("file"; "dm-0"); [.process, .file] == ["fio", "/dev/mapper/vol"])
		and total(rows | select(.stage == "device").count) > total(rows("volume"; "dm-0").count)'
}

lab_new_volume() {
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	exporter_start --stages all
	for count in 5 3; do
		lab_volume '0 65536 linear /dev/lab/0 0'
		wait_for scrape_shows 'collector_active.*"volume"' 1
		write_blocks /dev/mapper/vol "$count"
		wait_for scrape_shows 'io_bytes_total.stage="volume",device="dm-0",volume="vol".*"write"' $((count * 4096))
		dmsetup remove --noudevsync vol
	done
	exporter_stop
}

# bats test_tags=long
@test "the exporter follows a volume that is made, removed and made again" {
	guest lab_new_volume
	run -0 grep 'nvmescope_node_io_bytes_total{stage="volume",op="write"}' "$OUT/metrics"
	assert_output --regexp ' 32768$'
}

lab_stall_everything() {
	lab_use_why
	use_faults
	why_start --over 1ms
	drive_limit 0 2000
	fio_job /dev/lab/0 --thread --rw=randread --ioengine=io_uring --iodepth=256 --time_based --runtime=600 &
	for moment in 1 2; do
		sleep 25
		awk '/^RssAnon/ { print $2 }' "/proc/$tracer/status" >"$OUT/memory.$moment"
	done
	trace_stop
	pkill -x -P $! fio
	drive_release 0
	wait $! || true
}

# bats test_tags=long
@test "when every I/O is slow, the output is limited and memory stays flat" {
	guest lab_stall_everything
	assert_why 'summary as $summary | ([operations] | length) <= 10 * ($summary.interval_s + 2) and $summary.finished.unexamined > 10000
		and $summary.causes[0].culprit == $drive' --arg drive "$(guest drive 0)"
	# The records that are kept have a fixed size, of under 16 MiB.
	(($(<"$OUT/memory.2") < $(<"$OUT/memory.1") + 16384 && $(<"$OUT/memory.2") < 65536))
}
