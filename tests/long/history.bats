#!/usr/bin/env bats
# The history beside live commands, on a disk that fails, and with a clock that is set; and asking
# drives for their health.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start -d 5
}

teardown_file() {
	guest_stop
}

# scenario COMMAND...: in the guest, with the helpers and an empty history.
scenario() {
	guest lab_scenario "$@"
}

lab_scenario() {
	# shellcheck source=tests/lib/history.bash
	. tests/lib/history.bash
	use_faults
	fsfreeze --unfreeze /mnt 2>/dev/null || true
	! mountpoint -q /mnt || wait_for umount /mnt
	stop_arrays
	rm -rf "$HISTORY"
	"$@"
}

# past STATUS COMMAND...: into $OUT/past.json, from the mark "begin" to the mark "end".
past() {
	rm -f "$OUT/past.json"
	run "-$1" "$ROOT/build/sanitized/nvmescope" "${@:2}" --history "$OUT/history" --since "$(<"$OUT/begin.time")" \
		--until "$(<"$OUT/end.time")" --json -o "$OUT/past.json"
}

lab_watch_slow_drive() {
	local status=0
	make_array md0 10 /dev/lab/{0..3}
	# md would write its superblocks just after the live run.
	echo 0 >/sys/block/md0/md/safe_mode_delay
	exporter_start --history "$HISTORY" --with mirror,errors,why,health --by size,cgroup
	drive_limit 2 20
	mark begin
	"$NVMESCOPE" diagnose --json -o "$OUT/live.json" -- fio --name=job --filename=/dev/md0 --direct=1 --rw=randwrite \
		--ioengine=libaio --iodepth=2 --number_ios=300 --output=/dev/null || status=$?
	drive_release 2
	mark end
	await_history
	exporter_stop
	copy_history
	((status == 3))
}

@test "a live diagnose and the history of its span have the same counts and findings" {
	local essence='.[0] | [.outcome, [.findings[] | select(.severity != "info") | [.severity, .id, .subject]], .ios,
		[.busy_disks[].device]]'
	scenario lab_watch_slow_drive
	past 3 diagnose
	assert_equal "$(query "$OUT/past.json" "$essence")" "$(query "$OUT/live.json" "$essence")"
	assert_query "$OUT/past.json" '.[0].findings[0].subject == $name' --arg name "$(guest drive 2)"
}

lab_record_on_drive() {
	make_xfs /dev/lab/4
	mount /dev/lab/4 /mnt
	HISTORY=/mnt/history
	exporter_start --history $HISTORY -d /dev/lab/0 --pin-dir /run/pins --state-dir /run/state
	await_history
	mark begin
}

# lab_read_and_scrape TOTAL: ten reads more, which the very next scrape must have.
lab_read_and_scrape() {
	read_blocks /dev/lab/0 10
	scrape_shows 'io_latency_seconds_count.*"read"' "$1"
}

lab_history_is_up() {
	scrape_shows 'collector_up.collector="history"' "$1"
}

lab_finish() {
	wait_for lab_history_is_up 1
	mark end
	await_history
	scrape "$OUT/metrics"
	exporter_stop
	copy_history
}

# A reset of a frozen drive would hang the emulator, so it is released after 20 s.
lab_hold_up_history() {
	lab_record_on_drive
	fsfreeze --freeze /mnt
	lab_read_and_scrape 10
	wait_for lab_history_is_up 0
	lab_read_and_scrape 20
	"$NVMESCOPE" history list --history $HISTORY --json -o "$OUT/frozen.json"
	fsfreeze --unfreeze /mnt
	wait_for lab_history_is_up 1

	drive_freeze 4
	(sleep 20 && drive_release 4) &
	lab_read_and_scrape 30
	wait_for lab_history_is_up 0
	lab_read_and_scrape 40
	wait $!
	lab_finish
}

@test "while its file system is frozen or its drive hangs, scrapes go on, it can be read, and nothing is lost" {
	scenario lab_hold_up_history
	assert_query "$OUT/frozen.json" '.[0].held != []'
	grep -qx 'nvmescope_history_dropped_seconds_total 0' "$OUT/metrics"
	assert_equal "$(grep -c 'filesystem-not-responding' "$OUT/export.err")" 2
	past 0 diagnose
	assert_query "$OUT/past.json" '.[0] | .ios == 40 and .not_recorded == []'
}

lab_fill_disk() {
	lab_record_on_drive
	dd if=/dev/zero of=/mnt/big bs=4M oflag=direct status=none 2>/dev/null || true
	dd if=/dev/zero of=/mnt/rest bs=4k status=none 2>/dev/null || true
	wait_for lab_history_is_up 0
	lab_read_and_scrape 10
	"$NVMESCOPE" history list --history $HISTORY --json -o "$OUT/full.json"
	rm /mnt/big
	lab_finish
}

@test "while its disk is full, scrapes go on, it can be read, and what is dropped is counted and shown" {
	scenario lab_fill_disk
	assert_query "$OUT/full.json" '.[0].held != []'
	past 0 history list
	assert_query "$OUT/past.json" '.[0].not_recorded | all(.reason == "dropped" or .reason == "not_recorded") and $dropped > 0 and
		(total(.[] | [.end, .start] | map(.[:19] + "Z" | fromdate) | .[0] - .[1]) - $dropped | fabs <= 2)' \
		--argjson dropped "$(sed -n 's/^nvmescope_history_dropped_seconds_total //p' "$OUT/metrics")"
}

# Without -f, XFS's shutdown drops all that is not on the drive yet.
lab_cut_power() {
	lab_record_on_drive
	lab_read_and_scrape 10
	sleep 8
	mark end
	xfs_io -x -c shutdown /mnt
	kill_exporter
	wait_for umount /mnt
	mount /dev/lab/4 /mnt
	copy_history
}

@test "a power cut loses only the last few seconds" {
	scenario lab_cut_power
	past 0 diagnose
	assert_query "$OUT/past.json" '.[0] | .ios == 10 and (.end[:19] + "Z" | fromdate) > $cut - 6' --argjson cut "$(tr -d @ <"$OUT/end.time")"
}

lab_step_clock_and_fail_member() {
	make_array md0 1 /dev/lab/{0,1}
	exporter_start --history "$HISTORY" -d md0
	mark begin
	read_blocks /dev/md0 10
	await_history
	date --set '+1 hour' >/dev/null
	mdadm --quiet /dev/md0 --fail /dev/lab/1
	read_blocks /dev/md0 10
	await_history
	lab_finish
}

@test "a step of the clock is a gap, and an array's changes are listed" {
	scenario lab_step_clock_and_fail_member
	past 3 diagnose
	assert_query "$OUT/past.json" '.[0] | [.not_recorded[].reason] == ["clock_set"] and [.incidents[].id] == ["array-degraded"]
		and ([.events[] | [.subject, .property, .to]] | contains([["md0", "condition", "degraded"], ["md0", "member " + $name, "faulty"]]))' \
		--arg name "$(guest drive 1)"
	past 3 report
	assert_query "$OUT/past.json" '.[0].recordings | totals(map(.total) | rows("array"; "md0"; "read")).count == 20'
}

lab_controller() {
	local name
	name=$(drive "$1")
	echo "${name%n1}"
}

lab_counts_unreadable() {
	scrape "$OUT/troubled" && (($(grep -c '^nvmescope_drive_health_readable.* 0$' "$OUT/troubled") == $1))
}

# The first controller says that it is being reset, and opening the second never returns.
lab_ask_troubled_drives() {
	local state tracing=/sys/kernel/tracing
	state=/sys/class/nvme/$(lab_controller 0)/state
	echo resetting >/run/resetting
	mkfifo /run/hangs
	mount --bind /run/resetting "$state"
	mount --bind /run/hangs "/dev/$(lab_controller 1)"
	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	echo 'qid == 0' >$tracing/events/nvme/nvme_setup_cmd/filter
	echo 1 >$tracing/events/nvme/nvme_setup_cmd/enable
	exporter_start --with health --health-interval 1s
	set_warning 2 2
	wait_for scrape_shows drive_critical_warning 2
	set_warning 2 0
	wait_for scrape_shows drive_critical_warning 0
	wait_for lab_counts_unreadable 2
	cp $tracing/trace "$OUT/commands"
	echo 0 >$tracing/events/nvme/nvme_setup_cmd/enable
	umount "$state"
	wait_for scrape_shows drive_health_readable 4
	exporter_stop
	umount --lazy "/dev/$(lab_controller 1)"
}

@test "a controller that is not live gets no command, and one that hangs holds up nothing" {
	scenario lab_ask_troubled_drives
	grep -q "^nvmescope_drive_health_readable{device=\"$(guest drive 1)\".* 0$" "$OUT/troubled"
	run -1 grep -E " ($(guest lab_controller 0)|$(guest lab_controller 1)):" "$OUT/commands"
	# A drive without the OCP log is asked for it once.
	run -0 grep -c " $(guest lab_controller 3):.*get_log_page" "$OUT/commands"
	assert [ "$output" -gt 3 ]
	assert_equal "$(grep -c " $(guest lab_controller 3):.*get_log_page cdw10=c0" "$OUT/commands")" 1
}

# lab_into NAME ARGUMENT...
lab_into() {
	"$NVMESCOPE" "${@:2}" --json -o "$OUT/$1.json" || (($? == 3))
}

lab_use_failing_drives() {
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	set_warning 0 4
	set_warning 1 2
	set_warning 2 8
	lab_into plan array plan /dev/lab/{2,3} --no-fs --wipe /dev/lab/2 --wipe /dev/lab/3
	make_array md0 1 /dev/lab/{0,1}
	lab_into replace array replace /dev/lab/0 /dev/lab/2 --wipe --dry-run
	lab_into audit audit
	lab_into diagnose diagnose --duration 1
	lab_into unasked diagnose --duration 1 --no-health
	screen_open 120 60 "$NVMESCOPE" top --stages device
	screen_shows ' DEVICE '
	screen_keys 3
	screen_shows "drive-failing $(drive 0)" "drive-hot $(drive 1)" 'array-at-risk md0'
	screen_close
}

@test "diagnose, audit, top, array plan and array replace name failing and hot drives" {
	local names file
	scenario lab_use_failing_drives
	names=(--arg first "$(guest drive 0)" --arg hot "$(guest drive 1)" --arg new "$(guest drive 2)")
	for file in diagnose audit; do
		assert_query "$OUT/$file.json" '[["drive-failing", $first], ["drive-hot", $hot], ["array-at-risk", "md0"]]
			- [.[0].findings[] | [.id, .subject]] == []' "${names[@]}"
	done
	for file in plan replace; do
		assert_query "$OUT/$file.json" '[.[0].findings[] | select(.id == "drive-failing") | [.severity, .subject]] == [["critical", $new]]' "${names[@]}"
	done
	assert_query "$OUT/unasked.json" '.[0] | .findings == [] and any(.unchecked[]; .id == "drive-failing")'
}
