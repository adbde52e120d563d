#!/usr/bin/env bats
# Names, and drives, paths and modules that come and go during a trace.
load ../lib/guest

setup_file() {
	# Beside three plain drives, one with two controllers.
	truncate -s 64M "$BATS_FILE_TMPDIR/dual"
	LAB_QEMU_ARGS="-device nvme-subsys,id=s,nqn=dual -device nvme,id=pa,serial=DUAL,subsys=s \
		-device nvme,id=pb,serial=DUAL,subsys=s -blockdev driver=file,node-name=m,filename=$BATS_FILE_TMPDIR/dual \
		-device nvme-ns,drive=m,bus=pa,nsid=1,shared=on" guest_start -d 3
}

teardown_file() {
	guest_stop
}

# lab_named SERIAL: the namespace that has this serial number now.
lab_named() {
	local disk serial
	for disk in /sys/block/nvme*; do
		[[ -b /dev/${disk##*/} ]] || continue
		read -r serial <"$disk/device/serial" || continue
		[[ $serial != "$1" ]] || { echo "${disk##*/}" && return; }
	done
	return 1
}

lab_unplug() {
	echo 1 >"/sys/block/$(lab_named "$1")/device/device/remove"
}

lab_rescan() {
	local serial
	echo 1 >/sys/bus/pci/rescan
	for serial; do wait_for lab_named "$serial" >/dev/null; done
}

lab_has_two_paths() {
	local paths=(/sys/block/"${1%n1}"c*n1)
	((${#paths[@]} == 2))
}

lab_read_over_both_paths() {
	local name
	wait_for lab_named DUAL >/dev/null
	name=$(lab_named DUAL)
	wait_for lab_has_two_paths "$name"
	echo round-robin >"/sys/block/$name/device/iopolicy"
	trace_start -d "/dev/$name" --stages all
	taskset -c 0 dd if="/dev/$name" of=/dev/null bs=4k count=200 iflag=direct status=none
	trace_stop
	echo "$name"
	build/nvmescope trace -d "$name" -- dd if="/dev/$name" of=/dev/null bs=4k count=2 iflag=direct status=none 2>/dev/null
}

@test "multipath rows name the namespace and the hidden path" {
	run -0 guest lab_read_over_both_paths
	assert_trace '([rows.device] | unique) == [$name] and lost == {}
		and ([rows] | group_by([.stage, .path]) | map(totals(.[]).count)) == [range(8) | 100]
		and ([rows.path] | unique) == [topology.drives[].path]
		and all(topology.drives[]; .path == ($name | sub("n1$"; "")) + (.controller | sub("nvme"; "c")) + "n1")' \
		--arg name "${lines[0]}"
	assert_line --regexp "^${lines[0]}/nvme[0-9]c[0-9]n1 +read +1 "
}

lab_address() {
	cat "/sys/block/$(lab_named "$1")/device/address"
}

# The drives are bound again in the other order, so that each gets the name that the other had.
lab_swap_names() {
	local driver=/sys/bus/pci/drivers/nvme low=LAB0 high=LAB1 name low_address high_address
	[[ $(lab_named $low) < $(lab_named $high) ]] || low=LAB1 high=LAB0
	name=$(lab_named $low) low_address=$(lab_address $low) high_address=$(lab_address $high)
	trace_start -i 0.2
	read_blocks "/dev/$name" 30
	echo "$low_address" >$driver/unbind
	echo "$high_address" >$driver/unbind
	echo "$high_address" >$driver/bind
	wait_for lab_named $high >/dev/null
	trace_follows "$name"
	read_blocks "/dev/$name" 500
	echo "$low_address" >$driver/bind
	wait_for lab_named $low >/dev/null
	trace_stop
	echo "$name $low $high"
}

@test "a drive that takes another's name starts from zero, under its own serial number" {
	local name old new
	run -0 guest lab_swap_names
	read -r name old new <<<"$output"
	# The new drive may also show the kernel's reading of its partition table.
	assert_trace '([.[].topology.drives[]? | {key: "\(.diskseq)", value: .serial}] | from_entries) as $serials
		| [rows("device"; $name; "read")] | group_by(.diskseq) | map([$serials["\(.[0].diskseq)"], totals(.[]).count])
		| length == 2 and .[0] == [$old, 30] and .[1][0] == $new and .[1][1] >= 500 and .[1][1] < 510' \
		--arg name "$name" --arg old "$old" --arg new "$new"
	assert_trace 'any(.[].topology.drives[]?; .serial == $old and .state == "gone")' --arg old "$old"
}

lab_return_under_new_name() {
	local before held
	before=$(lab_named LAB2)
	trace_start -d "$before" -i 0.2
	exec {held}<"/dev/$before"
	lab_unplug LAB2
	lab_rescan LAB2
	trace_follows "$(lab_named LAB2)"
	write_blocks "/dev/$(lab_named LAB2)" 40
	trace_stop
	exec {held}<&-
	echo "$before $(lab_named LAB2)"
}

# bats test_tags=long
@test "-d follows a drive that is pulled while open and returns under another name" {
	local before after
	run -0 guest lab_return_under_new_name
	read -r before after <<<"$output"
	assert_not_equal "$before" "$after"
	assert_trace 'totals(rows("device"; $name; "write")).count == 40' --arg name "$after"
}

# lab_reset NAME POLL_QUEUES
lab_reset() {
	echo "$2" >/sys/module/nvme/parameters/poll_queues
	nvme reset "/dev/$(basename "$(readlink "/sys/block/$1/device")")"
}

# A controller can regain only the queues that it had when it was found.
lab_take_queue_away() {
	echo 1 >/sys/module/nvme/parameters/poll_queues
	lab_unplug LAB0
	lab_rescan LAB0
	name=$(lab_named LAB0)
	lab_reset "$name" 0
	[[ ! -e /sys/block/$name/mq/2 ]]
}

# lab_read_on_queue_1 NAME COUNT: which CPU has that queue depends on the kernel.
lab_read_on_queue_1() {
	taskset -c "$(<"/sys/block/$1/mq/1/cpu_list")" dd if="/dev/$1" of=/dev/null bs=4k count="$2" iflag=direct status=none
}

lab_reset_with_more_queues() {
	local name
	lab_take_queue_away
	trace_start -d "$name" --by queue --stages all --with errors -i 0.2
	lab_read_on_queue_1 "$name" 60
	trace_signal STOP
	lab_reset "$name" 1
	fio_job "/dev/$name" --rw=randread --ioengine=io_uring --hipri --number_ios=15
	trace_signal CONT
	trace_reports '"queue":2,"type":"poll"'
	lab_read_on_queue_1 "$name" 70
	fio_job "/dev/$name" --rw=randread --ioengine=io_uring --hipri --number_ios=80
	trace_stop
}

# bats test_tags=long
@test "a reset that adds a queue is counted, keeps the old counts, and loses only what the queue did unseen" {
	guest lab_reset_with_more_queues
	assert_trace '([rows | select(.op == "read")] | group_by([.stage, .queue]) | map([.[0].queue, totals(.[]).count]) | unique)
		== [[1, 130], [2, 80]] and ([rows.diskseq] | unique | length) == 1 and lost == {no_slot: 15}'
	assert_trace '[.[].events[] | select(.kind == "reset") | [.device, .count]] == [[topology.drives[0].controller, 1]]'
}

# shellcheck disable=SC2154 # screen_shows sets screen
lab_top_through_reset() {
	local name
	# shellcheck source=tests/lib/screen.bash
	. tests/lib/screen.bash
	lab_take_queue_away
	screen_open 80 50 build/nvmescope top -d "$name" -i 1h
	screen_keys n
	screen_shows "^>$name "
	lab_read_on_queue_1 "$name" 500
	screen_keys Enter
	top_step
	lab_read_on_queue_1 "$name" 60
	lab_reset "$name" 1
	echo change >"/sys/block/$name/uevent"
	screen_keys n
	screen_shows '^2 of 3 idle'
	echo "$screen"
	screen_close
}

# bats test_tags=long
@test "top has an open drive's four stages and its queue, also across a reset that replaces its maps" {
	local stage
	run -0 guest lab_top_through_reset
	for stage in queue submit device complete; do
		assert_line --regexp "^$stage +read +60 "
	done
	# The one busy queue has the whole drive's IOPS.
	assert_line --regexp "^ +1  default  [01] +[0-9]+ +$(awk '$1 == "device" { print $4 }' <<<"$output") "
}

# bats test_tags=long
@test "check finds that every stage and collector loads" {
	guest modprobe -a nvmet-tcp raid10
	guest build/nvmescope check --json -o "$OUT/check.json"
	assert_query "$OUT/check.json" '.[0] | .schema == 1
		and [.stages[] | select(.available).name] == ["target", "file", "volume", "array", "queue", "submit", "device", "complete"]
		and [.collectors[] | select(.available).name] == ["mirror", "background", "errors", "cpu", "tcp", "why"]
		and (.stages[] | select(.name == "submit").detail | test("nvme_queue_rq and nvme_queue_rqs"))'
}

lab_nothing_is_attached() {
	[[ $(bpf_objects link) == '[]' ]] && no_disk_maps
}

lab_kill_with_command() {
	local child
	trace_start --stages all -- sh -c "echo \$\$ >$OUT/child; exec sleep 600"
	wait_for test -s "$OUT/child"
	child=$(<"$OUT/child")
	if lab_nothing_is_attached; then return 1; fi
	trace_signal KILL
	wait_for lab_nothing_is_attached
	kill "$child"
}

# bats test_tags=long
@test "SIGKILL leaves nothing attached, even while the command lives on" {
	guest lab_kill_with_command
}

lab_load_driver_late() {
	trace_start --stages all -i 0.2
	modprobe nvme
	wait_for lab_named LAB0 >/dev/null
	trace_follows "$(lab_named LAB0)"
	write_blocks "/dev/$(lab_named LAB0)" 25
	trace_stop
}

lab_unload_drivers() {
	modprobe -r nvme
}

# bats test_tags=long
@test "without the nvme module, submit is refused by name; with all, it starts when the module does" {
	guest lab_unload_drivers
	run --separate-stderr guest build/nvmescope trace --stages device,submit --duration 0.1
	assert_refused 1 'module-not-loaded modprobe nvme'
	run -0 guest build/nvmescope check
	assert_line --regexp '^submit +no +the nvme module is not loaded'

	guest lab_load_driver_late
	assert_regex "$(<"$OUT/trace.err")" 'stage submit: the nvme module is not loaded'
	assert_trace 'totals(rows | select(.stage == "submit" and .op == "write")).count == 25
		and (topology.gaps | any(test("submit")) | not)'
}
