#!/usr/bin/env bats
# `audit` on hardware that the lab cannot emulate. tests/guest/arrays.bats audits real drives and arrays.
load ../lib/common
load ../lib/tree
load ../lib/audit_node

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	mkdir -p node/proc/self node/smart
}

# finds EXIT_STATUS [SEVERITY ID SUBJECT]...: exactly these, in order.
finds() {
	run "-$1" "$nvmescope" audit --root node --json -o audit.json
	assert_equal "$(query audit.json '.[0].findings[] | "\(.severity) \(.id) \(.subject)"')" "$(printf '%s\n' "${@:2}")"
	assert_query audit.json 'all(.[0].findings[]; .evidence != "" and .remedy != "" and .command != "")'
}

refuses() {
	run --separate-stderr "$nvmescope" audit "${@:3}"
	assert_refused "$1" "$2"
}

@test "a well-built node has no finding and nothing unchecked" {
	make_node
	finds 0
	assert_query audit.json '.[0] | .gaps == [] and .cpus == 3 and [.xfs[].target] == ["/my data"] and .nics[0].irqs == 1
		and (.drives[4] | .wear.written_tb == 20 and .link == {gt_per_s: 16, lanes: 4} and .queues[0].irq == 44)'
	run -0 "$nvmescope" audit --root node --queues
	assert_line --regexp '^nvme4n1 +S4 +M +1 +16 GT/s x4 +0 +3% +20.0 TB'
	assert_line --regexp '^nvme4n1 +0 +default +0 +44 +0 +5'
}

@test "wear, firmware and links: a link that has trained down is told from a slow slot" {
	make_node
	smart 0 4 85 811 2
	put devices/nvme1 firmware_rev=2
	put devices/port2/pci current_link_width=2
	put devices/port3/pci 'current_link_speed=8.0 GT/s PCIe'
	put devices/port3 'max_link_speed=8 GT/s'
	put devices/port4/pci 'current_link_speed=Unknown'
	rm node/smart/nvme4
	finds 3 'critical drive-warning nvme0n1' 'critical drive-failing nvme0n1' 'warning drive-worn nvme0n1' 'warning media-errors nvme0n1' \
		'warning pcie-link nvme2n1' 'info pcie-link nvme3n1' 'info mixed-firmware M' 'info uneven-wear md0'
	assert_query audit.json '.[0].gaps | map(split(":")[0]) == ["wear of nvme4n1", "PCIe link of nvme4n1"]'
}

@test "queues, interrupts, NUMA, the NIC, huge pages and irqbalance are notes" {
	make_node
	put block/nvme0n1/mq/0 'cpu_list=0, 1'
	rm -r node/sys/block/nvme2n1/mq/1
	echo 2 | tee node/proc/irq/{41,90}/effective_affinity_list
	put devices/port3/pci numa_node=1
	put class/net/eth0 mtu=1500
	put kernel/mm/hugepages/hugepages-1048576kB {nr,free}_hugepages=4
	mkdir node/proc/77 && echo irqbalance >node/proc/77/comm
	finds 0 'info shared-queues nvme0n1' 'info irq-off-queue nvme1n1' 'info no-poll-queues nvme2n1' 'info array-spans-numa md0' \
		'info nic-mtu eth0' 'info nic-remote-irqs eth0' 'info idle-huge-pages memory' 'info irqbalance irqbalance'
}

@test "arrays and XFS" {
	make_node
	mount_xfs 'rw,relatime - xfs /dev/md0 rw,logbsize=32k'
	finds 3 'warning xfs-alignment md0' 'info xfs-options md0'
	assert_query audit.json ".[0].findings[0] | (.remedy | test(\"su=512k,sw=2\")) and .command == \"xfs_info '/my data'\""
	: >node/proc/self/mountinfo
	put block/md0/md raid_disks=5 degraded=1 mismatch_cnt=128
	put block/md0/md/dev-nvme4n1 state=faulty
	finds 3 'critical array-degraded md0' 'info mismatches md0' 'info uneven-mirrors md0' 'info no-spare md0'
}

@test "/proc/interrupts alone gives the NVMe interrupts, with offline CPUs, shared vectors and large counts" {
	printf '%s\r\n' '     CPU0 CPU2 CPU5' ' 7: 1 4294967295 4294967294 ITS-MSI 507904 Edge nvme1q0, nvme1q1' \
		' 8: 0 0 0 PCI-MSI 1-edge nvme1q2' ' 9: 1 1 1 IO-APIC 9-fasteoi acpi' 'ERR: 0' >node/proc/interrupts
	finds 0
	assert_query audit.json '.[0] | .nvme_interrupts == [{irq: 7, handlers: "nvme1q0,nvme1q1", count: 8589934590, busiest_cpu: 2},
		{irq: 8, handlers: "nvme1q2", count: 0}] and any(.gaps[]; test("^drives"))'
	echo ' 10: 1 2' >>node/proc/interrupts
	finds 0
	assert_query audit.json '.[0] | .nvme_interrupts == [] and any(.gaps[]; test("a count for each"))'
}

@test "a folder that is no capture, is cut short, is of a later version or would be overwritten is refused" {
	refuses 1 'wrong-file-type node' --root node
	refuses 1 'cannot-read nowhere' --root nowhere
	mkdir -p node/sys/block
	echo 'version 1' >node/nvmescope-capture
	finds 0
	: >node/nvmescope-capture
	refuses 1 cut-off --root node
	echo 'version 2' >node/nvmescope-capture
	refuses 1 'unknown-version 2' --root node
	refuses 2 'conflicting-options --root' --root node --capture new
	refuses 1 directory-in-use --capture node
}
