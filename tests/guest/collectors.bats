#!/usr/bin/env bats
# Each collector against a fault or a load that is made for real.
load ../lib/guest

setup_file() {
	# Drive 4 takes 20 ms, and drive 5 has a single queue for both CPUs.
	LAB_SLOW=4:20000 LAB_FAULTS=1 LAB_APPEND=nvme.poll_queues=1 LAB_QEMU_ARGS='-set device.nvme5.max_ioqpairs=1' \
		guest_start -d 6
	read -r DRIVE0 DRIVE1 DRIVE2 DRIVE3 SLOW < <(guest lab_names)
	SLOW_QUEUE=$(guest lab_queue_of_cpu 4 1)
	export DRIVE0 DRIVE1 DRIVE2 DRIVE3 SLOW SLOW_QUEUE
}

teardown_file() {
	guest_stop
}

teardown() {
	guest stop_arrays
}

lab_names() {
	echo "$(drive 0) $(drive 1) $(drive 2) $(drive 3) $(drive 4)"
}

# lab_queue_of_cpu DRIVE CPU: queues are not numbered as their CPUs are on every kernel.
lab_queue_of_cpu() {
	grep -lx "$2" "/sys/block/$(drive "$1")"/mq/*/cpu_list | cut -d/ -f6
}

lab_freeze_during_trace() {
	use_faults
	trace_start -d /dev/lab/0 --by queue
	hang_read 0
	trace_reports '"oldest_ns":[0-9]{10}'
	release_read 0
	trace_stop
}

@test "a drive that freezes shows in the next report, with its queue, until it is released" {
	guest lab_freeze_during_trace
	assert_trace 'map(select(.in_flight != [])) as $hung | ($hung[0] | .in_flight[0].oldest_ns < (.interval_s + 1) * 1e9)
		and ($hung[-1].in_flight | length == 1 and (.[0] | [.device, .count, .oldest_queue, .queues[].queue] == [env.DRIVE0, 1, 1, 1]))
		and last.in_flight == [] and ([rows.p999_ns] | max) > 0.95 * $hung[-1].in_flight[0].oldest_ns'
}

lab_freeze_before_trace() {
	use_faults
	hang_read 0
	sleep 1
	build/nvmescope trace --duration 10ms 2>/dev/null
	trace_start -i 0.2
	trace_reports '"oldest_ns"'
	release_read 0
	trace_stop
}

# bats test_tags=long
@test "a drive that froze before the trace shows at once with its true age, and its I/O is not given a time" {
	run -0 guest lab_freeze_before_trace
	assert_line --regexp "^$DRIVE0: STUCK: 1 in flight, the oldest for [0-9.]+s on queue 1$"
	assert_trace '(.[0] | (.in_flight | map([.device, .count])) == [[env.DRIVE0, 1]]
		and .in_flight[0].oldest_ns > (.interval_s + 1) * 1e9)
		and last.in_flight == [] and [rows] == [] and lost == {no_start: 1}'
}

lab_has_no_gap() {
	[[ $(grep '"topology"' "$OUT/trace.json" | tail -n 1) == *'"gaps":[]'* ]]
}

lab_has_read_or_says_why() {
	[[ -s $OUT/scheduler ]] || grep -qs 'its settings cannot be read' "$OUT/trace.json"
}

# The write waits until the hung read ends. Older kernels hold the lock of the drive's settings meanwhile.
lab_change_settings_while_hung() {
	local scheduler writer looker
	scheduler=/sys/block/$(drive 0)/queue/scheduler
	use_faults
	trace_start -i 0.2
	hang_read 0
	echo mq-deadline >"$scheduler" &
	writer=$!
	wait_for grep -q blk_mq_freeze_queue_wait /proc/$writer/stack
	cat "$scheduler" >"$OUT/scheduler" &
	looker=$!
	wait_for lab_has_read_or_says_why
	[[ -s $OUT/scheduler ]] || echo 'the settings are locked'
	timeout -s KILL 15 build/nvmescope trace --duration 0.5 2>&1
	timeout -s KILL 15 build/nvmescope audit --capture /run/hung || [[ $? == 3 ]]
	release_read 0
	wait $writer $looker
	trace_reports "\"device\":\"$(drive 0)\",[^}]*\"scheduler\":\"mq-deadline\""
	wait_for lab_has_no_gap
	trace_stop
	echo none >"$scheduler"
}

# bats test_tags=long
@test "a hung drive whose settings are locked blocks no running trace, new trace or audit" {
	run -0 guest lab_change_settings_while_hung
	assert_line --regexp "^$DRIVE0: STUCK: 1 in flight"
	assert_trace '(topology.drives[] | select(.device == env.DRIVE0).scheduler) == "mq-deadline"'
	if [[ $output == *'the settings are locked'* ]]; then
		assert_line --partial "not checked: scheduler and queues of $DRIVE0"
		assert_line --regexp "^nvmescope: $DRIVE0: its settings cannot be read"
		assert_trace 'any(.[]; (.topology.gaps // []) != [] and .in_flight[0].device == env.DRIVE0)'
	else
		refute_line --partial 'its settings cannot be read'
	fi
}

# A skipped completion leaves its start time in the slot. Skips cannot be ordered, so write old
# times into the first queue's slots, which follow its five histograms.
lab_leave_stale_slots() {
	local map page
	wait_for no_disk_maps
	trace_start -d /dev/lab/4 -i 0.2
	trace_reports in_flight
	map=$(bpftool map show name nvmescope_pages | sed -n 's/:.*array.*//p')
	for page in {5..12}; do
		# shellcheck disable=SC2046 # one byte per word
		bpftool map update id "$map" key "$page" 0 0 0 value $(printf '1 0 0 0 0 0 0 0 %.0s' {1..128})
	done
	taskset -c "$(<"/sys/block/$(drive 4)/mq/0/cpu_list")" dd if=/dev/lab/4 of=/dev/null bs=4k count=60 iflag=direct status=none
	trace_stop
}

# bats test_tags=long
@test "a missed completion is reported as lost and not as a hang, even on a queue that is busy" {
	guest lab_leave_stale_slots
	assert_trace '[.[].in_flight[]] | length > 0 and all(.count == 1 and .oldest_ns < 5e9)'
	assert_trace 'totals(rows).count == 60 and last.in_flight == [] and (lost | keys) == ["no_completion"]'
}

# lab_write_with_throttled LEVEL VICTIM DRIVE...
lab_write_with_throttled() {
	use_faults
	make_array md0 "$1" "${@:3}"
	trace_start -d md0 --with mirror
	# After any pause, QEMU lets a tenth of the limit through at once.
	drive_limit "$2" 40
	fio_job /dev/md0 --rw=randrw --rwmixread=20 --bssplit=4k/90:192k/10 --blockalign=4k --ioengine=libaio --iodepth=8 \
		--number_ios=$((90 * ($# - 2)))
	drive_release "$2"
	trace_stop
}

# assert_is_last NAME
assert_is_last() {
	assert_trace 'members[$name] | .writes > 50 and .last > 0.9 * .writes and .lag_ns / .last > 2e6' --arg name "$1"
	assert_trace 'total(members[].writes) == 2 * total(members[].last) and lost == {}
		and ([members | to_entries[] | select(.value.reads > 0) | [.key, .value.reads]]
			== ([rows | select(.stage == "device" and .op == "read")] | group_by(.device) | map([.[0].device, totals(.[]).count])))'
	assert_equals_fio md_wait md0
}

@test "RAID-1: the throttled member is last on over 90% of its writes, on either side" {
	guest lab_write_with_throttled 1 0 /dev/lab/{0,1}
	assert_is_last "$DRIVE0"
	guest stop_arrays
	guest lab_write_with_throttled 1 1 /dev/lab/{0,1}
	assert_is_last "$DRIVE1"
}

# bats test_tags=long
@test "RAID-10: the throttled member is last on over 90% of its writes, on either side" {
	guest lab_write_with_throttled 10 0 /dev/lab/{0..3}
	assert_is_last "$DRIVE0"
	guest stop_arrays
	guest lab_write_with_throttled 10 3 /dev/lab/{0..3}
	assert_is_last "$DRIVE3"
}

# The first write to a region waits for the bitmap to reach both members, one of which is frozen.
lab_wait_for_bitmap() {
	use_faults
	mdadm --create /dev/md0 --quiet --run --assume-clean --level=10 --raid-devices=2 --bitmap=internal /dev/lab/{0,1}
	: </dev/md0
	trace_start_text -d md0 --with mirror -i 1h
	hang_read 1
	(sleep 1.5 && drive_release 1) &
	write_blocks /dev/md0 1
	trace_stop
	cat "$OUT/trace.txt"
}

@test "a write that waits for md's superblock and bitmap shows that as md_wait" {
	run -0 guest lab_wait_for_bitmap
	assert_regex "$(grep -A2 '^md_wait' <<<"$output")" 'md0 +write +1 .* ([0-9]{3}ms|[0-9.]+s)$'
	assert_line --regexp "^md0 +$DRIVE1 +0 +- +1 "
}

# lab_end_first_copy_early LEVEL: md's thread preempts the writer as soon as it has a copy to send, and a RAM disk ends that at once.
lab_end_first_copy_early() {
	local thread
	modprobe brd rd_nr=2 rd_size=16384
	mdadm --create /dev/md0 --quiet --run --assume-clean --metadata=1.2 --level="$1" --raid-devices=2 --bitmap=internal /dev/ram{0,1}
	: </dev/md0
	thread=$(pgrep -x "md0_raid$1")
	taskset -cp 0 "$thread" >/dev/null
	chrt --fifo --pid 1 "$thread"
	trace_start -d md0 --stages array --with mirror
	taskset -c 0 dd if=/dev/zero of=/dev/md0 bs=4k count=50 oflag=direct status=none
	trace_stop
}

# bats test_tags=long
@test "a write is counted on both members even if its first copy ends before md has made the second" {
	for level in 1 10; do
		guest lab_end_first_copy_early $level
		assert_trace '[members[].writes] == [50, 50] and total(members[].last) == 50 and lost == {}'
		guest stop_arrays
	done
}

lab_rebuild() {
	mdadm --create /dev/md0 --quiet --run --assume-clean --metadata=1.2 --level="$1" --raid-devices=2 --size=8M \
		/dev/lab/0 missing
	mdadm --quiet --zero-superblock /dev/lab/1 2>/dev/null || true
	echo frozen >/sys/block/md0/md/sync_action
	mdadm --quiet /dev/md0 --add /dev/lab/1
	: </dev/md0
	trace_start -d md0 --with background
	echo idle >/sys/block/md0/md/sync_action
	read_blocks /dev/md0 100
	wait_for grep -qx 0 /sys/block/md0/md/degraded
	wait_for grep -qx idle /sys/block/md0/md/sync_action
	echo check >/sys/block/md0/md/sync_action
	wait_for grep -qx check /sys/block/md0/md/last_sync_action
	wait_for grep -qx idle /sys/block/md0/md/sync_action
	trace_stop
}

@test "a rebuild's and a check's bytes are background, and reads of the array beside it are not" {
	local level
	for level in 1 10; do
		guest lab_rebuild $level
		assert_trace 'def bytes($class): [rows | select(.class == $class and .bytes > 0)] | group_by([.device, .op])
				| map({key: "\(.[0].device) \(.[0].op)", value: totals(.[]).bytes}) | from_entries;
			bytes("background") == {"\(env.DRIVE0) read": 16777216, "\(env.DRIVE1) read": 8388608, "\(env.DRIVE1) write": 8388608}
			and totals(rows | select(.class == "foreground" and .op == "read")) == {count: 100, bytes: 409600}
			and totals(rows("array"; "md0")).count == 100'
		guest stop_arrays
	done
}

lab_use_cpu() {
	trace_start --with cpu
	fio --filename=/dev/lab/0 --direct=1 --rw=randread --ioengine=io_uring --cpus_allowed=0 --output=/dev/null \
		--name=batched --number_ios=1600 --iodepth=16 --iodepth_batch_submit=16 --iodepth_batch_complete_min=16 \
		--name=polled --stonewall --number_ios=200 --hipri
	trace_stop
}

@test "cpu: each path has its commands and its time, within the busy time, and batches have their size" {
	guest lab_use_cpu
	assert_trace 'def sum($path; $field): total(.[].cpu[$path][$field]);
		sum("submit"; "commands") == 1800 and sum("interrupt"; "commands") == 1600 and sum("poll"; "commands") == 200
		and total(.[].cpu.ios) == 1800 and total(.[].cpu.reaped_remotely) == 0
		and total(.[].cpu.submit.batches[4]) > 80 and total(.[].cpu.submit.batches[0]) > 160
		and ([sum("submit", "interrupt", "poll"; "sum_ns")] as $times
			| all($times[]; . > 1e6) and ($times | add) < total(.[].cpu.busy_ns))
		and total(.[].cpu.busy_ns) <= 2.05e9 * total(.[].interval_s)'
}

# lab_read_from_both_cpus RQ_AFFINITY OPTION...
lab_read_from_both_cpus() {
	echo "$1" >"/sys/block/$(drive 5)/queue/rq_affinity"
	build/nvmescope trace --with cpu "${@:2}" -- sh -c \
		'for cpu in 0 1; do taskset -c $cpu dd if=/dev/lab/5 of=/dev/null bs=4k count=100 iflag=direct status=none; done'
}

# bats test_tags=long
@test "cpu: a shared queue is reaped remotely for one CPU, and rq_affinity decides where it completes" {
	guest lab_read_from_both_cpus 0 --json -o "$OUT/trace.json"
	assert_trace '.[0] | .cpu.reaped_remotely == 100 and [.rows[] | .count, .remote_completions] == [200, 100]
		and .cpu.softirq.sum_ns > 0'
	run -0 guest lab_read_from_both_cpus 2
	assert_line "on another CPU than the submitter's: 50.00% reaped, 0.00% completed"
	assert_line --regexp '^total +[0-9.]+[um]s +[0-9.]+% '
}

# lab_in_cgroup NAME COMMAND...
lab_in_cgroup() (
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "/sys/fs/cgroup/$1"
	echo $BASHPID >"/sys/fs/cgroup/$1/cgroup.procs"
	"${@:2}"
)

lab_two_cgroups() {
	local first
	make_array md0 1 /dev/lab/{0,1}
	write_blocks /dev/md0 1
	trace_start --by cgroup,size --stages all
	lab_in_cgroup a read_blocks /dev/md0 300 &
	first=$!
	lab_in_cgroup $'b "\e' dd if=/dev/zero of=/dev/md0 bs=16k count=70 oflag=direct status=none
	wait $first
	trace_stop
}

@test "two cgroups get their own exact counts and sizes in every stage, and an odd name stays text" {
	guest lab_two_cgroups
	assert_trace '[rows | select(.cgroup | test("^/[ab]"))] | group_by([.stage, .cgroup])
		| map([.[0].stage, .[0].cgroup, (map(.size_bytes) | unique[]), totals(.[]).count])
		== [("array", "complete", "device", "queue", "submit") as $stage
			| [$stage, "/a", 4096, 300], [$stage, "/b \"\\x1b", 16384, (if $stage == "array" then 70 else 140 end)]]'
}

lab_slow_and_quick() {
	dd if=/dev/lab/4 of=/dev/null bs=8k skip=10 count=3 iflag=direct status=none
	read_blocks /dev/lab/2 200
}

lab_list_slow() {
	use_faults
	export -f lab_slow_and_quick read_blocks
	lab_in_cgroup a build/nvmescope slow --over 15ms --json -o "$OUT/slow.json" -- taskset -c 1 bash -c lab_slow_and_quick
	drive_break 2 write 0 1
	build/nvmescope slow -d /dev/lab/2 --over 0 -- dd if=/dev/zero of=/dev/lab/2 bs=4k count=1 oflag=direct status=none || true
	drive_mend 2
}

@test "slow lists the slow drive's requests with their place, owner and stages, and a failure's status" {
	run -0 guest lab_list_slow
	assert_query "$OUT/slow.json" 'map(select(.type == "request")) | all(.total_ns > 15e6) and length < 100
		and (map(select(.device == env.SLOW))
			| map([.queue, .op, .sector, .bytes, .status, .cgroup]) == [(160, 176, 192) as $sector | [(env.SLOW_QUEUE | tonumber), "read", $sector, 8192, "ok", "/a"]]
			and all(.device_ns > 19e6 and .queue_ns + .device_ns == .total_ns and .complete_ns > 0 and .complete_ns < .device_ns))'
	assert_line --regexp "^[0-9:.]+ $DRIVE2 +[01] write +0 4.00K .* Write Fault +/$"
}

lab_trace_lean() {
	trace_start --lean --by queue -i 1h
	bpf_objects link >"$OUT/links.json"
	fio_job /dev/lab/0 --rw=randrw --ioengine=io_uring --iodepth=8 --number_ios=500
	read_blocks /dev/lab/4 20
	nvme read /dev/lab/2 --data-size=512 --data=/dev/null >/dev/null 2>&1
	trace_stop
}

@test "--lean is one probe with exact counts and true latency, and says what it gives up" {
	guest lab_trace_lean
	# From Linux 7.0 the program has two spares.
	assert_query "$OUT/links.json" '.[0] | (length | IN(1, 3)) and (map(.tp_name) | unique) == ["block_rq_complete"]'
	assert_equals_fio device "$DRIVE0"
	assert_trace '([rows("device"; env.SLOW).p50_ns] | all(. > 19e6 and . < 1e9)) and totals(rows("device"; env.SLOW)).count == 20
		and totals(rows | select(.op == "other")).count + (lost.no_stamp // 0) == 1 and (lost | del(.no_stamp)) == {}
		and topology.lean and (.[0] | has("in_flight") | not) and all(rows; has("requeues") | not)'
	assert_regex "$(<"$OUT/trace.err")" '--lean: does not measure stuck I/O, passthrough'
}
