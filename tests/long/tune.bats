#!/usr/bin/env bats
# Every way in which a change could wait for a hung drive.
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 LAB_APPEND=nvme_core.io_timeout=600 guest_start -d 4
}

teardown_file() {
	guest_stop
}

setup() {
	lab lab_detune
	hung=$(lab drive 1)
}

lab_detune() {
	local number
	rm -rf "$STATE"
	for number in 0 1; do
		echo mq-deadline >"/sys/block/$(drive $number)/queue/scheduler"
		echo 1 >"/sys/block/$(drive $number)/queue/rq_affinity"
	done
}

lab_stuck() {
	# shellcheck source=tests/lib/stuck.bash
	. tests/lib/stuck.bash
	"$@"
}

lab_schedulers() {
	echo "$(lab_stuck scheduler_of "$(drive 0)") $(lab_stuck scheduler_of "$(drive 1)")"
}

lab_under_load() {
	local load status=0
	while :; do read_blocks /dev/lab/1 20; done &
	load=$!
	"$@" || status=$?
	kill "$load"
	return "$status"
}

@test "a busy drive is tuned, unless one write or passthrough command is stuck in it" {
	for kind in write passthrough; do
		run -0 lab lab_stuck while_stuck 1 $kind lab_under_load nvmescope tune apply
		assert_output --partial "$hung has had a request in flight for"
		assert_equal "$(lab lab_schedulers)" 'none mq-deadline'
	done
	lab lab_under_load nvmescope tune apply
	assert_equal "$(lab lab_schedulers)" 'none none'

	run -1 lab lab_stuck while_stuck 1 flush unshare --time --monotonic 100000 --fork build/nvmescope tune revert
	assert_output --regexp "$hung has had a request in flight for [0-9]{1,2}\.[0-9]+s, so its queue settings were not changed; the journal keeps"
	assert_equal "$(lab lab_schedulers)" 'mq-deadline none'
	lab nvmescope tune revert
	assert_equal "$(lab lab_schedulers)" 'mq-deadline mq-deadline'
}

@test "without BPF no queue is frozen, and the other settings are made" {
	without=(setpriv '--bounding-set=-sys_admin,-bpf' build/nvmescope)
	run -0 lab "${without[@]}" tune plan
	assert_output --partial drive-unchecked
	run -1 lab "${without[@]}" tune apply --read-ahead 1M
	assert_output --partial "cannot tell whether $hung is hung: no privilege"
	assert_equal "$(lab lab_schedulers) $(lab cat "/sys/block/$hung/queue/read_ahead_kb")" 'mq-deadline mq-deadline 1024'
	run -0 lab "${without[@]}" tune revert
	refute_output --partial queue-freezing
}

# The kernel loads a scheduler's module between our check and its freeze. The drive hangs just then.
# lab_hang_in_write SCHEDULER: leaves apply running, as $apply, with its output through a pipe.
lab_hang_in_write() {
	local usual number
	usual=$(</proc/sys/kernel/modprobe)
	for number in 0 1 2 3; do [[ $(drive $number) != nvme0n1 ]] || first=$number; done
	echo mq-deadline >/sys/block/nvme0n1/queue/scheduler
	rm -f /run/{asked,go,ended}
	printf '#!/bin/sh\n: >/run/asked; until [ -e /run/go ]; do /bin/sleep 0.1; done; exec %s "$@"\n' "$usual" >/run/modprobe
	chmod +x /run/modprobe
	echo /run/modprobe >/proc/sys/kernel/modprobe
	"$NVMESCOPE" tune apply --scheduler "$1" > >(cat && touch /run/ended) 2>&1 &
	apply=$!
	wait_for test -e /run/asked
	echo "$usual" >/proc/sys/kernel/modprobe
	stick "$first" read
	touch /run/go
}

lab_outlast_write() {
	local apply first status=0
	lab_hang_in_write kyber
	wait "$apply" || status=$?
	wait_for test -e /run/ended
	echo "apply: $status, and the last drive has $(scheduler_of nvme3n1)"
	nvmescope tune revert 2>&1 || echo "revert: $?"
	unstick "$first"
	wait_for grep -q '\[kyber\]' /sys/block/nvme0n1/queue/scheduler
	nvmescope tune revert
	echo "at last: $(scheduler_of nvme0n1)"
}

@test "apply ends if a drive hangs between the check and the write, and revert undoes the late change" {
	run -0 lab lab_stuck lab_outlast_write
	assert_output --partial 'the kernel has blocked for 10 seconds on the change of /sys/block/nvme0n1/queue/scheduler'
	assert_line 'apply: 1, and the last drive has kyber'
	assert_line 'revert: 1'
	assert_line 'at last: mq-deadline'
}

lab_kill_in_write() {
	local apply first
	lab_hang_in_write bfq
	wait_for sh -c "grep -qs freeze_queue /proc/[0-9]*/wchan"
	kill -KILL "$apply"
	wait "$apply" || echo "apply: $?"
	wait_for test -e /run/ended
	flock --nonblock "$STATE/tuning.lock" echo 'the lock is free'
	unstick "$first"
	wait_for grep -q '\[bfq\]' /sys/block/nvme0n1/queue/scheduler
	nvmescope tune revert
	echo "at last: $(scheduler_of nvme0n1)"
}

@test "apply can be killed while the kernel blocks on its write" {
	run -0 lab lab_stuck lab_kill_in_write
	assert_line 'apply: 137'
	assert_line 'the lock is free'
	assert_line 'at last: mq-deadline'
}

lab_mirror() {
	mdadm --create /dev/md0 --quiet --run --assume-clean --metadata=1.2 --level=1 --raid-devices=2 --size=16M "$@"
}

lab_replace() {
	replace "$(node_of LAB0)" "$(node_of LAB2)" 2>&1
}

@test "replace does not suspend an array that has a stuck write in a member" {
	lab lab_mirror /dev/lab/{0,1}
	run -1 lab lab_stuck while_stuck 1 write lab_replace
	assert_output --regexp "$hung has had a request in flight for .*, and mdadm would pause all I/O of md0"
	assert_equal "$(lab ls /sys/block/md0/slaves | wc -l)" 2
	lab lab_replace
	assert_equal "$(lab ls /sys/block/md0/slaves)" "$(printf '%s\n' "$hung" "$(lab drive 2)" | sort)"
}

@test "the default minimum sync speed does not override a lower maximum" {
	lab sh -c 'echo 20000 >/sys/block/md0/md/sync_speed_max'
	run -0 lab nvmescope tune apply --live-only
	assert_output --partial sync-speed-capped
	assert_equal "$(lab cat /sys/block/md0/md/sync_speed_min)" '1000 (system)'
	lab nvmescope tune apply --live-only --sync-speed-max 60000
	assert_equal "$(lab cat /sys/block/md0/md/sync_speed_min)" '50000 (local)'
	lab start_afresh
}

lab_policy() {
	cat "/sys/block/$(drive fabric)/device/iopolicy"
}

lab_connect() {
	fabric_link 1500
	export_to_host /dev/lab/3 --listen 192.0.2.1 --state-dir /tmp/exports
	connect_host 192.0.2.1
	lab_set_policy queue-depth 2>/dev/null || true
}

lab_set_policy() {
	echo "$1" >"/sys/block/$(drive fabric)/device/iopolicy"
}

@test "the default multipath policy replaces only numa, and a named one replaces any" {
	lab lab_connect
	chosen=$(lab lab_policy) # queue-depth, where the kernel has it
	lab nvmescope tune apply --live-only
	assert_equal "$(lab lab_policy)" "$chosen"
	lab nvmescope tune apply --live-only --multipath-policy round-robin
	assert_equal "$(lab lab_policy)" round-robin
	lab sed -i 's/^version = 2/version = 1/' /var/lib/nvmescope/tune.conf
	lab nvmescope tune apply --live-only
	assert_equal "$(lab lab_policy)" "$chosen"
	lab lab_set_policy numa
	lab nvmescope tune apply --live-only
	assert_equal "$(lab lab_policy)" round-robin
}

# The drive under the target keeps the next read, which comes from the initiator.
lab_hang_target() {
	local status=0
	stick 3 read read_blocks /dev/lab/fabric 1
	"$@" || status=$?
	unstick 3 || true
	return "$status"
}

@test "a fabric path with a stuck request is skipped" {
	path=$(lab sh -c 'basename /sys/block/nvme*c*n1')
	run -0 lab lab_stuck lab_hang_target nvmescope tune apply
	assert_output --partial "$path has had a request in flight for"
	assert_equal "$(lab cat "/sys/block/$path/queue/rq_affinity")" 1
}

@test "replace does not suspend an array that has a stuck request on a member's fabric path" {
	path=$(lab sh -c 'basename /sys/block/nvme*c*n1')
	lab lab_mirror /dev/lab/{0,fabric}
	run -1 lab lab_stuck lab_hang_target lab_replace
	assert_output --regexp "$path has had a request in flight for .*, and mdadm would pause all I/O of md0"
	lab stop_arrays
}

lab_unexport() {
	local status=0
	stick 3 read read_blocks /dev/lab/fabric 1
	nvmescope fabric unexport "$NQN" --cut --state-dir /tmp/exports 2>&1 || status=$?
	grep -qs "$NQN" /tmp/exports/fabric.json || echo "unexport: $status, and it is no longer saved"
	qemu_io 3 'resume stuck'
	disconnect_host
}

@test "unexport ends although the exported drive is hung" {
	run -0 lab lab_stuck lab_unexport
	assert_output --partial 'the kernel has blocked for 10 seconds on the change of /sys/kernel/config/nvmet/'
	assert_line 'unexport: 1, and it is no longer saved'
}
