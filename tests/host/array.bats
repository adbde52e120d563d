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

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" array "${@:3}"
	assert_refused "$1" "$2"
}

# plug NAME SERIAL BUS
plug() {
	put "block/$1/device" "serial=$2   " transport=pcie "address=0000:$3:00.0"
	put "bus/pci/slots/bay$3" "address=0000:$3:00"
}

# join NAME STATE SLOT [ARRAY]: NAME may be a partition, such as nvme0n1p2.
join() {
	local member=block/${4:-md0}/md/dev-$1 path=$1
	if [[ $1 == *p[0-9] ]]; then
		path=${1%p*}/$1
		put "block/$path" partition=1 size=100
	fi
	put "$member" "state=$2" "slot=$3" offset=2048 bad_blocks=
	ln -sfn "../../../$path" "node/sys/$member/block"
}

# make_mirror ARRAY MEMBER... The first has failed if it begins with a minus.
make_mirror() {
	local member slot=0
	put "block/$1/md" array_state=clean level=raid1 raid_disks=$(($# - 1)) degraded=0 sync_action=idle sync_completed=none
	for member in "${@:2}"; do
		if [[ $member == -* ]]; then join "${member#-}" faulty none "$1"; else join "$member" in_sync $slot "$1"; fi
		slot=$((slot + 1))
	done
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
	status_is 3 'map_values([.condition, .degraded, .survives_failures]) == {md2: ["at_risk", false, 0], md3: ["whole", false, 0],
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

@test "mdstat: a replacement may be counted beside the slots, and shared drives are told by their names" {
	cat >node/proc/mdstat <<-'MDSTAT'
		Personalities : [raid1]
		md4 : active raid1 nvme5n1p2[2] nvme7n1p2[3](W)(R) nvme6n1p2[0]
		      500000000 blocks super 1.2 [2/3] [UU]
		      [==>..................]  check = 12.0% (60000000/500000000) finish=80.0min speed=91000K/sec
	MDSTAT
	status_is 0 '.md4 | .condition == "whole" and .missing_slots == 0 and .bad_blocks == null and [.members[] | select(.replacement).name] == ["nvme7n1p2"]'
	run -0 "$nvmescope" array status --root node
	assert_line --regexp '^Not checked: bad blocks'
	cat >>node/proc/mdstat <<-'MDSTAT'
		md5 : active raid1 nvme1n1[0] nvme1n2[1]
		      2000 blocks super 1.2 [2/2] [UU]
		md6 : active raid1 sda1[0](F) sdb1[1]
		      2000 blocks super 1.2 [2/1] [_U]
	MDSTAT
	status_is 3 '.md5.shared_drives == ["nvme1"] and .md6.members[0].pull == false'
}

@test "two namespaces of one drive are one copy, for array status and for audit" {
	plug nvme0n1 ONE-DRIVE 01
	plug nvme0n2 ONE-DRIVE 01
	make_mirror md0 nvme0n1 nvme0n2
	status_is 3 '.md0 | .condition == "at_risk" and .survives_failures == 0 and .shared_drives == ["ONE-DRIVE"] and .last_copy_slots == [0, 1]'
	run -3 "$nvmescope" audit --root node --json -o audit.json
	assert_query audit.json '.[0].findings[0] | .id == "array-at-risk" and (.evidence | test("ONE-DRIVE"))'
	plug nvme1n1 OTHER 02
	make_mirror md0 nvme0n1 nvme0n2 nvme1n1
	status_is 3 '.md0 | .condition == "at_risk" and .survives_failures == 1'
}

@test "a failed drive stays while it has anything that no array protects, and two that back each other do not both go" {
	local i pulled='[.[].members[] | select(.pull).serial]'
	for i in 0 1 2; do plug nvme${i}n1 S$i 0$i; done
	make_mirror md0 -nvme0n1p1 nvme2n1p1
	make_mirror md1 -nvme1n1p1 nvme2n1p2
	status_is 3 "$pulled"' == ["S0", "S1"]'
	make_mirror md2 nvme0n1p2 nvme1n1p2
	status_is 3 "$pulled"' == ["S0"] and (.md1.members[1].keep_reason | test("^md2 cannot lose both"))'
	put block/nvme0n1/nvme0n1p3 partition=3 size=100
	status_is 3 "$pulled"' == ["S1"] and (.md0.members[1].keep_reason | test("nvme0n1p3"))'
	plug nvme1n2 S1 01
	status_is 3 "$pulled"' == [] and (.md1.members[1].keep_reason | test("nvme1n2"))'
}

@test "a namespace that has vanished is no reason to pull a drive that has others" {
	make_raid10
	plug nvme2n2 S2 02
	status_is 0 '.md0.condition == "whole"' --state-dir state
	rm -r node/sys/block/nvme2n1
	status_is 3 '.md0.members[2] | .role == "vanished" and .pull == false and (.keep_reason | test("nvme2n2"))' --state-dir state
	# Also if its serial was never saved.
	status_is 3 '.md0.members[2] | .pull == false and (.keep_reason | test("nvme2n2"))'
	make_mirror md1 nvme2n2 -nvme3n1p1
	status_is 3 '.md0.members[2].keep_reason == "md1 would lose data without this drive"'
}

@test "mdstat does not say which drive is below device-mapper, so none is to be pulled" {
	cat >node/proc/mdstat <<-'MDSTAT'
		Personalities : [raid1]
		md0 : active raid1 dm-0[0](F) dm-1[1]
		      2000 blocks super 1.2 [2/1] [_U]
		md1 : active raid1 dm-2[0] dm-3[1](F)
		      2000 blocks super 1.2 [2/1] [U_]
	MDSTAT
	status_is 3 '[.[].members[] | select(.role == "faulty").pull] == [false, false]'
}

@test "parity whose resync is frozen is no protection, and a failed member stays until the resync has ended" {
	make_raid10
	put block/md0/md level=raid6 sync_action=frozen resync_start=none
	status_is 0 '.md0.survives_failures == 2'
	put block/md0/md resync_start=4096
	status_is 3 '.md0 | .condition == "at_risk" and .survives_failures == 0 and .sync == {action: "frozen", state: "frozen"}'
	run -3 "$nvmescope" array status --root node
	assert_line --regexp "^Let the resync run.*write 'idle' to /sys/block/md0/md/sync_action"
	join nvme0n1 faulty none
	put block/md0/md degraded=1 sync_action=resync 'sync_completed=4096 / 8192'
	status_is 3 '.md0.members[3] | .pull == false and (.keep_reason | test("parity may be out of date"))'
	put block/md0/md sync_action=idle sync_completed=none resync_start=none
	status_is 3 '.md0.members[3].pull'
	run -3 "$nvmescope" array status --root node
	assert_line 'It survives the loss of any 1 member.'
	assert_line 'Add a replacement now: the array has reduced redundancy.'
}

@test "an array whose failed journal has been removed is not whole" {
	make_raid10
	put block/md0/md level=raid5 consistency_policy=journal
	plug nvme4n1 JOURNAL 04
	join nvme4n1 journal journal
	status_is 0 '.md0.condition == "whole"'
	rm -r node/sys/block/md0/md/dev-nvme4n1
	status_is 3 '.md0.condition == "at_risk"'
	run -3 "$nvmescope" audit --root node --json -o audit.json
	assert_query audit.json '.[0].findings[0] | .severity == "critical" and (.evidence | test("fails its writes")) and (.remedy | test("--readonly"))'
}

@test "a mirror that md calls broken is not said to lack a copy that it has" {
	make_raid10
	join nvme0n1 faulty none
	put block/md0/md array_state=broken degraded=1
	run -3 "$nvmescope" array status --root node
	assert_line --regexp '^md0: failed'
	assert_line --regexp '^md has marked it broken'
	join nvme1n1 faulty none
	run -3 "$nvmescope" array status --root node
	assert_line 'Some of its data has no working copy.'
}

@test "a failing member that md is copying already is not to be replaced again" {
	make_raid10
	join nvme0n1 in_sync,write_error,want_replacement 0
	run -3 "$nvmescope" array status --root node
	assert_line --regexp "^Replace the failing member with 'nvmescope array replace'"
	plug nvme4n1 S4 04
	join nvme4n1 spare,replacement 0
	put block/md0/md sync_action=recover 'sync_completed=4096 / 8192'
	run -3 "$nvmescope" array status --root node
	assert_line 'Let md finish copying to the replacement, nvme4n1.'
	refute_line --partial 'array replace'
}

@test "a member with a bad block that md has yet to record has not failed, and a list that is cut short is not trusted" {
	make_raid10
	put block/md0/md chunk_size=65536 component_size=1048576
	join nvme0n1 faulty,in_sync,blocked,write_error 0
	put block/md0/md/dev-nvme0n1 'bad_blocks=2168 16'
	put block/md0/md/dev-nvme1n1 'bad_blocks=2176 24'
	status_is 3 '.md0 | .missing_slots == 0 and all(.members[]; .pull | not) and .last_copy_slots == [0, 1]
		and .bad_blocks == {sectors: 32, sectors_with_one_copy: 24, sectors_without_copy: 8, complete: true}'
	seq -f '%.0f 8' 100000 16 110000 | head -c 4095 >node/sys/block/md0/md/dev-nvme1n1/bad_blocks
	status_is 3 '.md0 | .bad_blocks.complete == false and .last_copy_slots == [0, 1, 2, 3]'
}

@test "a controller that is not live, or a multipath device with no path left, is no copy" {
	make_raid10
	put block/nvme3n1/device state=resetting
	status_is 3 '.md0 | .rebuild == "unreachable" and .last_copy_slots == [2] and .members[3].pull == false'
	put block/nvme3n1/device state=live
	plug sda TWO-PATHS 08
	plug sdb TWO-PATHS 08
	put block/dm-0/dm uuid=mpath-3600
	mkdir node/sys/block/dm-0/slaves
	ln -s ../../sda ../../sdb node/sys/block/dm-0/slaves
	make_mirror md1 dm-0 nvme0n1p1
	put block/sda/device state=transport-offline
	status_is 0 '.md1 | .survives_failures == 1 and .members[0].serial == "TWO-PATHS"'
	put block/sdb/device state=blocked
	status_is 3 '.md1.members[0].role == "unreachable"'
}

@test "an mdstat with more members than can be judged is unreadable, and never whole" {
	local i
	{
		echo "md9999 : inactive $(seq -f 'nvme%.0fn1[0](S)' -s ' ' 4000)"
		echo '10 blocks super external:imsm'
		for i in {1..50}; do
			echo "md$i : active raid1 $(seq -f 'sd%.0f[0]' -s ' ' 100)"
			echo '2000 blocks super external:/md9999/0 [2/2] [UU]'
		done
	} >node/proc/mdstat
	status_is 3 '.md50 | .condition == "unreadable" and (.error | test("too many members"))'
}

@test "a stored recording keeps the bad blocks and flags of its array, and the arrays that were not traced" {
	local recording=$ROOT/tests/stored/recording/bad-blocks.jsonl
	run -3 "$nvmescope" diagnose --from "$recording" --json -o diagnosis.json
	assert_query diagnosis.json '.[0].findings | map(.id) == ["array-bad-blocks"]
		and (.[0].evidence | test("16 sectors have only one copy. Data is lost if nvme0n1p1 fails"))'
	jq -c 'del(.health.arrays[].members[].bad_blocks)' "$recording" >changed
	run -3 "$nvmescope" diagnose --from changed --json -o diagnosis.json
	assert_query diagnosis.json '.[0].findings | map(.id) == ["array-at-risk"] and (.[0].evidence | test("nvme1n1p1 has failed a write"))'
	jq -c '.health |= (.arrays = .other_arrays | del(.other_arrays))' "$recording" >changed
	run -3 "$nvmescope" diagnose --from changed --json -o diagnosis.json
	assert_query diagnosis.json '.[0].findings | map([.id, .subject]) == [["array-degraded", "md1"]]'
}

@test "a node with no array is fine, and a wrong root is refused" {
	refuses 1 'cannot-read node.*proc/mdstat' status --root node
	echo 'MemTotal: 1 kB' >node/proc/mdstat
	refuses 1 wrong-file-type status --root node
	refuses 1 'cannot-read node/proc/mdstat' status --root node/proc/mdstat
	printf 'Personalities :\nunused devices: <none>\n' >node/proc/mdstat
	status_is 0 '. == {}'
	refuses 2 "unknown-command 'state'" state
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
	refuses 2 "bad-value --afr.*'0.44'" "${fleet[@]}" --afr 0.44
	refuses 2 "bad-value --size.*'3.84T'" "${fleet[@]}" --size 3.84T
	refuses 2 "bad-value '3,381'" "${fleet[@]}" --drives 3,381
	refuses 2 "bad-value '3.000'" "${fleet[@]}" --drives 3.000
	refuses 2 "bad-value '0x10'" "${fleet[@]}" --price 0x10
	refuses 2 'conflicting-options --hot-spares' "${fleet[@]}" --hot-spares 3
	refuses 2 'missing-option --size' estimate --drives 4
}
