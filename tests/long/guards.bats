#!/usr/bin/env bats
# The rarer ways in which a drive is in use, and searches for its users that cannot succeed.
# shellcheck disable=SC2016,SC2154 # the guest's and jq's variables; bats sets stderr, and guards.bash the rest
load ../lib/guest
load ../lib/guards

setup_file() {
	LAB_FAULTS=1 guest_start -d 4
	cc -D_GNU_SOURCE -pthread -o "$OUT/hold-writer" "$ROOT/tests/lib/hold-writer.c"
}

teardown_file() {
	guest_stop
}

teardown() {
	lab eval 'lab_undo; start_afresh; rm -rf /tmp/results'
}

@test "writers: a thread's own descriptor, a mapping, an io_uring, the generic node and the controller" {
	local way drive
	local -A words=([thread]='open for writing' [mapping]='mapped for writing' [ring]='registered with an io_uring')
	plan_for /dev/lab/{0,1}
	for way in "${!words[@]}"; do
		lab lab_hold "$OUT/hold-writer" "$way" /dev/lab/0
		assert_both_refuse "device-open ${words[$way]} in process [0-9]+"
		lab lab_release
	done
	drive=$(lab drive 0)
	for way in "${drive/nvme/ng}" "$(lab sh -c "basename \$(readlink /sys/block/$drive/device)")"; do
		lab lab_hold_open "/dev/$way"
		assert_both_refuse 'device-open process [0-9]+'
		run -0 lab nvmescope array plan /dev/lab/{1,2} --no-fs
		lab lab_release
	done
}

lab_loop_by_lost_node() {
	modprobe loop
	cp -aL /dev/lab/0 /dev/other
	losetup --find /dev/other
	rm /dev/other
}

lab_pass_through() {
	local folder=/sys/kernel/config/nvmet/subsystems/$NQN/passthru
	modprobe nvmet
	mkdir "${folder%/*}"
	[[ -d $folder ]] || return 77
	ln -sf "$(basename "$(readlink "/sys/block/$(drive 0)/device")")" /dev/controller
	echo -n /dev/controller >"$folder/device_path"
	echo 1 >"$folder/enable"
}

@test "the kernel's users: a loop device and an export whose names are gone" {
	plan_for /dev/lab/{0,1}
	lab lab_loop_by_lost_node
	assert_create_refuses 'device-behind-loop loop0'
	assert_script_refuses 'cannot tell what is behind loop0'
	lab lab_undo
	lab lab_export_by_lost_link /dev/lab/0
	assert_both_refuse "use-unknown '/dev/lun'"
}

@test "a controller that is passed through is exported" {
	plan_for /dev/lab/{0,1}
	run lab lab_pass_through
	if ((status == 77)); then
		# This kernel has no passthru, and a subsystem without that folder must refuse nothing.
		lab nvmescope array plan /dev/lab/{0,1} --no-fs
	else
		assert_success
		assert_both_refuse 'device-exported nqn.2026-01.example:lab'
	fi
}

lab_two_paths() {
	modprobe -a sd_mod sg
	modprobe scsi_debug add_host=2 vpd_use_hostno=0 dev_size_mb=16
	wait_for test -b /dev/sda -a -b /dev/sdb
}

@test "a drive is in use through its other path" {
	lab lab_two_paths
	plan_for /dev/sda /dev/lab/1
	lab lab_hold_open /dev/sdb
	assert_create_refuses device-open
	run -1 lab unwritten "$OUT/build.sh" "$token"
	assert_output --partial '2 drives have the WWID'
	lab lab_release
	lab lab_hold_open "/dev/$(lab ls /sys/block/sdb/device/scsi_generic)"
	assert_create_refuses device-open
}

@test "a file is in use under another name" {
	lab sh -c 'truncate -s 8M /dev/shm/image; ln /dev/shm/image /dev/shm/link'
	lab lab_hold_open /dev/shm/link
	assert_export_refuses /dev/shm/image device-open
	lab lab_release
	lab sh -c 'modprobe loop; losetup --find /dev/shm/link; rm /dev/shm/link'
	assert_export_refuses /dev/shm/image 'device-behind-loop loop0'
}

@test "a search that cannot see every process or the target refuses, and a plan says so" {
	plan_for /dev/lab/{0,1}
	assert_both_refuse 'use-unknown /proc' unshare --pid --fork --mount-proc
	assert_both_refuse 'use-unknown Permission denied' setpriv --bounding-set -sys_ptrace
	run -0 lab unshare --pid --fork --mount-proc build/nvmescope array plan "${drives[@]}"
	assert_output --partial use-unknown
	lab modprobe nvmet
	assert_create_refuses 'use-unknown configfs' unshare -m sh -c 'umount /sys/kernel/config; exec "$@"' sh
}

# Processes and threads that begin and end, zombies, a deleted file, and a reader of the controller such as smartd.
lab_check_on_busy_node() {
	local churn=() drives=(/dev/lab/{0,1} --no-fs)
	nvmescope array plan "${drives[@]}" --script "$OUT/build.sh" >/dev/null
	exec 7<"/dev/$(basename "$(readlink "/sys/block/$(drive 0)/device")")" 8>/run/deleted
	rm /run/deleted
	sh -c 'true & exec sleep 600' &
	churn+=($!)
	sh -c 'while :; do sleep 0.01 >/run/log; HELD=/run/churn timeout 0.1 "$1" threads /run/log; done' sh "$OUT/hold-writer" &
	churn+=($!)
	for _ in {1..8}; do
		nvmescope array plan "${drives[@]}" | grep -A2 use-unknown || true
	done
	for _ in 1 2; do
		"$OUT/build.sh" 2>&1 | grep -v 'the checks have passed' || true
	done
	kill "${churn[@]}"
	exec 7<&- 8>&-
}

@test "what runs on any node is no reason to refuse" {
	run -0 --separate-stderr lab lab_check_on_busy_node
	assert_output ''
}

lab_plan_beside_hung_writer() {
	use_faults
	make_xfs /dev/lab/3
	mkdir -p /srv/hung
	mount /dev/lab/3 /srv/hung
	lab_hold_open /srv/hung/file
	drive_freeze 3
	dd if=/dev/zero of=/srv/hung/file bs=4k count=4 oflag=sync status=none &
	wait_for grep -q '[1-9]' "/sys/block/$(drive 3)/inflight"
	nvmescope array plan /dev/lab/{0,1} --no-fs >/dev/null || echo "hung: $?"
	drive_release 3
	wait $!
	xfs_io -x -c shutdown /srv/hung
	nvmescope array plan /dev/lab/{0,1} --no-fs --json >"$OUT/plan.json"
	lab_release
	umount /srv/hung
}

@test "a writer on a file system that hangs or has shut down holds up no other drive" {
	run -0 lab lab_plan_beside_hung_writer
	assert_output ''
	assert_query "$OUT/plan.json" '.[0].findings | all(.id != "use-unknown")'
}

# Nobody answers for this mount, so a lookup in it waits.
lab_export_behind_hung_mount() {
	lab_export_by_lost_link /dev/lab/2
	modprobe fuse
	mkdir -p /run/hung
	lab_hold sh -c 'exec 7<>/dev/fuse; mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 none /run/hung
		: >/run/held; exec sleep 600'
	ln -s /run/hung/lun /dev/lun
}

@test "a search that blocks is given up, and refuses" {
	plan_for /dev/lab/{0,1}
	lab lab_export_behind_hung_mount
	assert_create_refuses 'use-unknown /dev/lun'
	assert_script_refuses "cannot tell .* serves '/dev/lun'"
	lab eval 'lab_release; umount -l /run/hung; rm /dev/lun'
}

@test "the script and bench find data between the samples too" {
	lab lab_put 1 $((70 * 1024 + 512))
	plan_for /dev/lab/{0,1}
	assert_script_refuses 'it holds data of an unknown kind'
	offer_for /dev/lab/1 --workload gen-seqwrite-128k
	run -1 --separate-stderr lab unwritten nvmescope bench run /dev/lab/1 --workload gen-seqwrite-128k --stages none \
		--results /tmp/results "${offer[@]}"
	assert_refused 1 'drive-holds-data 70.5M'
}

@test "a bench that failed before its first write reads the drive in full again" {
	local bench=(/dev/lab/1 --workload gen-seqwrite-128k --stages none)
	offer_for "${bench[@]}"
	lab sh -c 'mkdir -p /run/broken; ln -sf /bin/false /run/broken/fio'
	run -1 lab env PATH=/run/broken build/nvmescope bench run "${bench[@]}" "${offer[@]}" --results /tmp/results
	lab sh -c 'ls /tmp/results/raw/left-*'
	lab lab_put 1 $((70 * 1024 + 512))
	run -1 --separate-stderr lab unwritten nvmescope bench run "${bench[@]}" "${offer[@]}" --results /tmp/results
	assert_refused 1 'drive-holds-data 70.5M'
}

lab_mount_for_user() {
	modprobe fuse
	mkdir -p /run/closed
	lab_hold sh -c 'exec 7<>/dev/fuse; mount -i -t fuse -o fd=7,rootmode=40000,user_id=1000,group_id=1000 none /run/closed
		: >/run/held; exec sleep 600'
}

@test "the script tells a user's FUSE mount from a process that it may not examine" {
	local ask=(bash -c 'source user/array/script_checks.sh; is_closed_mount "$1" "$(stat_paths <<<"$1" 2>&1)"' -)
	lab lab_mount_for_user
	run -0 lab "${ask[@]}" /run/closed
	run -1 lab setpriv --bounding-set -sys_ptrace "${ask[@]}" /proc/1/fd/1
	lab eval 'lab_release; umount -l /run/closed'
}

@test "bench's token changes with unsigned data, and an interrupted run resumes more than once" {
	local bench=(/dev/lab/2 --workload gen-randwrite-4k-qd1 --runtime 1h --ramp 0 --size 2M --stages none --no-precondition)
	lab lab_put 2 4
	offer_for "${bench[@]}"
	lab lab_put 2 4
	run -1 --separate-stderr lab unwritten nvmescope bench run "${bench[@]}" "${offer[@]}" --results /tmp/results
	assert_refused 1 wrong-token
	offer_for "${bench[@]}"
	run -0 lab lab_interrupt_bench HUP "${bench[@]}" "${offer[@]}"
	assert_output --partial 'the same command resumes'
	lab lab_interrupt_bench KILL "${bench[@]}" "${offer[@]}"
	lab lab_interrupt_bench TERM "${bench[@]}" "${offer[@]}"
}

lab_stop_governor() {
	lab_govern_rebuild
	kill -STOP "$governor"
	wait_for lab_limits_are 100
	kill -CONT "$governor"
	wait_for lab_limits_are 10
	kill -KILL "$(pgrep -x nvs-watchdog -P "$governor")"
	wait "$governor" || echo "status $?"
	lab_limits_are 100
	cat /tmp/said
}

@test "the limits come back while a governor is stopped, and it ends without its watchdog" {
	run -0 lab lab_stop_governor
	assert_line 'status 1'
	assert_line --partial 'with speeds counted for each member'
	assert_line --partial 'pacing again'
	assert_line --partial 'the watchdog has been killed'
}

lab_govern_check() {
	make_array md0 10 /dev/lab/[0-3]
	"$NVMESCOPE" array rebuild md0 --wait --p99 1ms --floor 100000 --json -o "$OUT/rebuild.json" 2>/tmp/said &
	wait_for grep -q 'waiting for a sync' /tmp/said
	echo check >/sys/block/md0/md/sync_action
	wait $!
	cat /tmp/said /sys/block/md0/md/component_size
}

@test "a RAID-10's check is counted for each member, though md counts the whole array" {
	run -0 lab lab_govern_check
	assert_line --partial 'with speeds counted for the whole array'
	assert_query "$OUT/rebuild.json" '.[0].synced_bytes / 1024 / $kib - 1 | fabs < 0.001' --argjson kib "${lines[-1]}"
}
