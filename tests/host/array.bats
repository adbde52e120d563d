#!/usr/bin/env bats
# `array status` on copies of /proc and /sys, and `array estimate`. tests/guest/arrays.bats has real arrays.
load ../lib/common
load ../lib/tree

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	mkdir -p node/proc
}

# status_is EXIT_STATUS FILTER [OPTION]...: the filter gets the arrays by name.
status_is() {
	run "-$1" --separate-stderr "$nvmescope" array status --root node --json -o status.json "${@:3}"
	assert_query status.json ".[0].arrays | INDEX(.name) | $2"
}

# refuses STATUS PATTERN ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" array "${@:3}"
	assert_refused "$1" "$2"
}

# plug NAME SERIAL BUS
plug() {
	put "block/$1/device" "serial=$2   " transport=pcie "address=0000:$3:00.0"
	put "bus/pci/slots/bay$3" "address=0000:$3:00"
}

# join NAME STATE SLOT
join() {
	put "block/md0/md/dev-$1" "state=$2" "slot=$3"
	ln -sfn "../../../$1" "node/sys/block/md0/md/dev-$1/block"
}

make_raid10() {
	local i
	put block/md0/md array_state=clean level=raid10 layout=258 raid_disks=4 degraded=0 sync_action=idle sync_completed=none uuid=u1
	for i in 0 1 2 3; do
		plug nvme${i}n1 S$i 0$i
		join nvme${i}n1 in_sync $i
	done
}

@test "mdstat alone gives each state, the progress, and what cannot be lost" {
	cat >node/proc/mdstat <<-'MDSTAT'
		Personalities : [raid0] [raid1] [raid6] [raid10]
		md10 : active raid10 nvme4n1[4] nvme3n1[3] nvme2n1[2](F) nvme1n1[1] nvme0n1[0] nvme5n1[5](S)
		      4000000 blocks super 1.2 512K chunks 2 near-copies [4/3] [UU_U]
		      [=====>...............]  recovery = 25.0% (500000/2000000) finish=2.5min speed=10000K/sec
		      bitmap: 1/1 pages [4KB], 65536KB chunk

		md2 : active (auto-read-only) raid6 sda[0] sdb[1] sdc[2] sdd[3]
		      2000 blocks super 1.2 level 6, 64k chunk, algorithm 2 [4/4] [UUUU]
		        resync=PENDING

		md3 : active raid0 sde[0] sdf[1]
		      2000 blocks super 1.2 512k chunks

		md4 : inactive sdg[0](S)
		      1000 blocks super 1.2

		md5 : active raid10 sdh[2] sdi[3]
		      2000 blocks 64K chunks 2 near-copies [4/2] [__UU]

		md127 : inactive sdj[0](S)
		      5000 blocks super external:imsm

		unused devices: <none>
	MDSTAT
	status_is 3 'map_values([.condition, .degraded, .survives_failures]) == {md2: ["whole", false, 2], md3: ["whole", false, 0],
		md4: ["inactive", false, null], md5: ["failed", true, null], md10: ["degraded", true, 0], md127: ["container", false, null]}'
	status_is 3 '.md2.sync == {action: "resync", state: "pending"} and (.md10 | .last_copy_slots == [3] and .spares == 1
		and .sync.percent == 25 and .sync.eta_s == 150 and [.members[] | select(.pull).name] == ["nvme2n1"]
		and [.members[].role] == ["in_use", "in_use", "faulty", "in_use", "in_use", "spare"])'
	run -3 "$nvmescope" array status --root node
	assert_line 'A rebuild is 25.0% done: 2 min to go at 9.77M/s.'
	assert_line 'Data is lost if the member in slot 3 fails.'
	sed -i '1s/^/\xef\xbb\xbf/; s/^ */\xc2\xa0/; s/$/\r/' node/proc/mdstat
	assert_equal "$("$nvmescope" array status --root node)" "$output"
}

@test "a vanished drive is named by serial and bay until another takes its place" {
	make_raid10
	status_is 0 '.md0 | .survives_failures == 1 and .members[2] == {name: "nvme2n1", role: "active", slot: 2, serial: "S2",
		bay: "bay02", pci_address: "0000:02:00.0", last_copy: false, pull: false}' --state-dir state
	rm -r node/sys/block/nvme2n1
	status_is 3 '.md0 | .degraded and [.members[] | select(.pull) | [.role, .serial, .bay, .slot]] == [["vanished", "S2", "bay02", 2]]
		and [.members[] | select(.last_copy).name] == ["nvme3n1"]' --state-dir state

	# A spare takes over, and gets the old name.
	plug nvme2n1 SPARE 09
	status_is 3 '.md0 | .condition == "whole" and [.members[] | select(.pull) | [.serial, .bay]] == [["S2", "bay02"]]' --state-dir state
	cp -r state other
	status_is 0 '.md0.members | length == 4' --state-dir other --forget
	plug nvme7n1 NEW 02
	status_is 0 '.md0.members | length == 4' --state-dir state
}

@test "the drives file of version 1 opens, and one that cannot be read is kept and stops nothing" {
	make_raid10
	mkdir -p node/var/lib/nvmescope
	echo '{"version": 1, "drives": [{"array_uuid": "u1", "name": "sdz", "serial": "OLD", "model": "M", "pci_address": "", "bay": "Slot 3 of 0:0:8:0"}]}' \
		>node/var/lib/nvmescope/drives.json
	status_is 3 '.md0.members[4] | [.name, .role, .serial, .model, .bay] == ["sdz", "vanished", "OLD", "M", "Slot 3 of 0:0:8:0"]'
	sed -i 's/"version": 1/"version": 2/' node/var/lib/nvmescope/drives.json
	status_is 0 '.md0.members | length == 4' --state-dir node/var/lib/nvmescope
	# shellcheck disable=SC2154 # bats sets it
	assert_regex "$stderr" 'warning.*drives.json: version is unknown'
	grep -q '"version": 2.*OLD' node/var/lib/nvmescope/drives.json
}

@test "sysfs's odd values are read, no drive is to be pulled from a failed array, and one bad array hides no other" {
	make_raid10
	join nvme0n1 faulty none
	join nvme1n1 faulty,write_error none
	put block/md0/md degraded=2
	put block/md1/md array_state=active level=raid5 'raid_disks=5 (4)' degraded=0 sync_action=check sync_completed=delayed
	put block/md2/md array_state=inactive level=container raid_disks=
	put block/md3/md level=raid1
	put block/md4/md array_state=clear
	status_is 3 'map_values(.condition) == {md0: "failed", md1: "whole", md2: "container", md3: "unreadable"}
		and .md1.slots == 5 and .md1.sync.state == "delayed" and all(.md0.members[]; .pull | not)'
}

@test "a node with no array is fine, and a wrong root is refused" {
	refuses 1 'node has no proc/mdstat' status --root node
	echo 'MemTotal: 1 kB' >node/proc/mdstat
	refuses 1 'is it the right file' status --root node
	refuses 1 'takes a folder' status --root node/proc/mdstat
	printf 'Personalities :\nunused devices: <none>\n' >node/proc/mdstat
	status_is 0 '. == {}'
	refuses 2 "'state' is not one of" state
}

@test "estimate gives 14.9 failures a year and 5.2 hours for a fleet of 3,381 drives" {
	local fleet=(estimate --drives 3381 --size 3.84TB --afr 0.44%)
	run -0 "$nvmescope" array "${fleet[@]}"
	assert_line --regexp '^Failures +14.9 a year'
	assert_line --regexp '^Rebuild +5.2 h'
	"$nvmescope" array "${fleet[@]}" --hot-spares 281 --price 400 --response 1d --speed 384MB/s --json -o estimate.json
	assert_query estimate.json 'def near($value): (. / $value - 1 | fabs) < 0.003; .[0] | .usable_tb == 5952 and .rebuild_s == 10000
		and (.cost_per_usable_tb | near(3381 * 400 / 5952))
		and (.mirror_loss_chance_per_year | near(3100 * 0.0044 * 0.0044 * 96400 / 31557600))
		and (.sector_loss_chance_per_year | near(3100 * 0.0044 * 3.84e12 * 8e-17))'
}

@test "estimate refuses a number that could mean two things" {
	local fleet=(estimate --drives 4 --size 1TB --afr 1%)
	refuses 2 'with the sign' "${fleet[@]}" --afr 0.44
	refuses 2 'with GB, TB' "${fleet[@]}" --size 3.84T
	refuses 2 "cannot be '3,381'" "${fleet[@]}" --drives 3,381
	refuses 2 "cannot be '3.000'" "${fleet[@]}" --drives 3.000
	refuses 2 "cannot be '0x10'" "${fleet[@]}" --price 0x10
	refuses 2 'must leave two' "${fleet[@]}" --hot-spares 3
	refuses 2 'needs --size' estimate --drives 4
}
