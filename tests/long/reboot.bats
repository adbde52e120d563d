#!/usr/bin/env bats
# A node with systemd and udev, through two reboots. Each test goes on from the one before.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/access_suite
load ../lib/hosts_suite
load ../lib/node_suite

TLS_NQN=nqn.2026-01.example:tls
array=(/dev/lab/{0..3} --wipe=/dev/lab/{0..3} --no-fs --assume-clean)
export=(fabric export --exact /dev/md/data0 --nqn "$NQN" --listen 192.0.2.1 --host "$HOST_NQN" --allow 192.0.2.2)
! has_keys || export+=(--dhchap-key "$KEYS/dhchap1")

setup_file() {
	node_start -d 6
}

teardown_file() {
	guest_stop
}

lab_identity() {
	cat "$SUBSYSTEM"/{attr_serial,namespaces/1/device_uuid} "/sys/block/$(md_of data0)/md/uuid"
}

lab_names() {
	readlink /dev/lab/{0..3}
}

lab_reads_back() {
	wait_for disk_of "$NQN" >/dev/null
	dd if="$(disk_of "$NQN")" bs=1M skip=8 count=4 iflag=direct status=none | cmp - /var/data
}

# The state of units that wait and retry is settled only once they are active.
reboot() {
	guest_reboot "$@"
	lab wait_for systemctl is-active --quiet nvmescope-connect
	lab systemctl is-active nvmescope-{filter,tune,fabric,export}
	assert_equal "$(target lab_identity)" "$(<"$OUT/identity")"
	fleet lab_reads_back
}

scrape() {
	lab curl --silent --fail --noproxy '*' http://127.0.0.1:10164/metrics
}

assert_only_right_keys_connect() {
	has_keys || return 0
	local wrong
	for wrong in '' "--dhchap-key=$KEYS/dhchap2"; do
		run -1 fleet as_host 1 connect "$NQN" 192.0.2.1 --host-iface h0 ${wrong:+"$wrong"}
	done
	for wrong in '' "--tls-key=$KEYS/tls2"; do
		run -1 fleet as_host 1 connect $TLS_NQN 192.0.2.1:4421 --host-iface h0 ${wrong:+"$wrong"}
	done
	assert_equal "$(fleet live_hosts)" 'host1 host1'
	target write_to $TLS_NQN
}

@test "a node is built, and only the right keys connect" {
	lab token_of array plan "${array[@]}" >"$OUT/token"
	lab nvmescope array create "${array[@]}" --token "$(<"$OUT/token")"
	lab nvmescope tune apply --persist
	lab nvmescope "${export[@]}"
	lab nvmescope filter attach t0 --policy /var/lib/nvmescope/fabric-policy.ini --enforce
	lab systemctl enable --quiet nvmescope-export
	connect 1 1 --persist
	fleet eval 'head -c 4M /dev/urandom >/var/data; wait_for disk_of $NQN
		dd if=/var/data of="$(disk_of $NQN)" bs=1M seek=8 oflag=direct conv=fsync,nocreat status=none'
	if has_keys; then
		lab systemctl enable --now --quiet tlshd tlshd-host
		lab nvmescope fabric export --exact /dev/lab/4 --nqn $TLS_NQN --listen 192.0.2.1:4421 --host "$HOST_NQN" --allow 192.0.2.2 \
			--tls-key "$KEYS/tls1" --dhchap-key "$KEYS/dhchap1"
		fleet as_host 1 connect $TLS_NQN 192.0.2.1:4421 --tls-key "$KEYS/tls1" --dhchap-key "$KEYS/dhchap1" --persist
	fi
	target lab_identity >"$OUT/identity"
	assert_only_right_keys_connect
	lab journalctl --no-pager >"$OUT/journal.txt"
	assert_no_key_in "$OUT/journal.txt"
}

@test "after a reboot that renames the drives, all is back, in order, and only the right keys connect" {
	names=$(lab lab_names)

	reboot
	assert_not_equal "$(lab lab_names)" "$names"
	lab nvmescope array status
	assert [ "$(lab systemctl show -P ExecMainExitTimestampMonotonic nvmescope-filter)" -lt \
		"$(lab systemctl show -P ExecMainStartTimestampMonotonic nvmescope-fabric)" ]
	run -1 fleet answers 192.0.2.5 192.0.2.1:4420
	fleet answers 192.0.2.2 192.0.2.1:8009
	run -0 scrape
	assert_line --regexp '^nvmescope_array_missing_slots.* 0$'
	assert_only_right_keys_connect
	lab nvmescope fabric status --check
}

lab_scrub_has_ended() {
	[[ $(systemctl show -P ActiveState nvmescope-scrub) == @(inactive|failed) ]]
}

@test "the timer's service checks the array" {
	lab systemctl start nvmescope-scrub
	lab wait_for lab_scrub_has_ended
	run -0 lab journalctl --unit nvmescope-scrub --no-pager
	assert_line --partial 'Mismatches: 0 sectors, in all of md'
	assert_equal "$(lab systemctl show -P Result nvmescope-scrub)" success
}

@test "with a drive missing it comes up degraded and says so, and building it again changes nothing" {
	reboot 2
	run -3 lab nvmescope array status
	assert_line --regexp '^md[0-9]+: degraded, raid10, 3 of 4 members'
	run -0 scrape
	assert_line --regexp '^nvmescope_array_missing_slots.* 1$'
	lab wait_for eval 'nvmescope tune verify >/dev/null'
	run -0 lab nvmescope array create "${array[@]}" --token "$(<"$OUT/token")" --json
	assert_output --regexp '"changed":false.*data0 lacks 1 of its members'
	assert_equal "$(fleet changed "${export[@]}")" false
}

lab_is_tuned() {
	[[ $(cat /sys/block/nvme*/mq/../queue/rq_affinity | sort -u) == 2 ]]
}

lab_plug_again() {
	echo 1 >"/sys/block/$(drive 5)/device/device/remove"
	echo 1 >/sys/bus/pci/rescan
	wait_for test -b /dev/lab/5
}

@test "tuning is back, and a drive and a path that appear later get it too" {
	lab wait_for lab_is_tuned
	lab nvmescope tune verify
	lab lab_plug_again
	lab wait_for lab_is_tuned
	connect 1 1 --host-iface h0
	lab wait_for lab_is_tuned
	lab nvmescope tune verify
}

@test "under udev, destroy refuses the exported array, and then leaves nothing to assemble" {
	target_refuses device-exported nvmescope array destroy data0 --dry-run
	lab eval 'nvmescope fabric disconnect $NQN; nvmescope fabric unexport $NQN'
	lab nvmescope array destroy data0 --token "$(lab token_of array destroy data0 --dry-run)"
	lab udevadm settle
	assert_equal "$(lab eval 'wipefs /dev/lab/{0,1,3}; grep -h "^md\|ARRAY" /proc/mdstat /etc/mdadm/mdadm.conf || true')" ''
}
