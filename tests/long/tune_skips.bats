#!/usr/bin/env bats
# tune beside a hung drive, and its defaults where they could do harm. tune.bats has more.
load ../lib/guest

setup_file() {
	# A zoned drive, a second namespace in drive 1, and a NIC with three interrupts on a NUMA node with three CPUs.
	local devices=(
		-object 'memory-backend-ram,size=1G,id=m0' -numa 'node,nodeid=0,cpus=0,memdev=m0'
		-object 'memory-backend-ram,size=1G,id=m1' -numa 'node,nodeid=1,cpus=1-3,memdev=m1'
		-device 'pxb-pcie,id=far,bus_nr=128,numa_node=1,bus=pcie.0' -device 'pcie-root-port,id=riser,bus=far,chassis=1'
		-netdev 'hubport,id=nowhere,hubid=0' -device 'virtio-net-pci,netdev=nowhere,romfile=,bus=riser'
		-device 'nvme,id=zns,serial=ZONED,bus=pcie.0' -blockdev 'driver=null-co,node-name=zones,read-zeroes=on'
		-device 'nvme-ns,bus=zns,drive=zones,zoned=on'
		-blockdev 'driver=null-co,node-name=second,read-zeroes=on' -device 'nvme-ns,bus=nvme1,nsid=2,drive=second,shared=off'
	)
	LAB_FAULTS=1 LAB_APPEND=nvme_core.io_timeout=600 LAB_QEMU_ARGS=${devices[*]} guest_start -d 2 -c 4
	lab lab_link_first_namespace
}

# Namespaces are named in the order in which their scans end.
lab_link_first_namespace() {
	local name
	name=$(drive 1)
	wait_for test -b "/dev/${name%1}2"
	[[ $(<"/sys/block/$name/nsid") == 1 ]] || ln -sf "../${name%1}2" /dev/lab/1
}

teardown_file() {
	guest_stop
}

setup() {
	lab lab_detune
}

lab_detune() {
	local queue
	rm -rf "$STATE"
	for queue in /sys/block/nvme*/queue; do
		echo mq-deadline >"$queue/scheduler"
		echo 1 >"$queue/rq_affinity"
		echo 0 >"$queue/iostats"
		echo 512 >"$queue/read_ahead_kb"
	done
}

lab_stuck() {
	# shellcheck source=tests/lib/stuck.bash
	. tests/lib/stuck.bash
	"$@"
}

# Of the lab's two drives and the zoned one.
lab_schedulers() {
	local name
	for name in "$(drive 0)" "$(drive 1)" "$(lab_zoned)"; do lab_stuck scheduler_of "$name"; done | xargs
}

lab_zoned() {
	grep -l host-managed /sys/block/*/queue/zoned | cut -d / -f 4
}

# assert_skipped: $OUT/apply.json names both namespaces of drive 1 as hung, and only drive 0 was changed.
assert_skipped() {
	assert_query "$OUT/apply.json" '.[0] | all(.steps[]; .subject != $name) and
		any(.findings[]; .id == "drive-unresponsive" and .subject == $name and (.evidence | contains("has had a request in flight for")))' \
		--arg name "$(lab drive 1)"
	assert_query "$OUT/apply.json" '[.[0].findings[] | select(.id == "drive-unresponsive")] | length == 2'
	assert_equal "$(lab lab_schedulers)" 'none mq-deadline mq-deadline'
}

lab_apply_on_frozen_drive() {
	drive_freeze 1
	read_blocks /dev/lab/1 1
	read_blocks /dev/lab/1 1 &
	wait_for has_busy_tag 1 READ
	nvmescope tune apply --json -o "$OUT/apply.json"
	drive_release 1
	wait
}

@test "apply skips a hung drive that keeps no statistics, and leaves a zoned drive's scheduler and all read-ahead" {
	lab lab_stuck lab_apply_on_frozen_drive
	assert_skipped
	assert_query "$OUT/apply.json" '[.[0].findings[] | select(.id == "zoned-drive").subject] == [$name]' --arg name "$(lab lab_zoned)"
	assert_equal "$(lab sh -c 'sort -u /sys/block/nvme*/queue/read_ahead_kb')" 512
}

lab_apply_under_load() {
	local load
	while :; do read_blocks /dev/lab/1 20; done &
	load=$!
	nvmescope tune apply --json -o "$OUT/apply.json"
	kill "$load"
}

@test "apply skips a busy drive with one stuck flush" {
	lab lab_stuck while_stuck 1 flush lab_apply_under_load
	assert_skipped
}

lab_nic_cpus() {
	local irq
	for irq in /sys/class/net/eth0/device/../msi_irqs/*; do
		cat "/proc/irq/${irq##*/}/smp_affinity_list"
	done | xargs
}

lab_nic_up() {
	modprobe virtio_net
	ip link set eth0 up
	wait_for grep -qx up /sys/class/net/eth0/operstate
}

# As the first release leaves a node: the old defaults are saved, and one is in force on the zoned drive.
lab_as_released() {
	local zoned
	zoned=$(lab_zoned)
	nvmescope tune apply --read-ahead 128K --rq-affinity keep >/dev/null
	sed -i 's/^version = 2/version = 1/; s/= auto/= round-robin/' "$STATE/tune.conf"
	echo none >"/sys/block/$zoned/queue/scheduler"
	jq --arg name "$zoned" --arg seq "$(<"/sys/block/$zoned/diskseq")" '.steps += [{kind: "set", effect: "queue-freezing",
		id: "scheduler", subject: $name, outcome: "done", path: "/sys/block/\($name)/queue/scheduler", old: "mq-deadline",
		value: "none", witness_path: "/sys/block/\($name)/diskseq", witness: $seq}]' "$STATE/tuning.json" >/tmp/journal
	cat /tmp/journal >"$STATE/tuning.json"
}

@test "interrupts that fit are pinned, and apply takes back what the first release's defaults did" {
	lab lab_nic_up
	before=$(lab lab_nic_cpus)
	lab lab_as_released
	assert_equal "$(lab lab_nic_cpus)" '1 2 3'
	assert_equal "$(lab sh -c 'sort -u /sys/block/nvme*/queue/read_ahead_kb')" 128

	lab sh -c 'echo 0 >/sys/devices/system/cpu/cpu3/online'
	lab nvmescope tune apply --json -o "$OUT/apply.json"
	lab sh -c 'echo 1 >/sys/devices/system/cpu/cpu3/online'
	assert_query "$OUT/apply.json" '[.[0].findings[] | select(.id | IN("default-changed", "irqs-exceed-cpus")).subject] | sort ==
		["eth0", "multipath_policy", "read_ahead"]'
	assert_equal "$(lab lab_nic_cpus)" "$before"
	assert_equal "$(lab lab_schedulers)" 'none none mq-deadline'
	assert_equal "$(lab sh -c 'sort -u /sys/block/nvme*/queue/read_ahead_kb')" 512
	run -0 lab grep -E '^(version|read_ahead|multipath_policy|rq_affinity) ' /var/lib/nvmescope/tune.conf
	assert_output $'version = 2\nrq_affinity = keep\nread_ahead = keep\nmultipath_policy = auto'
}
