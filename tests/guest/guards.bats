#!/usr/bin/env bats
# kernels: 6.12
# What keeps a command from writing over data. tests/long/guards.bats has the rarer ways, and more of the script.
# shellcheck disable=SC2016,SC2154 # the guest's variables; bats sets stderr, and guards.bash the rest
load ../lib/guest
load ../lib/guards

setup_file() {
	guest_start -d 3
}

teardown_file() {
	guest_stop
}

teardown() {
	lab eval 'lab_undo; start_afresh'
}

@test "a drive is in use while a container or its generic node has it open for writing" {
	plan_for /dev/lab/{0,1}
	lab lab_hold_in_container /dev/lab/0
	assert_both_refuse 'device-open process [0-9]+'
	assert_export_refuses /dev/lab/0 'device-open [0-9]+'
	lab lab_release
	lab lab_hold_open "/dev/$(lab drive 0 | sed s/nvme/ng/)"
	assert_create_refuses 'device-open [0-9]+.*controller or generic node'
}

# bats test_tags=long
@test "while an export's name is gone, no drive is offered for writing" {
	lab lab_export_by_lost_link /dev/lab/2
	run -1 --separate-stderr lab nvmescope bench run /dev/lab/2 --workload gen-seqwrite-128k
	assert_refused 1 "read-only-target nqn.2026-01.example:lab.*'/dev/lun'.*namespaces/1"
	refute_regex "$stderr" '--token [0-9a-f]{12}'
	lab eval 'echo 0 >/sys/kernel/config/nvmet/subsystems/$NQN/namespaces/1/enable'
	offer_for /dev/lab/2 --workload gen-seqwrite-128k
}

@test "data between the samples is found before the first write" {
	lab lab_put 1 $((70 * 1024 + 512))
	plan_for /dev/lab/{0,1}
	assert_create_refuses 'drive-holds-data 70.5MB?.*--wipe'
	run -1 --separate-stderr lab env PATH=/nowhere build/nvmescope array create "${drives[@]}" --token "$token"
	assert_refused 1 program-missing
	lab sh -c 'printf "#!/bin/sh\nsleep 600 &\necho \$! >/run/holder; : >/run/held\n" >/run/hook; chmod +x /run/hook'
	lab create "${drives[@]}" --wipe /dev/lab/1 --inventory /run/inventory.json --hook /run/hook
	# What the hook has left running does not keep the lock.
	lab sh -c 'kill -0 "$(cat /run/holder)" && test -e "$1" && flock --nonblock "$1" true' sh /var/lib/nvmescope/create.lock
}

# bats test_tags=long
@test "a killed bench resumes by the same command, until somebody else writes to the drive" {
	local bench=(/dev/lab/2 --workload gen-randwrite-4k-qd1 --runtime 1h --ramp 0 --size 2M --stages none --no-precondition)
	offer_for "${bench[@]}"
	assert_equal "${offer[0]}" --token
	lab lab_interrupt_bench KILL "${bench[@]}" "${offer[@]}"
	lab nvmescope bench run "${bench[@]}" "${offer[@]}" --results /tmp/results --dry-run
	lab lab_put 2 4
	run -1 --separate-stderr lab unwritten nvmescope bench run "${bench[@]}" "${offer[@]}" --results /tmp/results
	assert_refused 1 drive-holds-data
}

lab_kill_governor() {
	lab_govern_rebuild
	kill -KILL "$governor"
	wait_for lab_limits_are 100
	wait_for lab_has_no_watchdog
	nvmescope array rebuild --restore 2>&1
}

# bats test_tags=long
@test "the limits come back when a governor is killed" {
	run -0 --separate-stderr lab lab_kill_governor
	assert_output ''
}
