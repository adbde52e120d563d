# shellcheck shell=bash
# The drill's faults. Each picks a random victim, states the expected finding, and causes the fault for real.
declare victim strength cpu

fault_slow_drive() {
	roll victim 0 1 2 3
	roll strength 50 75 100
	expect slow-drive "$(drive "$victim")"
	limit "$victim" "$strength"
	load_drives --iodepth=2 --rate_iops=200
	watch_node
}

fault_slow_array_member() {
	roll victim 0 1 2 3
	roll strength 40 60 100
	expect slow-drive "$(drive "$victim")" 'md0 write p99'
	make_array md0 10 /dev/lab/[0-3]
	limit "$victim" "$strength"
	load_on /dev/md0 --rw=randrw --iodepth=4
	watch_node
}

# The remote member has no peer to be compared with.
fault_slow_mirror_leg() {
	local legs
	roll victim 0 1 2
	roll strength 40 60 80
	roll legs '/dev/lab/3 /dev/lab/fabric' '/dev/lab/fabric /dev/lab/3'
	connect_paths "$victim" 1
	expect slow-mirror-leg "$(drive fabric)"
	# shellcheck disable=SC2086 # two words
	make_array md0 1 $legs
	delay_link 0 "$strength"
	load_on /dev/md0 --rw=randwrite --iodepth=2
	watch_node
}

fault_stuck_io() {
	roll victim 0 1 2 3
	expect stuck-io "$(drive "$victim")"
	make_array md0 10 /dev/lab/[0-3]
	load_on /dev/md0 --rw=randrw --iodepth=4 --rate_iops=100
	touch "/run/drill/limited.$victim"
	watch_node drive_freeze "$victim"
}

# The drive serves all but one write. No limit may be set meanwhile: QEMU would wait for that write.
fault_one_stuck_request() {
	roll victim 0 1 2 3
	expect stuck-io "$(drive "$victim")"
	stick "$victim" write
	echo "unstick $victim" >>/run/drill/undo
	load_on "/dev/lab/$victim" --iodepth=32 --rate_iops=500
	watch_node
}

# One drive that is limited to a rate, as a cloud volume is.
fault_capped_iops() {
	roll victim 0 1 2 3
	roll strength 100 200
	expect drive-saturated "$(drive "$victim")" 'The cgroup /batch'
	limit "$victim" "$strength"
	load_in batch "/dev/lab/$victim" --iodepth=32
	watch_node
}

fault_capped_bytes() {
	roll victim 0 1 2 3
	roll strength 4 8
	expect drive-saturated "$(drive "$victim")"
	limit "$victim" 0 $((strength << 20))
	load_on "/dev/lab/$victim" --rw=randwrite --bssplit=4k/70:128k/30 --iodepth=16
	watch_node
}

# Each request waits for two seconds, and none is stuck.
fault_slow_deep_queue() {
	roll victim 0 1 2 3
	expect drive-saturated "$(drive "$victim")"
	limit "$victim" 30
	load_on "/dev/lab/$victim" --iodepth=60
	watch_node
}

# The drives are alike, and one is given far more than it can do.
fault_one_drive_overloaded() {
	roll victim 0 1 2 3
	expect drive-saturated "$(drive "$victim")"
	limit_drives 400
	load_drives --rate_iops=50
	load_on "/dev/lab/$victim" --iodepth=32
	watch_node
}

fault_hot_queue() {
	roll victim 0 1 2 3
	roll cpu 0 1
	roll strength 4 6 8
	expect hot-queue "$(drive "$victim")" "from CPU $cpu:"
	load_on "/dev/lab/$victim" --rw=randwrite --iodepth=16 --numjobs="$strength" --cpus_allowed="$cpu"
	watch_node
}

# One thread takes a checksum of each block before it writes it. The blocks are large, so that the drive
# is idle, and the watch is long, so that even a slow machine writes enough of them.
fault_saturated_submitter() {
	roll victim 0 1 2 3
	roll cpu 0 1
	expect saturated-submitter "$(drive "$victim")" "from CPU $cpu "
	load_on "/dev/lab/$victim" --rw=randwrite --bs=32k --iodepth=2 --cpus_allowed="$cpu" \
		--verify=sha3-512 --do_verify=0 --verify_state_save=0
	WATCH_SECONDS=30 watch_node
}

# With strict guarantees, bfq gives the drive one request at a time.
fault_scheduler_wait() {
	roll victim 0 1 2 3
	roll strength 16 32 64
	expect scheduler-wait "$(drive "$victim")"
	modprobe bfq
	tune "$victim" scheduler bfq
	echo 1 >"/sys/block/$(drive "$victim")/queue/iosched/strict_guarantees"
	limit_drives 400
	load_drives --rate_iops=50
	load_on "/dev/lab/$victim" --iodepth="$strength"
	watch_node
}

fault_tag_wait() {
	roll victim 0 1 2 3
	roll strength 4 8
	expect tag-wait "$(drive "$victim")"
	tune "$victim" nr_requests "$strength"
	limit_drives 400
	load_drives --rate_iops=50
	load_on "/dev/lab/$victim" --iodepth=64 --cpus_allowed=1
	watch_node
}

# suspend_now_and_then SECONDS
suspend_now_and_then() {
	while :; do
		echo 1000000 >/sys/block/md0/md/suspend_hi
		sleep "$1"
		echo 0 >/sys/block/md0/md/suspend_hi
		sleep 0.1
	done
}

fault_md_wait() {
	local level
	roll level 1 10
	roll strength 0.3 0.6
	expect device-suspended md0
	expect_also md-wait md0
	make_array md0 "$level" /dev/lab/[0-3]
	echo 'echo 0 >/sys/block/md0/md/suspend_hi' >>/run/drill/undo
	load_on /dev/md0 --rw=randwrite --iodepth=4 --thinktime=5000
	suspend_now_and_then "$strength" &
	watch_node
}

# keep_syncing ACTION: the drives are small, so one pass may be over too soon.
keep_syncing() {
	while sleep 0.2; do
		[[ $(</sys/block/md0/md/sync_action) != idle ]] || echo "$1" >/sys/block/md0/md/sync_action
	done &
}

fault_resync() {
	local level action
	roll level 1 10
	roll action check repair
	expect resync-running md0 "$action"
	make_array md0 "$level" /dev/lab/[0-3]
	echo 200000 >/sys/block/md0/md/sync_speed_min
	load_on /dev/md0 --rw=randrw --iodepth=4 --thinktime=2000
	watch_node keep_syncing "$action"
}

fault_degraded_array() {
	local level
	roll victim 0 1 2 3
	roll level 1 5 10
	expect array-degraded md0 "$(drive "$victim") (serial LAB$victim) has failed"
	make_array md0 "$level" /dev/lab/[0-3]
	mdadm --quiet /dev/md0 --fail "/dev/lab/$victim"
	load_on /dev/md0 --rw=randrw --iodepth=2 --rate_iops=100
	watch_node
}

# keep_touching_sector_64 N read|write: fio would stop at the first error.
keep_touching_sector_64() {
	local transfer=("if=/dev/lab/$1" of=/dev/null skip=8 iflag=direct)
	[[ $2 == read ]] || transfer=(if=/dev/zero "of=/dev/lab/$1" seek=8 oflag=direct)
	while sleep 0.5; do dd "${transfer[@]}" bs=4k count=1 2>/dev/null || true; done &
}

fault_media_errors() {
	local op
	roll victim 0 1 2 3
	roll op read write
	expect media-errors "$(drive "$victim")"
	drive_break "$victim" "$op" 64 1
	echo "drive_mend $victim" >>/run/drill/undo
	load_drives --rw=randrw --offset=1M --rate_iops=50
	keep_touching_sector_64 "$victim" "$op"
	watch_node
}

fault_slow_path() {
	roll victim 0 1
	roll strength 60 80
	connect_paths 0 2
	expect slow-path "$(drive fabric)" "traddr=${PATH_ADDRESSES[victim]})"
	delay_link "$victim" "$strength"
	load_on /dev/lab/fabric
	watch_node
}

fault_failed_path() {
	roll victim 0 1
	connect_paths 0 2
	expect path-failed "$(drive fabric)" "traddr=${PATH_ADDRESSES[victim]})"
	load_on /dev/lab/fabric --iodepth=2 --rate_iops=100
	watch_node rm "$NVMET/ports/$((victim + 1))/subsystems/$NQN"
}

# The array has one member. With several at one cap, chance decides at which the queue gathers.
fault_noisy_cgroup() {
	local name
	roll victim backup batch web
	roll strength 32 64
	expect noisy-cgroup "/$victim"
	mdadm --create /dev/md0 --quiet --run --force --level=0 --raid-devices=1 /dev/lab/0
	limit 0 200
	for name in backup batch web; do
		if [[ $name == "$victim" ]]; then
			load_in $name /dev/md0 --iodepth="$strength"
		else
			load_in $name /dev/md0 --iodepth=2
		fi
	done
	watch_node
}

# Two hosts, each with its own subsystem on one drive.
fault_noisy_initiator() {
	local disks=() host
	roll victim 1 2
	roll strength 24 48
	expect noisy-initiator "nqn.2026-01.example:host$victim"
	connect_paths 0 1
	disks[1]=/dev/$(drive fabric)
	NQN+=2
	fabric_subsystem /dev/lab/0
	ln -s "$NVMET/subsystems/$NQN" "$NVMET/ports/1/subsystems/"
	fabric_connect 192.0.2.1 --hostnqn nqn.2026-01.example:host2 --hostid 00000000-0000-4000-8000-000000000002
	disks[2]=/dev/$(drive fabric)
	limit 0 200
	for host in 1 2; do
		load_on "${disks[host]}" --iodepth=$((host == victim ? strength : 2))
	done
	watch_node
}

# The drive has one queue, and the load runs on the CPU that does not take its interrupt.
fault_remote_completions() {
	local irq affinity
	roll victim 4 5
	roll affinity 0 2
	expect remote-completions "$(drive "$victim")"
	irq=$(awk -F: "/ $(basename "$(readlink "/sys/block/$(drive "$victim")/device")")q1(,|\$)/ { print \$1 + 0 }" /proc/interrupts)
	cpu=$((1 - $(<"/proc/irq/$irq/effective_affinity_list")))
	tune "$victim" rq_affinity "$affinity"
	load_on "/dev/lab/$victim" --cpus_allowed="$cpu" --rate_iops=200
	watch_node
}

fault_filter_drops_initiator() {
	roll victim 0 1 2 3
	expect filter-drops-initiator 192.0.2.2
	connect_paths "$victim" 1
	load_on /dev/lab/fabric --rate_iops=100
	nvmescope filter attach t0 --allow 192.0.2.66
	watch_node nvmescope filter reload --enforce --cut 192.0.2.2
}
