#!/usr/bin/env bats
# kernels: 6.12
# `array create`, its script and `array replace`: what they build, and what they refuse.
load ../lib/guest
load ../lib/guards

setup_file() {
	guest_start -d 9
}

teardown_file() {
	guest_stop
}

setup() {
	lab start_afresh
}

lab_describe() {
	local array
	for array in /dev/md/*; do
		mdadm --detail "$array" | grep -E '^/dev|Level|Size|Raid Devices|Spare Devices|Layout|Bitmap|Name|/dev/nvme'
		xfs_info "/srv/${array##*/}" | grep -oE 'sunit=.*'
		findmnt --noheadings --output TARGET,OPTIONS "$array"
	done
	sed -E 's/UUID=\S+/UUID/' /etc/fstab /etc/mdadm.conf
	grep -v uuid "$STATE/inventory.json" /srv/sd.json
}

# From the files alone, as a boot does.
lab_reassemble() {
	umount /srv/data{0,1}
	mdadm --stop --scan --quiet
	mdadm --assemble --scan --quiet
	mount -a
	mountpoint -q /srv/data0 && mountpoint -q /srv/data1
}

# shellcheck disable=SC2016 # it must stay text
label='rack=r"7 $(reboot) `x` \é'\'
# One of the drives is read in full. --wipe spares the others that, which is slow under emulation.
two_sets=(/dev/lab/{0..8} --wipe=/dev/lab/{1..8} --set-size 4 --spares 1 --assume-clean --label region=eu --label "$label" --file-sd /srv/sd.json)

# bats test_tags=long
@test "two sets get XFS, their files and their registration; the script builds the same" {
	lab sh -c 'echo "[{\"targets\": [\"other:10164\"]}]" >/srv/sd.json; printf "#!/bin/sh\ncp \"\$1\" \"$LAB_OUT/hook.json\"\n" >/run/hook; chmod +x /run/hook'
	lab nvmescope array plan "${two_sets[@]}" --hook /run/hook --script "$OUT/build.sh" --json -o "$OUT/plan.json"
	run -0 lab create "${two_sets[@]}" --hook /run/hook
	assert_output --partial no-monitor
	built=$(lab lab_describe)
	assert_regex "$built" 'Layout : near=2.*Chunk Size : 512K'
	assert_regex "$built" 'sunit=128 +swidth=256'
	assert_regex "$built" 'UUID /srv/data1 xfs noatime,logbsize=256k,nofail 0 0'
	assert_regex "$built" 'ARRAY /dev/md/data1 metadata=1.2 UUID spare-group=data'
	assert_query "$OUT/hook.json" '.[0] | .version == 1 and .labels == {region: "eu", rack: $rack} and (.arrays | length == 2)' --arg rack "${label#*=}"
	lab cp /srv/sd.json "$OUT"
	assert_query "$OUT/sd.json" '.[0] | .[0] == {targets: ["other:10164"]} and (.[1].targets[0] | endswith(":10164")) and .[1].labels.rack == $rack' --arg rack "${label#*=}"
	lab nvmescope audit --json -o "$OUT/audit.json"
	assert_query "$OUT/audit.json" '.[0] | (.xfs | length == 2) and all(.findings[]; .id | test("xfs|bitmap") | not)'
	lab lab_reassemble

	lab start_afresh
	rm "$OUT/hook.json"
	lab sh -c 'echo "[{\"targets\": [\"other:10164\"]}]" >/srv/sd.json'
	lab "$OUT/build.sh" "$(query "$OUT/plan.json" '.[0].token')"
	assert_equal "$(lab lab_describe)" "$built"
	assert_query "$OUT/hook.json" '.[0].labels.rack == $rack' --arg rack "${label#*=}"
}

lab_share_spare() {
	local monitor
	create /dev/lab/{0..4} --set-size 2 --spares 1 --assume-clean --no-fs >/dev/null
	mdadm --monitor --scan --delay 1 --program /bin/true &
	monitor=$!
	mdadm /dev/md/data1 --quiet --fail "$(node_of "$(serial_in data1 0)")"
	wait_for is_whole data1
	kill "$monitor"
}

# bats test_tags=long
@test "mdadm's monitor moves the shared spare to the set that needs it" {
	lab lab_share_spare
	run -3 lab nvmescope array status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0].arrays | all(.condition == "whole" and .spares == 0)'
}

# lab_misuse WAY: does that to drive 0 until lab_free.
lab_misuse() {
	case $1 in
	mounted) make_xfs /dev/lab/0 && mkdir -p /srv/old && mount -o ro /dev/lab/0 /srv/old ;;
	hidden) make_xfs /dev/lab/0 && mkdir -p /srv/old && lab_hold unshare -m sh -c 'mount -o ro /dev/lab/0 /srv/old; : >/run/held; exec sleep 300' ;;
	swap) mkswap -q /dev/lab/0 && swapon /dev/lab/0 ;;
	member) make_array md0 1 /dev/lab/0 /dev/lab/8 && mdadm --readonly /dev/md0 ;;
	exported) modprobe nvmet && fabric_subsystem /dev/lab/0 ;;
	loop) modprobe loop && losetup --find /dev/lab/0 ;;
	writer) lab_hold_open /dev/lab/0 ;;
	fstab) make_xfs /dev/lab/0 && echo "UUID=$(blkid -p -o value -s UUID /dev/lab/0) /boot xfs defaults" >/etc/fstab ;;
	saved) nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 127.0.0.1 --allow-any-host --no-filter && clear_target ;;
	signed) make_xfs /dev/lab/0 ;;
	table) printf '\125\252' | dd of=/dev/lab/0 bs=1 seek=510 conv=fsync status=none ;;
	data) echo secret | dd of=/dev/lab/0 bs=1M seek=128 conv=fsync status=none ;;
	esac
}

lab_free() {
	lab_undo
	rm -f "$STATE/fabric.json"
	: >/etc/fstab
	swapoff -a
	wait_for lab_is_free
	blkdiscard --force --zeroout /dev/lab/0 2>/dev/null
}

lab_is_free() {
	! mountpoint -q /srv/old || umount /srv/old
	[[ ! -e /sys/block/md0 ]] || mdadm --stop --quiet /dev/md0
	wipefs --no-act --all --quiet /dev/lab/0 2>/dev/null
}

# bats test_tags=long
@test "create and its script refuse a drive that is in use or holds data, and write nothing" {
	local way token
	local -A reasons=([mounted]='mounted at /srv/old' [hidden]='kernel says that it is in use' [swap]='in use as swap'
		[member]='a member of md0' [exported]='exported in nqn.2026-01.example:lab' [loop]='behind loop0'
		[writer]='open for writing in process [0-9]' [signed]='holds xfs [0-9a-f]{8}-' [table]='holds (a )?dos'
		[fstab]='fstab would mount it at /boot' [saved]='a saved export' [data]='holds data of an unknown kind')
	local -A errors=([mounted]=device-mounted [hidden]=device-in-use [swap]=device-is-swap [member]=device-has-holder
		[exported]=device-exported [loop]=device-behind-loop [writer]=device-open [signed]=drive-holds-data
		[table]=drive-holds-data [fstab]=device-in-fstab [saved]=device-exported [data]=drive-holds-data)
	token=$(lab token_of array plan /dev/lab/{0,1} --no-fs --script "$OUT/build.sh")
	for way in "${!reasons[@]}"; do
		lab lab_misuse "$way"
		run -1 --separate-stderr lab unwritten nvmescope array create /dev/lab/{0,1} --no-fs --token "$token"
		assert_refused 1 "${errors[$way]} LAB0"
		run -1 lab unwritten "$OUT/build.sh" "$token"
		assert_output --regexp "\(serial LAB0\) is refused: .*${reasons[$way]}"
		if [[ $way == @(mounted|swap|member|exported|fstab|saved) ]]; then
			run -1 lab unwritten nvmescope array plan /dev/lab/{0,1} --no-fs --wipe /dev/lab/0
		fi
		lab lab_free
	done
}

lab_type() {
	script --quiet --return --command "$NVMESCOPE array create /dev/lab/0 /dev/lab/1 --no-fs" /dev/null <<<"$1"
}

@test "it refuses a drive given twice, a wrong token and no token, and takes one that is typed" {
	local token
	token=$(lab token_of array plan /dev/lab/{0,1} --no-fs --script "$OUT/build.sh")
	run --separate-stderr lab unwritten nvmescope array create /dev/lab/{0,1} "$(lab drive 0)" --token "$token"
	assert_refused 1 given-twice
	run --separate-stderr lab unwritten nvmescope array create /dev/lab/{0,1} --no-fs --chunk 64K --token "$token"
	assert_refused 1 wrong-token
	run --separate-stderr lab unwritten nvmescope array create /dev/lab/{0,1} --no-fs
	assert_refused 2 needs-token
	run -2 lab unwritten "$OUT/build.sh"
	assert_output --partial 'the checks have passed'
	run -1 lab unwritten lab_type yes
	assert_output --regexp "Type the token.*'yes' is not this plan's token"
	lab lab_type "$token"
	lab test -b /dev/md/data0
}

# The kernel gives out the lowest free number, so the two come back in the order of their old names.
lab_swap_drives() {
	local name addresses=() names=() driver=/sys/bus/pci/drivers/nvme
	mapfile -t names < <({ drive 7 && drive 8; } | sort)
	for name in "${names[@]}"; do
		addresses=("$(<"/sys/block/$name/device/address")" "${addresses[@]}")
		echo "${addresses[0]}" >$driver/unbind
	done
	for name in 0 1; do
		echo "${addresses[name]}" >$driver/bind
		wait_for test -b "/dev/${names[name]}"
	done
}

# bats test_tags=long
@test "a drive that was swapped after planning is refused, under the same name" {
	local token nodes
	nodes=("$(lab node_of LAB0)" "$(lab node_of LAB7)")
	token=$(lab token_of array plan "${nodes[@]}" --no-fs --script "$OUT/build.sh")
	lab lab_swap_drives
	assert_equal "$(lab cat "/sys/block/${nodes[1]#/dev/}/device/serial" | tr -d ' ')" LAB8
	run --separate-stderr lab unwritten nvmescope array create "${nodes[@]}" --no-fs --token "$token"
	assert_refused 1 wrong-token
	# The script follows a drive to its new name, but not out of the node.
	run -2 lab unwritten "$OUT/build.sh"
	lab sh -c "echo 1 >/sys/block/$(lab drive 8)/device/device/remove"
	run -1 lab unwritten "$OUT/build.sh" "$token"
	assert_output --partial '(serial LAB7): one was swapped or is missing'
}

# bats test_tags=long
@test "--wipe saves what it erases, and a failure undoes the steps before it" {
	lab make_xfs /dev/lab/0
	lab sh -c 'head -c 1M /dev/lab/0 >/run/head; mkdir -p /run/broken; ln -sf /bin/false /run/broken/mount; echo "# ours" >/etc/fstab'
	run -1 lab eval 'PATH=/run/broken:$PATH create /dev/lab/{0..3} --assume-clean --wipe /dev/lab/0'
	assert_line --regexp '^nvmescope: mount .* 1; .*undone.* \[program-failed\]$'
	lab eval 'cmp /run/head "$STATE"/wiped/LAB0-*.head'
	run -0 lab eval 'cat /etc/fstab /etc/mdadm.conf; ls /srv; grep -c ^md /proc/mdstat || true'
	assert_output $'# ours\n0'
	lab rm /dev/md/data0 # as udev would
	lab create /dev/lab/{0..3} --assume-clean --wipe /dev/lab/0,/dev/lab/1,/dev/lab/2,/dev/lab/3
	lab mountpoint /srv/data0
}

lab_roles() {
	nvmescope array status | awk '$4 ~ /^LAB/ { printf "%s:%s ", $4, $3 }' || true
}

lab_replace_without_degrading() {
	local watcher
	while md_reads data0 degraded 0; do sleep 0.2; done &
	watcher=$!
	replace "$@"
	kill "$watcher"
}

# bats test_tags=long
@test "replace copies a working member, refuses as create does, and restores the spare" {
	lab create /dev/lab/{0..2} --assume-clean --no-fs
	lab sh -c 'head -c 2M /dev/urandom | tee /run/data | dd of=/dev/md/data0 bs=1M seek=200 conv=fsync status=none'
	assert_equal "$(lab lab_roles)" 'LAB0:active LAB1:active LAB2:spare '
	lab make_xfs /dev/lab/3
	run --separate-stderr lab nvmescope array replace LAB0 /dev/lab/3 --token 0
	assert_refused 1 'drive-holds-data xfs'
	run --separate-stderr lab nvmescope array replace LAB0 /dev/lab/1 --token 0
	assert_refused 1 'device-has-holder md127'
	run --separate-stderr lab nvmescope array replace LAB0 /dev/lab/5 --token "$(lab token_of array replace LAB0 /dev/lab/4 --dry-run)"
	assert_refused 1 wrong-token

	run -0 lab lab_replace_without_degrading LAB0 /dev/lab/3 --wipe
	assert_output --regexp 'mdadm /dev/md127 --replace /dev/nvme.n1 --with'
	assert_equal "$(lab lab_roles)" 'LAB3:active LAB1:active LAB2:spare '

	lab mdadm /dev/md/data0 --quiet --fail "$(lab node_of LAB1)"
	lab wait_for is_whole data0
	lab replace /dev/lab/1 /dev/lab/4
	assert_equal "$(lab lab_roles)" 'LAB3:active LAB2:active LAB4:spare '
	lab sh -c 'dd if=/dev/md/data0 bs=1M skip=200 count=2 iflag=direct status=none | cmp - /run/data'
}

# bats test_tags=long
@test "replace leaves a last copy alone, finishes what --no-wait began, and knows a drive that has vanished" {
	lab create /dev/lab/{0,6} --assume-clean --no-fs
	lab sh -c 'echo 10 >/sys/block/md127/md/sync_speed_max; echo 10 >/sys/block/md127/md/sync_speed_min'
	run -0 lab replace LAB0 /dev/lab/1 --no-wait
	assert_output --partial copy-running
	lab sh -c 'echo system >/sys/block/md127/md/sync_speed_max'
	lab replace LAB0 /dev/lab/1
	assert_equal "$(lab lab_roles)" 'LAB1:active LAB6:active '

	lab sh -c "echo 1 >/sys/block/$(lab drive 6)/device/device/remove"
	run --separate-stderr lab nvmescope array replace LAB1 /dev/lab/2 --dry-run
	assert_refused 1 array-busy
	run --separate-stderr lab nvmescope array replace LAB6 /dev/lab/1 --dry-run
	assert_refused 1 'device-has-holder md127'
	lab replace LAB6 /dev/lab/2
	lab wait_for is_whole data0
	assert_regex "$(lab lab_roles)" '^LAB1:active LAB2:active '
}
