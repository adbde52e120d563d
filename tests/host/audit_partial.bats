#!/usr/bin/env bats
# `audit --root` on copies that lack something, and on a node with very many CPUs.
load ../lib/common
load ../lib/tree
load ../lib/audit_node

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p node/proc/self node/smart
	make_node
}

audit() {
	"$ROOT/build/sanitized/nvmescope" audit --root node --json || (($? == 3))
}

@test "a partial copy is audited as far as it goes, and each drive that it lacks is named" {
	rm -r node/sys/block/nvme1n1/diskseq node/sys/block/nvme2n1/mq node/sys/block/md0/diskseq
	put block/md0/md/dev-nvme3n1 state=faulty slot=none
	put block/md0/md degraded=1
	smart 2 0 85 20
	audit >audit.json
	assert_query audit.json '.[0] | [.findings[] | "\(.id) \(.subject)"] == ["array-degraded md0", "drive-worn nvme2n1"]
		and [.drives[].device] == ["nvme0n1", "nvme2n1", "nvme3n1", "nvme4n1"]
		and .gaps[:2] == ["drive nvme2n1: this copy lacks mq", "drive nvme1n1: this copy lacks a diskseq that can be read"]'
}

@test "with only mdstat and a drive from before diskseq, the array is judged and the drive is named" {
	rm -r node/sys
	put block/sda size=100
	printf 'md3 : active raid1 sda1[0]\n      100 blocks [2/1] [U_]\n' >node/proc/mdstat
	run -3 "$ROOT/build/sanitized/nvmescope" audit --root node
	assert_line '1. critical: array-degraded md3'
	assert_line --partial 'not checked: drive sda'
}

# Something for nearly every rule to find, so that a file that one of them needs is missed.
add_faults() {
	smart 0 4 85 811 2
	put devices/nvme0 firmware_rev=2
	put devices/port0/pci current_link_width=2 numa_node=1
	put block/nvme0n1/queue 'scheduler=none [mq-deadline]'
	put block/nvme0n1/mq/0 'cpu_list=0, 1'
	echo 2 | tee node/proc/irq/{40,90}/effective_affinity_list >/dev/null
	put block/md0/md consistency_policy=resync mismatch_cnt=8
	mount_xfs 'rw,relatime - xfs /dev/md0 rw,logbsize=32k'
	put class/net/eth0 mtu=1500
	put class/net/eth0/device current_link_width=1
	put kernel/mm/hugepages/hugepages-2048kB {nr,free}_hugepages=4
	put block/sda diskseq=20 size=100
	put block/sda/device model=Disk
	put block/sda/queue 'scheduler=[none] mq-deadline' rotational=1 zoned=none
	put block/sda/mq/0 cpu_list=0 nr_tags=32
	printf 'md0 : active raid10 nvme0n1[0] nvme1n1[1] nvme2n1[2] nvme3n1[3]\n      100 blocks 512K chunks 2 near-copies [4/4] [UUUU]\n' >node/proc/mdstat
}

@test "without any one file or folder, no drive and no finding is dropped in silence, and no problem is made up" {
	local path
	add_faults
	audit >whole.json
	assert_query whole.json '.[0] | .gaps == [] and (.drives | length) == 6 and (.findings | length) == 20'
	# Drives 1 to 3 are alike. Nothing else in a copy tells of a SATA disk, a NIC or a pool whose whole folder is gone.
	while read -r path; do
		mv "node/$path" aside
		echo "{\"without\": \"$path\", \"audit\": $(audit || echo null)}"
		mv aside "node/$path"
	done >all.json < <(find node -mindepth 1 -printf '%P\n' |
		grep -vE '(nvme|port|irq/4)[23]|^sys/(block/sda|class/net/eth0|kernel|kernel/mm|kernel/mm/hugepages(/[^/]*)?)$')
	assert_equal "$(query all.json '$whole[0] as $whole | def found: [.findings[] | "\(.id) \(.subject)"];
		.[] | .without as $path | .audit | . as $audit
		| def unsaid($name): $audit.gaps | any(test($name | sub("n1$"; "")) or test("^(drives|NICs|XFS):")) | not;
		if . == null then "\($path): failed" else
			(($whole.drives | map(.device)) - (.drives | map(.device)) | .[] | select(unsaid(.)) | "\($path): dropped \(.)"),
			(($whole | found) - found | .[] | select(unsaid(split(" ")[1] | if test("^(nvme|sda|eth)") then . else "." end)) | "\($path): lost \(.)"),
			(found - ($whole | found) | .[] | select(test("^(array-(degraded|at-risk)|xfs-alignment|scheduler)")) | "\($path): made up \(.)")
		end' --slurpfile whole whole.json)" ''
	assert_query all.json 'length > 150'
}

@test "CPU lists are whole with 2,048 CPUs that two sockets number in turn" {
	local even queue=node/sys/block/nvme0n1/mq/0
	even=$(seq -s , 0 2 2046)
	seq -f CPU%g -s ' ' 0 2047 >node/proc/interrupts
	printf ' %s: %s PCI-MSI 1-edge %s\n' 90 "$(seq -s ' ' 0 2047)" eth0-rx >>node/proc/interrupts
	echo 2046 | tee node/proc/irq/{40,90}/effective_affinity_list
	put class/net/eth0/device "local_cpulist=$even"
	echo "${even//,/, }" >$queue/cpu_list
	local expected='.[0] | .cpus == 2048 and .drives[0].queues[0].cpus == $even and .nics[0].remote_irqs == 0
		and [.findings[].id] == ["shared-queues"] and .gaps == []'
	audit >audit.json
	assert_query audit.json "$expected" --arg even "$even"

	# As the kernel gives them: both lists end with their page.
	truncate -s 4093 $queue/cpu_list node/sys/class/net/eth0/device/local_cpulist
	seq -f "$queue/cpu%g" 0 2 2046 | xargs mkdir
	put devices/system/node/node0 "cpulist=$even"
	audit >audit.json
	assert_query audit.json "$expected" --arg even "$even"
	run -0 "$ROOT/build/sanitized/nvmescope" audit --root node --queues

	echo 2047 >node/proc/irq/90/effective_affinity_list
	audit >audit.json
	assert_query audit.json '.[0].findings[1].remedy | test("^Pin them to the 1024 CPUs 0,2,4[0-9,]* and so on")'
}
