# shellcheck shell=bash
# The drill's healthy workloads. Many are uneven on purpose: busier is not worse.

healthy_idle() {
	make_array md0 10 /dev/lab/[0-3]
	watch_node
}

healthy_one_thread() {
	load_on /dev/lab/0 --ioengine=psync
	watch_node
}

healthy_deep_reads() {
	at_full_speed
	load_drives --ioengine=io_uring --iodepth=32
	watch_node
}

healthy_large_writes() {
	at_full_speed
	load_drives --rw=write --bs=1M --iodepth=2
	watch_node
}

healthy_one_drive_deeper() {
	at_full_speed
	load_drives --rate_iops=50
	load_on /dev/lab/1 --iodepth=64
	watch_node
}

# The drives are alike, and one is asked for all that it can do, but not for much at once.
healthy_one_drive_saturated() {
	limit_drives 400
	load_drives --rate_iops=50
	load_on /dev/lab/2 --iodepth=2
	watch_node
}

healthy_one_drive_larger() {
	at_full_speed
	load_drives --rate_iops=100
	load_on /dev/lab/3 --bs=512k --iodepth=4
	watch_node
}

healthy_one_drive_written() {
	at_full_speed
	load_drives --rate_iops=100
	load_on /dev/lab/0 --rw=randwrite --bs=64k --iodepth=8
	watch_node
}

healthy_bursts() {
	load --rate_iops=100 --name=a --filename=/dev/lab/0 --name=b --filename=/dev/lab/1
	load_on /dev/lab/2 --iodepth=64 --iodepth_batch_submit=64 --thinktime=600ms --thinktime_blocks=64
	watch_node
}

healthy_polling() {
	load_on /dev/lab/0 --ioengine=io_uring --hipri --iodepth=4
	watch_node
}

healthy_mq_deadline() {
	at_full_speed
	tune 0 scheduler mq-deadline
	tune 1 scheduler mq-deadline
	load_drives --rw=randrw --iodepth=8
	watch_node
}

healthy_discards() {
	load_drives --rw=randrw --rate_iops=50
	load_on /dev/lab/1 --rw=randtrim --bs=1M --ioengine=psync --rate_iops=50
	watch_node
}

healthy_raid0() {
	at_full_speed
	make_array md0 0 /dev/lab/[0-3]
	load_on /dev/md0 --rw=randrw --bssplit=4k/70:256k/30 --iodepth=8
	watch_node
}

healthy_raid1_writes() {
	at_full_speed
	make_array md0 1 /dev/lab/[01]
	load_on /dev/md0 --rw=randwrite --iodepth=16
	watch_node
}

healthy_raid5() {
	at_full_speed
	make_array md0 5 /dev/lab/[0-3]
	load_on /dev/md0 --rw=randrw --iodepth=8
	watch_node
}

healthy_raid10_bitmap() {
	at_full_speed
	mdadm --create /dev/md0 --quiet --run --assume-clean --level=10 --raid-devices=4 --bitmap=internal /dev/lab/[0-3]
	load_on /dev/md0 --rw=randrw --rwmixread=70 --ioengine=io_uring --iodepth=16 --numjobs=2
	watch_node
}

mount_xfs() {
	make_array md0 10 /dev/lab/[0-3]
	make_xfs /dev/md0
	mount /dev/md0 /mnt
}

healthy_xfs_fsync() {
	mount_xfs
	load_on /mnt/log --size=16M --rw=write --bs=8k --ioengine=psync --direct=0 --fdatasync=1
	watch_node
}

healthy_xfs_writeback() {
	at_full_speed
	mount_xfs
	load_on /mnt/data --size=64M --rw=write --bs=1M --ioengine=psync --direct=0 --fsync=32
	watch_node
}

healthy_two_cgroups() {
	at_full_speed
	make_array md0 10 /dev/lab/[0-3]
	load_in web /dev/md0 --iodepth=8
	load_in batch /dev/md0 --rw=randwrite --iodepth=8
	watch_node
}

healthy_two_paths() {
	at_full_speed
	connect_paths 0 2
	load_on /dev/lab/fabric --rw=randrw --iodepth=8
	watch_node
}

healthy_filtered_stranger() {
	connect_paths 0 1
	nvmescope filter attach t0 --allow 192.0.2.2 --accounting --enforce
	ip -n host addr replace 192.0.2.66/24 dev h0
	load_on /dev/lab/fabric --rw=randrw --iodepth=2 --rate_iops=100
	watch_node knock
}

knock() {
	ip netns exec host nvme discover -t tcp -a 192.0.2.1 -s 4420 --host-traddr 192.0.2.66 \
		--hostnqn nqn.2026-01.example:stranger --hostid 00000000-0000-4000-8000-000000000066 &
}
