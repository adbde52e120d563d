#!/usr/bin/env bats
# Kernels that lack a hook, or on which one never fires: tests/lib/alter-hooks.c stands for them.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest

setup_file() {
	mkdir -p "$OUT"
	"${CC:-cc}" -D_GNU_SOURCE -shared -fPIC -o "$OUT/alter-hooks.so" "$ROOT/tests/lib/alter-hooks.c"
	cat >"$OUT/altered" <<-END
		#!/bin/sh
		LD_PRELOAD=$OUT/alter-hooks.so exec build/nvmescope "\$@"
	END
	chmod +x "$OUT/altered"
	LAB_FAULTS=1 guest_start
	guest make_array md0 1 /dev/lab/{0,1}
	DRIVE2=$(guest drive 2)
	export DRIVE2
}

teardown_file() {
	guest_stop
}

# lab_altered VARIABLE=WORDS COMMAND...
lab_altered() {
	# shellcheck disable=SC2163 # it is an assignment
	export "$1"
	NVMESCOPE=$OUT/altered
	"${@:2}"
}

# assert_unmatched PATTERN...: the gaps of that kind, in order, with "..." for their common words.
assert_unmatched() {
	assert_equal "$(query "$OUT/trace.json" 'topology.gaps[] | select(test("matched none")) | sub("it is attached, but has matched none of"; "...")')" \
		"$(printf '%s\n' "$@")"
}

lab_use_drive() {
	trace_start -d /dev/lab/2 "$@"
	read_blocks /dev/lab/2 50
	trace_stop
}

@test "cpu works on a kernel without batches" {
	guest lab_altered ABSENT_HOOKS='nvme_pci_complete_batch nvme_queue_rqs' lab_use_drive --with cpu
	assert_trace 'total(.[].cpu.interrupt.commands) == 50 and totals(rows).count == 50 and (topology.gaps | all(test("attach to") | not))'
}

@test "an absent hook is named, and costs only what depends on it" {
	guest lab_altered ABSENT_HOOKS='nvme_poll nvme_change_ctrl_state blk_mq_complete_request' \
		lab_use_drive --stages all --with errors --with all
	assert_trace '[topology.gaps[] | select(test("attach"))] == [
		("collector errors: cannot attach to nvme_change_ctrl_state", "collector cpu: cannot attach to nvme_poll",
			"stage complete: cannot attach to blk_mq_complete_request") + ": this kernel does not have that hook"]
		and [totals(rows("queue", "submit", "device"; env.DRIVE2)).count] == [150] and last.events == [] and lost == {}'
	run --separate-stderr guest lab_altered ABSENT_HOOKS=nvme_sq "$OUT/altered" trace --with cpu --duration 0.1
	assert_refused 1 'hook-missing cpu.*nvme_sq'
	run guest lab_altered ABSENT_HOOKS=raid1_end_write_request "$OUT/altered" check
	assert_line --regexp '^mirror +no +cannot attach to raid1_end_write_request: this kernel does not have that hook$'
	assert_line --regexp '^cpu +yes '
}

lab_use_everything() {
	use_faults
	drive_break 2 read 80 1
	trace_start --stages all --with all -i 0.3
	read_blocks /dev/md0 50
	write_blocks /dev/md0 50
	for _ in {1..5}; do
		dd if=/dev/lab/2 of=/dev/null bs=4k skip=10 count=1 iflag=direct status=none 2>/dev/null || true
	done
	trace_stop
	drive_mend 2
}

lab_stay_idle() {
	trace_start --stages all --with all -i 0.3 -d md0
	read_blocks /dev/lab/2 100
	trace_stop
}

@test "hooks that work, and silent ones on idle disks, give no gap" {
	guest lab_use_everything
	assert_unmatched
	guest lab_altered SILENT_PROGRAMS='rq_issue bio_queue member_chosen command_reaped' lab_stay_idle
	assert_unmatched
}

@test "each stage and collector says when it matches nothing of a disk's I/O" {
	local members
	members=$(guest bash -c 'ls -v /sys/block/md0/slaves' | paste -sd' ' | sed 's/ /, /')
	guest lab_altered SILENT_PROGRAMS='member_chosen attempt_ended command_reaped reap_remote reap_request enter_one enter_batch' lab_use_everything
	assert_unmatched "stage "{submit,complete}": ... the I/O on $members" \
		"collector mirror: ... the "{'waits (md_wait)',reads,writes}" on md0" \
		"collector errors: ... the failed requests on $DRIVE2" "collector cpu: ... the I/O on $members"
	assert_regex "$(<"$OUT/trace.err")" 'nvmescope: collector mirror: it is attached, but has matched none of the reads on md0'
	guest lab_altered SILENT_PROGRAMS='rq_complete bio_complete' traced_fio '--stages array,queue,device' /dev/md0 --rw=write --number_ios=50
	assert_unmatched 'stage array: ... the I/O on md0' "stage "{queue,device}": ... the I/O on $members"
	guest lab_altered SILENT_PROGRAMS=lean_complete lab_use_drive --lean
	assert_unmatched "stage device: ... the I/O on $DRIVE2"
}

# With no addresses in the map, md's own bios are known to no program.
lab_check_array_unrecognized() {
	local map
	wait_for no_disk_maps
	trace_start -d md0 --with background -i 0.3
	map=$(bpftool map show name background_ends | sed -n 's/:.*array.*//p')
	# shellcheck disable=SC2046 # one byte per word
	bpftool map update id "$map" key 0 0 0 0 value $(printf '0 %.0s' {1..64})
	echo 4000 | tee /sys/block/md0/md/sync_speed_{min,max} >/dev/null
	echo check >/sys/block/md0/md/sync_action
	trace_reports 'matched none'
	echo idle >/sys/block/md0/md/sync_action
	trace_stop
}

@test "background says when it matches nothing of a check" {
	guest lab_check_array_unrecognized
	assert_unmatched "collector background: ... the resync's I/O on md0"
}

lab_serve() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	fabric_link 1500
	fabric_export /dev/lab/3 192.0.2.1
	fabric_connect 192.0.2.1
}

@test "target says when it matches nothing of the hosts' commands, but not for local I/O" {
	guest lab_serve
	guest lab_altered SILENT_PROGRAMS=command_parsed traced_fio '--stages target' /dev/lab/3 --rw=read --number_ios=100
	assert_unmatched
	guest lab_altered SILENT_PROGRAMS=command_parsed traced_fio '--stages target' /dev/lab/fabric --rw=read --number_ios=100
	assert_unmatched "stage target: ... the commands on the target's connections"
	guest traced_fio '--stages target -d /dev/lab/2' /dev/lab/fabric --rw=read --number_ios=100
	assert_unmatched
}

@test "diagnose lists a collector that matches nothing as not checked" {
	run guest lab_altered SILENT_PROGRAMS=member_chosen "$OUT/altered" diagnose -d md0 -- \
		dd if=/dev/md0 of=/dev/null bs=4k count=300 iflag=direct
	assert_line --partial 'not checked: unmatched-io (collector mirror: it is attached, but has matched'
	refute_line --regexp '^nothing wrong:'
}

lab_top_and_read() {
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	screen_open 120 50 SILENT_PROGRAMS=bio_queue "$OUT/altered" top -d md0 -i 1
	screen_shows md0
	read_blocks /dev/md0 50
	screen_keys 3
	screen_shows 'stage array: it is attached, but has matched none of the I/O on md0'
	screen_close
}

@test "top lists a stage that matches nothing among its gaps" {
	guest lab_top_and_read
}

lab_scrape_shows() {
	curl -fsS --noproxy '*' http://127.0.0.1:10164/metrics >"$OUT/metrics" 2>/dev/null && grep -qF "$1" "$OUT/metrics"
}

lab_export_and_read() {
	"$NVMESCOPE" export --listen 127.0.0.1:10164 --with mirror 2>/dev/null &
	wait_for lab_scrape_shows 'nvmescope_collector_up{collector="mirror"} 1'
	read_blocks /dev/md0 50
	wait_for lab_scrape_shows 'nvmescope_collector_up{collector="mirror"} 0'
	grep '^nvmescope_collector_up.* 0$' "$OUT/metrics"
}

@test "the exporter marks a collector that matches nothing as down" {
	run -0 guest lab_altered SILENT_PROGRAMS=member_chosen lab_export_and_read
	assert_output 'nvmescope_collector_up{collector="mirror"} 0'
}
