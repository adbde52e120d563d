#!/usr/bin/env bats
# Advice of `audit` that would do harm on some hardware.
load ../lib/common
load ../lib/tree

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p node/proc/{self,sys/kernel}
	echo '  CPU0 CPU1 CPU2' >node/proc/interrupts
	put devices/nvme0 state=live transport=tcp model=M serial=S
	put block/nvme0n1 diskseq=1 size=100
	put block/nvme0n1/mq/0 cpu_list=0 nr_tags=127
	ln -s ../../devices/nvme0 node/sys/block/nvme0n1/device
}

# remedy ID
remedy() {
	"$ROOT/build/sanitized/nvmescope" audit --root node --json -o audit.json || (($? == 3))
	query audit.json ".[0].findings[] | select(.id == \"$1\").remedy"
}

@test "a zoned drive is never advised to drop its scheduler, and needs mq-deadline before Linux 6.10" {
	echo 6.8.0-31-generic >node/proc/sys/kernel/osrelease
	put block/nvme0n1/queue 'scheduler=none [mq-deadline]'
	assert_regex "$(remedy scheduler)" 'or the drive is zoned, .* sets none'
	put block/nvme0n1/queue zoned=none
	assert_regex "$(remedy scheduler)" '^Unless that is intended, .* sets none'
	put block/nvme0n1/queue zoned=host-managed
	assert_equal "$(remedy scheduler)" ''
	put block/nvme0n1/queue 'scheduler=[none] mq-deadline'
	assert_regex "$(remedy scheduler)" '^Write mq-deadline to /sys/block/nvme0n1/queue/scheduler'
	echo 6.10.0 >node/proc/sys/kernel/osrelease
	assert_equal "$(remedy scheduler)" ''
}

remote_irq() {
	put class/net/eth0/device/msi_irqs "$1=msix"
	mkdir -p "node/proc/irq/$1"
	echo 2 >"node/proc/irq/$1/effective_affinity_list"
	echo " $1: 0 0 5 PCI-MSI 1-edge eth0-rx" >>node/proc/interrupts
}

@test "pinning a NIC's interrupts is advised only if its node has a CPU for each" {
	put class/net/eth0 operstate=up
	put class/net/eth0/device numa_node=0 local_cpulist=0-1
	remote_irq 90
	remote_irq 91
	assert_regex "$(remedy nic-remote-irqs)" '^Pin them to the CPUs 0-1'
	remote_irq 92
	assert_regex "$(remedy nic-remote-irqs)" '^Leave them as they are'
}

@test "a NIC's local CPUs are read whole where two sockets take turns in the numbering" {
	put class/net/eth0 operstate=up
	put class/net/eth0/device numa_node=0 "local_cpulist=$(seq -s , 0 2 382)"
	remote_irq 90
	echo 382 >node/proc/irq/90/effective_affinity_list
	assert_equal "$(remedy nic-remote-irqs)" ''
	echo 381 >node/proc/irq/90/effective_affinity_list
	assert_regex "$(remedy nic-remote-irqs)" "^Pin them to the 192 CPUs 0,2,4[0-9,]* and so on, as 'nvmescope tune apply' does"
}
