# shellcheck shell=bash
# Faults that make an application wait, one or more for each of `why`'s causes. Each says what `why` and `diagnose` must
# name first. The seed chooses the stack of devices, the file system, the interface and the strength.
declare victim strength file_system file top interface

ANY_LEVEL='none 0 1 5 10'
ANY_VOLUME='none linear crypt'

fault_waits_for_slow_member() {
	make_stack '0 1 5 10' "$ANY_VOLUME" 'xfs ext4 none'
	roll victim 0 1 2 3
	roll strength 12 16 20
	expect slow-drive "$(drive "$victim")"
	expect_why drive "$(drive "$victim")"
	limit "$victim" "$strength"
	start_victim "$EVERY_INTERFACE"
	watch_node
}

fault_waits_for_stuck_drive() {
	make_stack 'none 1 5 10' "$ANY_VOLUME" 'xfs ext4 none'
	expect stuck-io "$(drive 0)"
	expect_why drive "$(drive 0)"
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	touch /run/drill/limited.0
	if [[ $interface == psync* ]]; then
		drive_freeze 0
		watch_node
	else
		watch_node drive_freeze 0
	fi
}

# With strict guarantees, bfq gives the drive one request at a time.
fault_waits_in_scheduler() {
	make_stack none "$ANY_VOLUME" 'xfs ext4 none'
	roll strength 100 150 200
	expect scheduler-wait "$(drive 0)"
	expect_why queue "$(drive 0)"
	modprobe bfq
	tune 0 scheduler bfq
	echo 1 >"/sys/block/$(drive 0)/queue/iosched/strict_guarantees"
	echo 0 >"/sys/block/$(drive 0)/queue/iosched/slice_idle"
	limit 0 "$strength"
	start_victim 'libaio io_uring' --iodepth=32
	watch_node
}

fault_waits_for_suspended_array() {
	make_stack '1 5 10' "$ANY_VOLUME" 'xfs ext4 none'
	expect device-suspended md0
	expect_why array md0
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	watch_stall 'echo 10000000 >/sys/block/md0/md/suspend_hi' 'echo 0 >/sys/block/md0/md/suspend_hi'
}

fault_waits_for_suspended_volume() {
	local option
	make_stack "$ANY_LEVEL" 'linear crypt' 'xfs ext4 none'
	roll option --nolockfs ''
	expect device-suspended vol
	expect_why volume vol
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	watch_stall "dmsetup suspend --noudevsync $option vol" 'dmsetup resume --noudevsync vol'
}

fault_waits_for_io_max() {
	make_stack "$ANY_LEVEL" "$ANY_VOLUME" 'xfs ext4 none'
	roll strength 5 10 20
	expect cgroup-throttled /limited
	expect_why cgroup-throttle /limited
	mkdir -p /sys/fs/cgroup/limited
	echo "$(stat -L -c %Hr:%Lr "$top") wiops=$strength" >/sys/fs/cgroup/limited/io.max
	undo "echo $(stat -L -c %Hr:%Lr "$top") wiops=max >/sys/fs/cgroup/limited/io.max"
	CGROUP=limited start_victim "$DIRECT libaio+dsync"
	watch_node
}

slow_down_writeback() {
	local n
	roll strength 3 4 6
	undo "echo $(</proc/sys/vm/dirty_ratio) >/proc/sys/vm/dirty_ratio"
	echo $(($1 << 20)) >/proc/sys/vm/dirty_bytes
	for n in 0 1 2 3; do limit $n 0 $((strength << 20)); done
}

fault_waits_behind_writeback() {
	make_stack 'none 1 10' 'none linear' 'xfs ext4'
	expect noisy-cgroup /backup
	expect_why writeback /backup
	slow_down_writeback 24
	mkdir -p /sys/fs/cgroup/{backup,db}
	CGROUP=db start_victim "$DIRECT psync+fsync" --thinktime=20000
	CGROUP=backup start_flood flood
	watch_node
}

fault_waits_for_dirty_pages() {
	make_stack 'none 1' 'none linear' 'xfs ext4'
	expect writeback-wait /mnt 'most of which flood dirtied'
	expect_why writeback flood
	slow_down_writeback 8
	start_flood flood --numjobs=6 --size=8M --bs=64k
	file=/mnt/log
	start_victim psync+buffered --numjobs=1 --size=32M --rw=write --bs=64k --fallocate=none --create_on_open=1
	watch_node
}

# A real-time task keeps jbd2, or the worker that writes XFS's log, from its CPU.
fault_waits_for_journal() {
	local thread
	make_stack none 'none linear' 'xfs ext4'
	roll strength 0.3 0.5 0.8
	expect journal-wait /mnt
	expect_why journal /mnt
	for thread in $(pgrep ^jbd2/); do taskset -cp 1 "$thread"; done
	[[ $file_system == ext4 ]] || set_knob /sys/devices/virtual/workqueue/cpumask 2
	# It overwrites, since a write that extends the file would also wait for the worker that ends it.
	# Only a cpuset also keeps io_uring's workers from the busy CPU.
	mkdir -p /sys/fs/cgroup/pinned
	echo 0 >/sys/fs/cgroup/pinned/cpuset.cpus
	CGROUP=pinned start_victim "$WITH_FSYNC" --numjobs=1
	watch_node hog_cpu 1 "$strength"
}

fault_waits_for_inode_lock() {
	make_stack "$ANY_LEVEL" 'none linear' 'xfs ext4'
	roll strength 32 48 64
	expect lock-wait /mnt 'that holder holds'
	expect_why lock holder
	PROGRAM=holder load_on "$file" --size="${strength}M" --bs="${strength}M" --rw=write --ioengine=psync --direct=0 \
		--invalidate=0 --overwrite=0 --fallocate=native --create_on_open=1 --zero_buffers --scramble_buffers=0
	start_victim 'psync+buffered io_uring+buffered' --thinktime=5000
	watch_node
}

fault_waits_for_frozen_file_system() {
	make_stack "$ANY_LEVEL" "$ANY_VOLUME" 'xfs ext4'
	expect filesystem-frozen /mnt
	expect_why frozen /mnt
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	watch_stall 'fsfreeze --freeze /mnt' 'fsfreeze --unfreeze /mnt'
}

fault_waits_for_cpu() {
	make_stack none 'none linear' 'xfs ext4 none'
	roll strength 0.6 0.7 0.8
	expect unexplained-wait victim 'for a CPU'
	expect_why cpu ''
	# With all of its threads on the busy CPU, hot-queue would be right too.
	start_victim psync --cpus_allowed=0,1 --cpus_allowed_policy=split
	watch_node hog_cpu 1 "$strength"
}

fault_waits_for_slow_path() {
	roll strength 80 100
	connect_paths 0 2
	expect slow-path "$(drive fabric)"
	expect_why network "${PATH_ADDRESSES[0]}"
	delay_link 0 "$strength"
	file=/dev/lab/fabric
	start_victim "$DIRECT" --rw=randread
	watch_node
}

fault_waits_for_two_causes() {
	make_stack 'none 1' "$ANY_VOLUME" 'xfs ext4'
	expect filesystem-frozen /mnt
	expect_also cgroup-throttled /limited
	expect_why frozen /mnt
	expect_why cgroup-throttle /limited fio
	mkdir -p /sys/fs/cgroup/limited
	echo "$(stat -L -c %Hr:%Lr /dev/lab/4) riops=10" >/sys/fs/cgroup/limited/io.max
	undo "echo $(stat -L -c %Hr:%Lr /dev/lab/4) riops=max >/sys/fs/cgroup/limited/io.max"
	load_in limited /dev/lab/4 --iodepth=4
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	undo 'fsfreeze --unfreeze /mnt'
	watch_node fsfreeze --freeze /mnt
}

healthy_busy_fsync() {
	at_full_speed
	make_stack "$ANY_LEVEL" 'none linear' 'xfs ext4'
	start_victim "$WITH_FSYNC"
	watch_node
}

healthy_buffered_copies() {
	at_full_speed
	make_stack "$ANY_LEVEL" 'none linear' 'xfs ext4'
	dd if=/dev/zero of=/mnt/original bs=1M count=32 conv=fsync status=none
	while :; do
		cp --reflink=never /mnt/original /mnt/copy
		sync /mnt/copy
		dd if=/mnt/original iflag=nocache count=0 status=none
	done &
	watch_node
}

# All of these wait for long in read() or in io_uring, and none for storage.
healthy_pipes_sockets_and_idle_io_uring() {
	make_stack none none 'xfs ext4'
	mkfifo /mnt/pipe
	cat <>/mnt/pipe >/dev/null &
	while sleep 1; do echo; done >/mnt/pipe &
	busybox nc -l -p 7000 <>/run/drill/never >/dev/null &
	wait_for eval '{ exec 7<>/dev/tcp/127.0.0.1/7000; } 2>/dev/null'
	cat <&7 &
	load_on "$file" --size=4M --ioengine=io_uring --rate_iops=1
	load_on "$file" --size=4M --ioengine=io_uring --sqthread_poll=1 --thinktime=2s --iodepth=4
	load_on /dev/lab/1 --rate_iops=50
	watch_node
}
