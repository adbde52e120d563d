# shellcheck shell=bash
# Faults that were written after the rules, without reading them. The drill reports these apart.
declare strength file_system top

# held_out_cgroup PATH: a cgroup that is removed once the loads have ended.
held_out_cgroup() {
	mkdir "/sys/fs/cgroup/$1"
	undo "wait; wait_for rmdir /sys/fs/cgroup/$1"
}

# The limit is on bytes read, and on the parent of the reader's cgroup. Buffered reads miss the page cache.
fault_held_out_parent_read_limit() {
	local device
	make_stack "$ANY_LEVEL" "$ANY_VOLUME" 'xfs ext4'
	roll strength 32 48 64
	expect cgroup-throttled /tenant/reader
	expect_why cgroup-throttle /tenant/reader
	device=$(stat -L -c %Hr:%Lr "$top")
	held_out_cgroup tenant
	echo +io >/sys/fs/cgroup/tenant/cgroup.subtree_control
	held_out_cgroup tenant/reader
	echo "$device rbps=$((strength << 10))" >/sys/fs/cgroup/tenant/io.max
	undo "echo $device rbps=max >/sys/fs/cgroup/tenant/io.max"
	CGROUP=tenant/reader start_victim 'psync+buffered io_uring+buffered libaio' --rw=randread
	watch_node
}

# io.cost is told that a healthy drive can do only a few I/Os a second, and may not correct that.
fault_held_out_io_cost() {
	local device direction iops
	make_stack none "$ANY_VOLUME" 'xfs ext4 none'
	roll strength 6 8 10
	roll direction randread randwrite
	expect cgroup-throttled /priced
	expect_why cgroup-throttle /priced
	echo "$direction" >>/run/drill/setting
	device=$(stat -L -c %Hr:%Lr /dev/lab/0)
	iops="rseqiops=$strength rrandiops=$strength wseqiops=$strength wrandiops=$strength"
	undo "echo $device ctrl=auto >/sys/fs/cgroup/io.cost.model"
	undo "echo $device enable=0 ctrl=auto >/sys/fs/cgroup/io.cost.qos"
	held_out_cgroup priced
	echo "$device ctrl=user model=linear rbps=1000000000 wbps=1000000000 $iops" >/sys/fs/cgroup/io.cost.model
	echo "$device enable=1 ctrl=user min=100 max=100" >/sys/fs/cgroup/io.cost.qos
	CGROUP=priced start_victim "$DIRECT" --rw="$direction"
	watch_node
}

# 48 readers share four tags, so each spends eleven twelfths of its time waiting for one.
fault_held_out_few_tags() {
	make_stack none 'none linear' 'xfs ext4 none'
	roll strength 400 450 500
	expect tag-wait "$(drive 0)"
	expect_why queue "$(drive 0)"
	tune 0 scheduler none
	tune 0 nr_requests 4
	limit 0 "$strength"
	start_victim "$DIRECT" --rw=randread --numjobs=48 --iodepth=1 --cpus_allowed=0
	# On their CPU, all 48 would wait while diagnose loads its programs.
	WATCH_CPU=1 watch_node
}

# The data is on a healthy drive. Only the journal is on the slow one.
fault_held_out_slow_external_journal() {
	roll file_system xfs ext4
	roll strength 6 8 10
	expect slow-drive "$(drive 1)"
	expect_why drive "$(drive 1)"
	if [[ $file_system == xfs ]]; then
		TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -f -K -d size=128m,agcount=2 -l logdev=/dev/lab/1,size=16m /dev/lab/0
		mount -t xfs -o logdev=/dev/lab/1 /dev/lab/0 /mnt
	else
		mke2fs -q -F -b 4096 -O journal_dev /dev/lab/1 8m
		mkfs.ext4 -q -F -b 4096 -N 64 -J device=/dev/lab/1 -E nodiscard,lazy_itable_init=0 /dev/lab/0 128m
		mount -t ext4 -o "journal_path=/dev/$(drive 1)" /dev/lab/0 /mnt
	fi
	echo "$file_system" >/run/drill/setting
	file=/mnt/log start_victim "$WITH_FSYNC" --size=64M --rw=write --fallocate=none --create_on_open=1 --numjobs=1
	limit 1 "$strength"
	watch_node
}

# Two programs inherit one open file, and each read locks its position. The file is a hole, so no drive takes part.
fault_held_out_shared_file_position() {
	local shared
	make_stack none 'none linear' 'xfs ext4'
	roll strength 384 448 500
	expect lock-wait /mnt 'that holder holds'
	expect_why lock holder
	mkdir /run/drill/readers
	undo 'rm -r /run/drill/readers'
	ln -s "$(command -v perl)" /run/drill/readers/holder
	cp "$(command -v dd)" /run/drill/readers/victim
	truncate -s 8T /mnt/sparse
	exec {shared}</mnt/sparse
	dd iflag=direct count=0 status=none <&"$shared" # sets O_DIRECT for both
	# To hold the lock for long enough, one call must read more than the guest can spare, so it refills one buffer.
	# shellcheck disable=SC2016 # perl's variables; call 19 is readv()
	/run/drill/readers/holder -e 'my $room = "\0" x (5 << 20);
		my $vectors = pack("QQ", (unpack("Q", pack("p", $room)) + 4095) & ~4095, 4 << 20) x $ARGV[0];
		open(my $started, ">", "/run/drill/started.holder");
		1 while syscall(19, 0, $vectors, 0 + $ARGV[0]) > 0' "$strength" <&"$shared" &
	loads+=($!)
	wait_for test -e /run/drill/started.holder
	/run/drill/readers/victim of=/dev/null bs=4k <&"$shared" &
	loads+=($!)
	watch_node
}

# The file system's own volume is live, and passes everything to one that is suspended.
fault_held_out_suspended_lower_volume() {
	make_stack "$ANY_LEVEL" 'linear crypt' 'xfs ext4 none'
	expect device-suspended lower
	expect_why volume lower
	dmsetup create lower --noudevsync --table "$(dmsetup table --showkeys vol)"
	dmsetup mknodes
	dmsetup reload vol --table '0 262144 linear /dev/mapper/lower 0'
	dmsetup resume --noudevsync vol
	start_victim "$EVERY_INTERFACE" --thinktime=5000
	watch_stall 'dmsetup suspend --noudevsync lower' 'dmsetup resume --noudevsync lower'
}

# A scan with large direct reads takes all the bandwidth from a small reader in the same cgroup.
fault_held_out_direct_flood() {
	make_stack none 'none linear' 'xfs ext4'
	roll strength 12 16 20
	expect noisy-process flood
	expect_why drive "$(drive 0)"
	dd if=/dev/zero of=/mnt/flood bs=1M count=32 oflag=direct conv=fsync status=none
	limit 0 0 $((strength << 20))
	start_victim "$DIRECT" --rw=randread --thinktime=5000
	PROGRAM=flood load_on /mnt/flood --size=32M --rw=read --bs=1M --iodepth=8
	watch_node
}
