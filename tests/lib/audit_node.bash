# A made-up node in ./node for `audit --root`. It needs tree.bash.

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
	put block/md0/md array_state=clean level=raid10 layout=258 raid_disks=4 degraded=0 chunk_size=524288 consistency_policy=bitmap mismatch_cnt=0
	for i in 0 1 2 3 4; do
		pci devices/port$i/pci
		put devices/nvme$i state=live transport=pcie model=M serial=S$i firmware_rev=1 address=0000:0$i:00.0
		put block/nvme${i}n1 diskseq=$((i + 1)) size=100
		put block/nvme${i}n1/queue 'scheduler=[none] mq-deadline' io_poll=1 rotational=0 zoned=none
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
