#!/usr/bin/env bats
# The array stage on each md level, and what -d brings with it.
load ../lib/guest

setup_file() {
	guest_start
}

teardown_file() {
	guest_stop
}

teardown() {
	guest stop_arrays
}

# Three engines, reads and then writes, of 4 KiB and of three chunks that start mid-chunk.
lab_every_engine() {
	local jobs=() engine direction
	make_array md0 "$1" /dev/lab/[0-3]
	for engine in psync libaio io_uring; do
		for direction in randread randwrite; do
			jobs+=(--name="$engine" --stonewall --ioengine="$engine" --rw="$direction")
		done
	done
	trace_start -d md0
	fio --filename=/dev/md0 --direct=1 --bssplit=4k/80:192k/20 --blockalign=4k --norandommap --number_ios=120 \
		--iodepth=8 --iodepth_batch=4 --output-format=json --output="$OUT/fio.json" "${jobs[@]}"
	trace_stop
	sed -i '/^note:/d' "$OUT/fio.json"
}

assert_array_is_exact() {
	assert_equals_fio array md0
	assert_trace 'lost == {} and is_consistent and (topology.arrays[0] | .level == $level and (.members | length) == 4)' \
		--arg level "$1"
}

# assert_members_moved READ_FACTOR WRITE_FACTOR: apart from the superblock's few writes.
assert_members_moved() {
	assert_trace 'def bytes($stage; $op): total(rows | select(.stage == $stage and .op == $op).bytes);
		bytes("device"; "read") == $r * bytes("array"; "read")
		and (bytes("device"; "write") / bytes("array"; "write") | . >= $w and . < $w * 1.02)' \
		--argjson r "$1" --argjson w "$2"
}

# bats test_tags=long
@test "RAID-0: the array's counts and bytes equal fio's, below and above the chunk size" {
	guest lab_every_engine 0
	assert_array_is_exact raid0
	assert_members_moved 1 1
}

# bats test_tags=long
@test "RAID-1: the array's counts and bytes equal fio's" {
	guest lab_every_engine 1
	assert_array_is_exact raid1
	assert_members_moved 1 4
}

@test "RAID-10: the array's counts and bytes equal fio's, below and above the chunk size" {
	guest lab_every_engine 10
	assert_array_is_exact raid10
	assert_members_moved 1 2
}

# bats test_tags=long
@test "RAID-5: the array's counts and bytes equal fio's, below and above the chunk size" {
	guest lab_every_engine 5
	assert_array_is_exact raid5
}

lab_flush_discard_and_suspend() {
	local writer
	make_array md0 10 /dev/lab/[0-3]
	trace_start --stages array -i 1h
	for _ in 1 2 3; do sync /dev/md0; done
	blkdiscard --force --step 1M --length 2M /dev/md0
	trace_stop
	cp "$OUT/trace.json" "$OUT/commands.json"

	trace_start -i 1h
	echo 1000 >/sys/block/md0/md/suspend_hi
	dd if=/dev/zero of=/dev/md0 bs=4k count=1 oflag=direct status=none &
	writer=$!
	wait_for grep -q md_handle_request /proc/$writer/stack
	sleep 1
	echo 0 >/sys/block/md0/md/suspend_hi
	wait $writer
	trace_stop
}

# bats test_tags=long
@test "flushes and discards have their own rows, and a wait inside md shows only in the array's" {
	guest lab_flush_discard_and_suspend
	assert_query "$OUT/commands.json" 'totals(rows("array"; "md0"; "flush")) == {count: 3, bytes: 0}
		and totals(rows("array"; "md0"; "discard")) == {count: 2, bytes: 2097152} and ([rows.stage] | unique) == ["array"]'
	assert_trace 'rows("array"; "md0"; "write") as $array | $array.count == 1 and $array.sum_ns > 1e9
		and ([rows | select(.stage == "device").p999_ns] | max) < $array.sum_ns - 5e8'
}

lab_raid0_without_iostats() {
	make_array md0 0 /dev/lab/[01]
	echo 0 >/sys/block/md0/queue/iostats
	trace_start -d md0
	read_blocks /dev/md0 40
	trace_stop
	grep -c md_end_clone_io /proc/kallsyms || true
}

# bats test_tags=long
@test "RAID-0 with iostats off is exact where md clones every bio, and otherwise reported as not traced" {
	run -0 guest lab_raid0_without_iostats
	assert_trace 'totals(rows | select(.stage == "device")).count == 40 and lost == {}'
	if ((output > 0)); then
		assert_trace 'totals(rows("array"; "md0")).count == 40 and topology.gaps == []'
	else
		assert_trace '[rows("array"; "md0")] == [] and topology.arrays[0].state == "refused"'
		assert_regex "$(<"$OUT/trace.err")" 'not tracing md0: RAID-0 with iostats off cannot be measured'
	fi
}

# Where programs can be preempted, each tracepoint has several.
lab_tracepoint_count() {
	[[ $(bpftool link show | grep -o "tp '[a-z_]*'" | sort -u | wc -l) == "$1" ]]
}

lab_arrays_come_and_go() {
	trace_start -i 0.2
	lab_tracepoint_count 3
	make_array md0 1 /dev/lab/[01]
	trace_reports '"level":"raid1"'
	lab_tracepoint_count 5
	write_blocks /dev/md0 30
	mdadm --stop --quiet /dev/md0
	wait_for lab_tracepoint_count 3
	make_array md0 0 /dev/lab/[23]
	trace_reports '"level":"raid0"'
	write_blocks /dev/md0 50
	trace_stop
}

# bats test_tags=long
@test "arrays that appear and stop are followed apart, and the bio hooks exist only while one does" {
	guest lab_arrays_come_and_go
	assert_trace '[rows("array"; "md0"; "write")] | group_by(.diskseq) | map(totals(.[]).count) == [30, 50]'
	assert_trace '[.[].topology.arrays[]? | select(.level) | [.diskseq, .level]] | unique | map(.[1]) == ["raid1", "raid0"]'
}

lab_use_array_unseen() {
	trace_start --stages array
	trace_signal STOP
	make_array md0 0 /dev/lab/[01]
	read_blocks /dev/md0 25
	disk_stats md0 >"$OUT/stats.json"
	trace_signal CONT
	trace_follows md0
	read_blocks /dev/md0 10
	trace_stop
}

# bats test_tags=long
@test "what the first array did before the bio hooks were attached is reported as lost" {
	guest lab_use_array_unseen
	assert_trace 'totals(rows).count == 10 and lost == {unregistered: $stats[0].read.count} and lost.unregistered >= 25' \
		--slurpfile stats "$OUT/stats.json"
}

lab_select_each_way() {
	local name
	addpart /dev/lab/1 1 2048 204800
	make_array md0 1 /dev/lab/0 "/dev/$(drive 1)p1"
	make_xfs /dev/md0
	mount /dev/md0 /mnt
	mkdir -p /mnt/folder /dev/disk/by-id
	ln -sf "../../$(drive 2)" /dev/disk/by-id/nvme-QEMU_LAB2
	for name in "$(drive 2)" "/dev/$(drive 2)" /dev/disk/by-id/nvme-QEMU_LAB2 "$(drive 2 | sed 's/n1$//')" \
		"$(drive 1)p1" "/dev/$(drive 1)p1" md0 /mnt /mnt/folder; do
		build/nvmescope trace -d "$name" --json --duration 10ms
	done >"$OUT/selections.json"
	stop_arrays
	delpart /dev/lab/1 1
}

# bats test_tags=long
@test "-d takes a name, a node, a by-id link, a controller, a partition, an array and a mount point" {
	run -0 --separate-stderr guest lab_select_each_way
	assert_equal "$(query "$OUT/selections.json" 'map(.topology | [.arrays[].device, .drives[].serial] | sort | join("+"))
		| join(" ")')" 'LAB2 LAB2 LAB2 LAB2 LAB1 LAB1 LAB0+LAB1+md0 LAB0+LAB1+md0 LAB0+LAB1+md0'
	# shellcheck disable=SC2154 # bats sets it
	assert_regex "$stderr" 'p1 is on a partition: selecting all of nvme[0-9]n1'
}

lab_add_member() {
	mdadm --create /dev/md0 --quiet --run --metadata=1.2 --bitmap=none --level=1 --size=16M --raid-devices=2 /dev/lab/0 missing 2>/dev/null
	trace_start -d md0 --with background
	read_blocks /dev/lab/2 20
	read_blocks /dev/lab/3 20
	# However late the tracer looks.
	trace_signal STOP
	with_stats "$(drive 2)" lab_rebuild
	trace_signal CONT
	trace_stop
}

lab_rebuild() {
	mdadm --quiet /dev/md0 --add /dev/lab/2
	wait_for grep -qx 0 /sys/block/md0/md/degraded
}

# bats test_tags=long
@test "-d ARRAY leaves other drives out, and counts a member that is added later from its first request" {
	guest lab_add_member
	assert_trace '([topology.drives[].serial] | sort) == ["LAB0", "LAB2"]
		and [rows.device] - [topology | (.drives, .arrays)[].device] == [] and lost == {}
		and totals(rows("device"; $spare; "write") | select(.class == "background")).bytes == 16777216
		and totals(rows("device"; $spare; "read")).count < ($stats | stats_totals("read").count)' \
		--arg spare "$(guest drive 2)" --slurpfile stats "$OUT/stats.json"
}

lab_audit() {
	local scheduler
	scheduler=/sys/block/$(drive 2)/queue/scheduler
	make_array md0 10 /dev/lab/[0-3]
	TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K -d su=64k,sw=4 /dev/md0 2>/dev/null
	mount -o noatime,logbsize=256k /dev/md0 /mnt
	echo mq-deadline >"$scheduler"
	build/nvmescope audit --json -o "$OUT/live.json" --capture /run/capture || [[ $? == 3 ]]
	echo none >"$scheduler"
	build/nvmescope array status --state-dir /run/unused -o "$OUT/live.status"
	tar -C /run -cf "$OUT/capture.tar" capture
	drive 2
}

# bats test_tags=long
@test "audit finds what was set wrongly, and its capture gives the same on another machine" {
	local same='.[0] | del(.nvme_interrupts[] | .count, .busiest_cpu)'
	run -0 guest lab_audit
	assert_query "$OUT/live.json" '.[0] | [.findings[] | select(.severity != "info") | [.id, .subject]]
		== [["scheduler", $name], ["no-bitmap", "md0"], ["xfs-alignment", "md0"]] and all(.findings[]; .id != "xfs-options")
		and (.drives | length == 4 and all(.wear.written_tb > 0 and ([.queues[].irq_cpu] | sort) == [0, 1]))' --arg name "$output"
	tar -C "$OUT" -xf "$OUT/capture.tar"
	run -3 "$ROOT/build/sanitized/nvmescope" audit --root "$OUT/capture" --json -o "$OUT/copy.json"
	assert_equal "$(query "$OUT/copy.json" "$same")" "$(query "$OUT/live.json" "$same")"
	assert_equal "$("$ROOT/build/sanitized/nvmescope" array status --root "$OUT/capture")" "$(<"$OUT/live.status")"
}

lab_status() {
	build/nvmescope array status --state-dir /run/state --json >>"$OUT/status.json" || echo $? >>"$OUT/status.json"
}

lab_lose_a_member() {
	local name
	name=$(drive 1)
	make_array md0 10 /dev/lab/[0-3]
	lab_status
	echo 1 >"/sys/block/$name/device/device/remove"
	lab_status
	mdadm --quiet /dev/md0 --fail "$name" --remove "$name"
	lab_status
	echo 1 | tee /sys/block/md0/md/sync_speed_{min,max} >/dev/null
	truncate -s 256M /run/spare
	mdadm --quiet /dev/md0 --add "$(losetup --find --show /run/spare)"
	wait_for grep -q '^[0-9]' /sys/block/md0/md/sync_completed
	lab_status
}

# Last, because the drive stays away.
# bats test_tags=long
@test "array status names a pulled drive by its serial, and its partner as the last copy" {
	guest modprobe loop
	guest lab_lose_a_member
	assert_query "$OUT/status.json" '.[0].arrays[0] | .condition == "whole" and .survives_failures == 1
		and [.members[].serial] == ["LAB0", "LAB1", "LAB2", "LAB3"]'
	assert_query "$OUT/status.json" '[.[2, 4, 6]] == [3, 3, 3] and all(.[1, 3, 5].arrays[0]; .condition == "degraded"
		and [.members[] | select(.pull) | .role, .serial, .pci_address[:5]] == ["vanished", "LAB1", "0000:"]
		and [.members[] | select(.last_copy).serial] == ["LAB0"])'
	assert_query "$OUT/status.json" '.[5].arrays[0] | .sync.action == "recover" and .sync.percent < 100 and .members[1].role == "rebuilding"'
}
