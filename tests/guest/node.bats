#!/usr/bin/env bats
# kernels: 6.1
# One node, from blank drives to a rebuild under load. Each test goes on from the one before.
load ../lib/guest

setup_file() {
	# A second NUMA node with a NIC that is wired to nothing, and a rotating disk.
	local devices=(
		-object 'memory-backend-ram,size=1G,id=m0' -numa 'node,nodeid=0,cpus=0,memdev=m0'
		-object 'memory-backend-ram,size=1G,id=m1' -numa 'node,nodeid=1,cpus=1,memdev=m1'
		-device 'pxb-pcie,id=far,bus_nr=128,numa_node=1,bus=pcie.0' -device 'pcie-root-port,id=riser,bus=far,chassis=1'
		-netdev 'hubport,id=nowhere,hubid=0' -device 'virtio-net-pci,netdev=nowhere,romfile=,bus=riser'
		-device 'virtio-scsi-pci,id=scsi,bus=pcie.0' -blockdev 'driver=null-co,node-name=rust,read-zeroes=on'
		-device 'scsi-hd,drive=rust,rotation_rate=7200'
	)
	LAB_FAULTS=1 LAB_QEMU_ARGS=${devices[*]} guest_start -d 5
	lab lab_prepare
}

teardown_file() {
	guest_stop
}

lab_prepare() {
	modprobe -a virtio_net virtio_scsi sd_mod
	ip link set eth0 up
	rm -rf "$STATE" /etc/mdadm
	fabric_link 1500
	wait_for test -e /sys/block/sda/queue/scheduler
}

@test "blank drives become a RAID-10 with a spare" {
	run -0 lab unwritten nvmescope array plan /dev/lab/{0..4} --no-fs
	assert_line --index 0 'data0: raid10 of 4 drives, near=2, chunks of 512K, a bitmap, 512M usable'
	lab nvmescope array create /dev/lab/{4..0} --no-fs --token "${output##* }" --json -o "$OUT/create.json"
	lab wait_for is_whole data0
	lab nvmescope array status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0].arrays | length == 1 and (.[0] | .level == "raid10" and .spares == 1 and .slots == 4)'
	assert_equal "$(query "$OUT/status.json" '.[0].arrays[0] | [.uuid, .members[].serial]')" \
		"$(query "$OUT/create.json" '.[0].arrays[0] | [.uuid, (.members + .spares)[].serial]')"
}

lab_settings() {
	grep -s . /sys/block/*/queue/{scheduler,rq_affinity,read_ahead_kb,nr_requests,iosched/*} /sys/block/*/md/sync_speed_m* \
		/proc/irq/*/smp_affinity_list /sys/kernel/mm/hugepages/*/nr_hugepages /etc/modprobe.d/* \
		/sys/module/nvme/parameters/poll_queues "$STATE"/{tune.conf,tuning.json} || true
}

lab_detune() {
	local disk
	for disk in /sys/block/nvme*n1; do
		echo mq-deadline >"$disk/queue/scheduler"
		echo 99 >"$disk/queue/nr_requests"
		echo 7 >"$disk/queue/iosched/fifo_batch"
		echo 512 >"$disk/queue/read_ahead_kb"
	done
	echo none >/sys/block/sda/queue/scheduler
	dmesg --clear
}

tune=(--huge-pages 8x2M --poll-queues 2 --read-ahead 128K --array-read-ahead 4M --sync-speed-max 500MB/s)

@test "tune sets each value, a second apply changes nothing, and revert restores them all" {
	lab lab_detune
	before=$(lab lab_settings)
	lab nvmescope tune plan "${tune[@]}" --json -o "$OUT/plan.json"
	assert_equal "$(lab lab_settings)" "$before"
	assert_equal "$(query "$OUT/plan.json" '[.[0].steps[] | select(.outcome == "planned" and .kind != "folder") | "\(.id) \(.effect)"] | unique[]')" \
		"$(printf '%s\n' 'array_read_ahead live' 'huge_pages live' 'poll_queues next-boot' 'profile live' 'read_ahead live' \
			'rotating_scheduler queue-freezing' 'rq_affinity queue-freezing' 'scheduler queue-freezing' 'sync_speed_max live' 'sync_speed_min live')"

	run -0 lab nvmescope tune apply "${tune[@]}"
	assert_output --partial 'The kernel manages the interrupts of the 10 NVMe queues'
	assert_output --partial 'eth0 has 3 interrupts, but its NUMA node has CPUs for only 1'
	after=$(lab lab_settings)
	for line in 'nvme4n1/queue/scheduler:\[none\]' 'sda/queue/scheduler:.*\[mq-deadline\]' nvme0n1/queue/rq_affinity:2 \
		nvme2n1/queue/read_ahead_kb:128 md127/queue/read_ahead_kb:4096 'sync_speed_min:50000 ' 'sync_speed_max:488281 ' \
		2048kB/nr_hugepages:8 'nvmescope.conf:options nvme poll_queues=2' parameters/poll_queues:0; do
		assert_regex "$after" "$line"
	done
	refute_regex "$(lab dmesg)" 'nvme.*(reset|queues)'

	run -0 lab nvmescope tune apply
	assert_line --index 0 --regexp '^Nothing to change: .* already in place.$'
	assert_equal "$(lab lab_settings)" "$after"
	run -0 lab nvmescope tune verify
	assert_output --partial poll-queues-pending

	run -0 lab nvmescope tune revert
	assert_equal "$(lab lab_settings)" "$before"
	run -3 lab nvmescope tune verify
	assert_output --partial tuning-drift
}

# The kernel kills it once its journal has outgrown the limit.
lab_crash_in_apply() {
	(
		ulimit -f 3
		nvmescope tune apply --huge-pages 8x2M >/dev/null
	) 2>/dev/null
}

@test "revert works after a crash half-way" {
	before=$(lab lab_settings)
	run -153 lab lab_crash_in_apply
	run -0 lab grep -c '\[none\]' /sys/block/nvme{0,4}n1/queue/scheduler
	assert_output --regexp '0n1/queue/scheduler:1.*4n1/queue/scheduler:0'
	run -0 lab grep -c '"begun"' /var/lib/nvmescope/tuning.json
	lab nvmescope tune revert
	assert_equal "$(lab lab_settings)" "$before"
}

lab_plan_beside_daemons() {
	local name
	for name in irqbalance tuned; do
		cp /bin/sleep /run/$name
		/run/$name 100 &
		wait_for grep -qx $name /proc/$!/comm
	done
	nvmescope tune plan --json -o "$OUT/plan.json"
}

@test "tune leaves to irqbalance and tuned what they would set back" {
	lab lab_plan_beside_daemons
	assert_query "$OUT/plan.json" '.[0] | ([.steps[].id] | unique) == ["profile", "rq_affinity", "sync_speed_min"] and
		([.findings[].id] | contains(["irqbalance", "tuned"]))'
}

lab_with_hung_drive() {
	local status=0
	use_faults
	hang_read 1
	"$@" || status=$?
	release_read 1
	return "$status"
}

@test "tune does not freeze a hung drive, and revert leaves what somebody else has changed" {
	lab lab_with_hung_drive nvmescope tune apply --read-ahead 128K --json -o "$OUT/apply.json"
	hung=$(lab drive 1)
	assert_query "$OUT/apply.json" ".[0] | (.findings[0] | .id == \"drive-unresponsive\" and .subject == \"$hung\") and
		([.steps[] | select(.id == \"scheduler\" and .outcome == \"done\")] | length == 4)"
	lab nvmescope tune apply
	lab sh -c 'echo 64 >/sys/block/nvme3n1/queue/read_ahead_kb'
	run -1 lab lab_with_hung_drive nvmescope tune revert
	assert_output --regexp "$hung has had a request in flight for [0-9.]+s, so its queue settings were not changed; the journal keeps"
	assert_line --regexp '^left +live +nvme3n1 +read_ahead:'
	run -0 lab nvmescope tune revert
	assert_line 'Steps: 2 undone.'
	run -0 lab cat /sys/block/nvme{3,4}n1/queue/read_ahead_kb
	assert_output $'64\n512'
	lab nvmescope tune apply
}

lab_verify() {
	fio_job /dev/lab/fabric --rw=write --bs=256k --size=8M --offset_increment=120M --numjobs=2 --verify=crc32c \
		--verify_state_save=0 --ioengine=libaio --iodepth=2 "$@"
}

lab_path_writes() {
	awk '{ print ($5 > 0) }' /sys/block/nvme*c*n1/stat
}

@test "the array is exported behind the filter, and takes verified writes over two paths" {
	run -0 lab export_to_host /dev/md/data0 --listen 192.0.2.1 --listen '[2001:db8::1]:4420'
	assert_output --partial 'unfiltered tcp/192.0.2.1:4420'
	lab nvmescope filter attach t0 --policy /var/lib/nvmescope/fabric-policy.ini --enforce
	run -1 lab ip netns exec host build/nvmescope fabric connect nqn.2026-01.example:lab 192.0.2.1 --host-nqn nqn.2026-01.example:stranger
	assert_output --partial 'nvme ended with status'

	lab connect_host 192.0.2.1 2001:db8::1 --json -o "$OUT/connect.json"
	assert_query "$OUT/connect.json" '.[0].paths | length == 2 and all(.state == "live" and .policy == "round-robin" and .queue_size == 1024)'
	lab lab_verify
	assert_equal "$(lab lab_path_writes)" $'1\n1'
	# The second NIC has no filter.
	run -3 lab nvmescope fabric status --check --json -o "$OUT/fabric.json"
	assert_query "$OUT/fabric.json" '.[0] | ([.findings[] | [.id, .subject]] | unique) == [["filter-bypassed", "eth0"]] and
		(.ports | length == 2 and all(.listening and .connections == 3))'
	lab nvmescope filter status --json -o "$OUT/filter.json"
	assert_query "$OUT/filter.json" '.[0] | .dropped == 0 and .passed > 1000'
}

@test "tune puts the multipath policy back" {
	lab sh -c 'grep -l round-robin /sys/class/nvme-subsystem/*/iopolicy | xargs -I % sh -c "echo numa >%"'
	run -3 lab nvmescope tune verify
	assert_line --regexp 'multipath_policy: numa -> round-robin'
	lab nvmescope tune apply
	lab nvmescope tune verify
}

lab_limits() {
	cat "/sys/block/$(md_of data0)"/md/sync_speed_{min,max}
}

# lab_governor OPTION...: returns once it has the limits.
lab_governor() {
	"$NVMESCOPE" array rebuild /dev/md/data0 --wait "$@" 2>"$OUT/governor.err" &
	governor=$!
	wait_for md_reads data0 sync_speed_max "${floor:-20000} (local)"
}

lab_kill_governor() {
	lab_governor --p99 1ms
	nvmescope tune revert 2>&1 || true
	nvmescope array rebuild --wait --p99 1ms 2>&1 || true
	kill -STOP "$governor"
	kill -KILL "$(pgrep -x nvs-watchdog -P "$governor")" "$governor"
	wait "$governor" 2>/dev/null || true
	lab_limits
}

@test "a governor excludes others, and the next run restores what one that was killed with its watchdog has left" {
	run -0 lab lab_kill_governor
	assert_line --index 0 --partial "'array rebuild' is controlling the sync speed of md127"
	assert_line --index 1 --partial '[locked]'
	assert_line --index 2 '20000 (local)'
	run -1 lab nvmescope array rebuild --p99 1ms
	assert_line --index 0 --partial 'restored the sync limits'
	assert_line --index 1 --partial 'that is syncing'
	assert_equal "$(lab lab_limits)" $'50000 (local)\n200000 (system)'
}

# No I/O can meet the target, so the governor has to keep to its floor.
lab_fail_under_load() {
	local floor=40000 load
	fio --name=load --filename=/dev/lab/fabric --direct=1 --rw=randread --time_based --runtime=250 --rate_iops=100 \
		--output=/dev/null &
	load=$!
	lab_governor --p99 2us --floor $floor --json -o "$OUT/rebuild.json"
	echo 1 >"/sys/block/$(drive "${1#LAB}")/device/device/remove"
	lab_verify --verify_only
	wait "$governor"
	kill "$load"
	wait "$load" || true
}

@test "a drive is pulled, the spare takes over under the governor, and the data is whole" {
	pulled=$(lab serial_in data0 0) partner=$(lab serial_in data0 1)
	lab lab_fail_under_load "$pulled"
	assert_query "$OUT/rebuild.json" '.[0] | .ended and .missing_slots == 0 and .synced_bytes > 250 * 1048576 and
		.foreground.count > 0 and .foreground.slow == .foreground.count and .at_floor_s > 0'
	assert_equal "$(lab lab_limits)" $'50000 (local)\n200000 (system)'
	assert_equal "$(lab serial_in data0 0)" "$(query "$OUT/create.json" '.[0].arrays[0].spares[0].serial')"
	run -3 lab nvmescope array status
	assert_line --regexp "vanished +$pulled .* pull"

	# Now only the rebuilt drive has this half.
	lab mdadm /dev/md/data0 --quiet --fail "$(lab node_of "$partner")"
	lab lab_verify --verify_only
}
