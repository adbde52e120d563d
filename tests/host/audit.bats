#!/usr/bin/env bats
# `audit` on hardware that the lab cannot emulate. tests/guest/arrays.bats audits real drives and arrays.
load ../lib/common
load ../lib/tree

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

# smart NUMBER WARNING USED TERABYTES [MEDIA_ERRORS]
smart() {
	local bytes=([0]="$2" [3]=100 [5]="$3" [160]="${5:-0}") i
	for i in {0..7}; do bytes[48 + i]=$((($4 * 1953125) >> 8 * i & 255)); done
	for i in {0..511}; do printf '\\x%02x' "${bytes[i]:-0}"; done | xargs -0 printf >"node/smart/nvme$1"
}

# pci FOLDER
pci() {
	put "$1" {current,max}_link_speed='16.0 GT/s PCIe' {current,max}_link_width=4 numa_node=0 local_cpulist=0-1
	put "$1/.." max_link_speed='16.0 GT/s PCIe' max_link_width=4
}

# irq NUMBER HANDLER CPU DEVICE
irq() {
	put "kernel/irq/$1" "actions=$2"
	put "$4/msi_irqs" "$1=msix"
	mkdir -p "node/proc/irq/$1"
	echo "$3" >"node/proc/irq/$1/effective_affinity_list"
	echo " $1: 5 0 0 PCI-MSI 1-edge $2" >>node/proc/interrupts
}

# Two mirrored pairs, a spare and a NIC, with nothing to remark on.
make_node() {
	local i
	echo '  CPU0 CPU1 CPU2' >node/proc/interrupts
	put block/md0 diskseq=9 size=100 dev=9:0
	put block/md0/md array_state=clean level=raid10 layout=258 raid_disks=4 degraded=0 chunk_size=524288 consistency_policy=bitmap
	for i in 0 1 2 3 4; do
		pci devices/port$i/pci
		put devices/nvme$i state=live transport=pcie model=M serial=S$i firmware_rev=1 address=0000:0$i:00.0
		put block/nvme${i}n1 diskseq=$((i + 1)) size=100
		put block/nvme${i}n1/queue 'scheduler=[none] mq-deadline' io_poll=1
		put block/nvme${i}n1/mq/0 cpu_list=0 nr_tags=1023
		put block/nvme${i}n1/mq/1 cpu_list=0 nr_tags=1023
		ln -s ../port$i/pci node/sys/devices/nvme$i/device
		ln -s ../../devices/nvme$i node/sys/block/nvme${i}n1/device
		irq 4$i nvme${i}q1 0 devices/port$i/pci
		put block/md0/md/dev-nvme${i}n1 state=in_sync slot=$i bad_blocks=
		smart $i 0 3 20
	done
	put block/md0/md/dev-nvme4n1 state=spare slot=none bad_blocks=
	put class/net/eth0 operstate=up mtu=9000 speed=50000
	pci class/net/eth0/device
	irq 90 eth0-rx 1 class/net/eth0/device
	mount_xfs 'rw,noatime - xfs /dev/md0 rw,logbsize=256k,sunit=1024,swidth=2048'
}

mount_xfs() {
	printf '3%s 1 9:0 / /my\\040data%s %s\n' 0 '' "$1" 1 /again "$1" >node/proc/self/mountinfo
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
	finds 3 'critical drive-warning nvme0n1' 'warning drive-worn nvme0n1' 'warning media-errors nvme0n1' \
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
	refuses 1 'has no sys/block' --root node
	refuses 1 'cannot open nowhere' --root nowhere
	mkdir -p node/sys/block
	echo 'version 1' >node/nvmescope-capture
	finds 0
	: >node/nvmescope-capture
	refuses 1 'cut short' --root node
	echo 'version 2' >node/nvmescope-capture
	refuses 1 'has version 2' --root node
	refuses 2 'leave out --root' --root node --capture new
	refuses 1 'File exists; name a new folder' --capture node
}

@test "a partial copy of sysfs is audited as far as it goes, and each drive that it lacks is named" {
	make_node
	rm -r node/sys/block/nvme1n1/diskseq node/sys/block/nvme2n1/mq node/sys/block/md0/diskseq
	put block/md0/md/dev-nvme3n1 state=faulty slot=none
	finds 3 'critical array-degraded md0'
	assert_query audit.json '.[0] | (.gaps | map(split(":")[0])) == ["drive nvme1n1", "drive nvme2n1"]
		and [.drives[].device] == ["nvme0n1", "nvme3n1", "nvme4n1"]'
}
