#!/usr/bin/env bats
# The last release tunes a node, exports a drive and attaches the filter, and a host connects. This build takes over.
# The tests build on one another.
load ../lib/guest

RELEASE=7db2b91
NQN=nqn.2026-01.example:lab

setup_file() {
	RELEASED=$("$ROOT/tools/build-release" $RELEASE)
	export RELEASED
	guest_start -d 2
	lab lab_detune
	lab lab_settings >"$OUT/untuned"
	lab lab_set_up_with "$RELEASED"
}

teardown_file() {
	guest_stop
}

lab_detune() {
	local queue
	for queue in /sys/block/nvme*/queue; do
		echo mq-deadline >"$queue/scheduler"
		echo 1 >"$queue/rq_affinity"
		echo 512 >"$queue/read_ahead_kb"
	done
}

lab_settings() {
	grep . /sys/block/{"$(drive 0)","$(drive 1)"}/queue/{scheduler,rq_affinity,read_ahead_kb,iostats}
}

lab_set_up_with() {
	export NVMESCOPE=$1
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	fabric_link 1500
	ip -n host addr add 192.0.2.66/24 dev h0
	nvmescope tune apply
	export_to_host /dev/lab/0 --listen 192.0.2.1
	nvmescope filter attach t0 --policy "$STATE/fabric-policy.ini" --accounting --enforce
	connect_host 192.0.2.1
	write_blocks /dev/lab/fabric 100
	lab_peers >"$OUT/peers"
	nvmescope filter status --json -o "$OUT/released.json"
}

# A host that had to connect again would have new source ports.
lab_peers() {
	ss -Htn state established | awk '{ print $4 }' | sort
}

lab_program() {
	ip link show t0 | grep -oP 'prog/xdp id \K[0-9]+'
}

lab_stranger_connects() {
	ip netns exec host curl --silent --noproxy '*' --interface 192.0.2.66 --connect-timeout 2 http://192.0.2.1:4420/
}

lab_while_verifying() {
	local load
	fio_job /dev/lab/fabric --rw=randwrite --size=2M --verify=crc32c --verify_fatal=1 --verify_state_save=0 --verify_backlog=32 \
		--time_based --runtime=6 &
	load=$!
	wait_for pgrep -f -- '--name=job' >/dev/null
	"$@"
	wait "$load"
}

WRITES='[.initiators[].commands[] | select(.name == "write").count] | add'
NEW_FIELDS='.new_connections = "off" | .listeners[].deny = []'

@test "the release's filter is read as it runs, with its policy and its counters" {
	lab nvmescope filter status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" ".[0] | .mode == \"enforce\" and .policy == (\$old[0].policy | $NEW_FIELDS) and (.policy.listeners | length) == 1
		and .frames >= \$old[0].frames and .frames > 100 and ($WRITES) == 100" --slurpfile old "$OUT/released.json"
}

@test "a reload replaces the release's program under load, and loses no connection and no count" {
	before=$(lab lab_program)
	lab lab_while_verifying nvmescope filter reload
	now=$(lab lab_program)
	assert_not_equal "$now" "$before"
	assert_equal "$(lab lab_peers)" "$(<"$OUT/peers")"
	lab nvmescope filter status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" ".[0] | .mode == \"enforce\" and .dropped == 0 and .policy == (\$old[0].policy | $NEW_FIELDS)
		and \$fio[0].jobs[0].write.total_ios > 0 and ($WRITES) == 100 + \$fio[0].jobs[0].write.total_ios" \
		--slurpfile old "$OUT/released.json" --slurpfile fio "$OUT/fio.json"

	# 28 is curl's status for a timeout.
	run -28 lab lab_stranger_connects
	lab nvmescope filter status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0] | .dropped > 0 and [.denied_sources[].address] == ["192.0.2.66"]'
}

@test "the release's export is repeated without a change, extended, and guarded while its host is connected" {
	tree=$(lab target_tree)
	lab nvmescope fabric status --check
	lab export_to_host /dev/lab/0 --listen 192.0.2.1
	assert_equal "$(lab target_tree)" "$tree"
	run --separate-stderr lab nvmescope fabric unexport $NQN
	assert_refused 1 'host-connected 192.0.2.2'
	lab nvmescope fabric export /dev/lab/1 --nqn $NQN
	assert_equal "$(lab cat "/sys/kernel/config/nvmet/subsystems/$NQN/namespaces/2/enable")" 1
	lab read_blocks /dev/lab/fabric 10
	assert_equal "$(lab lab_peers)" "$(<"$OUT/peers")"
}

@test "the release's tuning is brought up to date, and reverts to what was there before it" {
	now=$(lab lab_settings)
	assert_not_equal "$now" "$(<"$OUT/untuned")"
	lab nvmescope tune apply
	lab nvmescope tune verify
	lab nvmescope tune revert
	assert_equal "$(lab lab_settings)" "$(<"$OUT/untuned")"
}

lab_remove_all() {
	disconnect_host
	wait_for eval '[[ -z $(lab_peers) ]]'
	nvmescope fabric unexport "$NQN"
	nvmescope filter detach t0
}

@test "all that the release set up can be removed" {
	lab lab_remove_all
	assert_equal "$(lab find /sys/kernel/config/nvmet/{ports,subsystems} -mindepth 1)" ''
	run ! lab lab_program
	lab test ! -e /sys/fs/bpf/nvmescope-filter
}

lab_boot_after() {
	export NVMESCOPE=$1
	ip netns del host
	wait_for test ! -e /sys/class/net/t0
	rm -rf "$STATE"
	fabric_link 1500
	export_to_host /dev/lab/0 --listen 192.0.2.1
	nvmescope filter attach t0 --policy "$STATE/fabric-policy.ini" --enforce
	target_tree >"$OUT/tree"
	clear_target
	rm -r /sys/fs/bpf/nvmescope-filter
	wait_for eval '! lab_program'
}

@test "what the release saved comes back after a boot" {
	lab lab_boot_after "$RELEASED"
	lab nvmescope filter restore
	lab nvmescope fabric restore
	assert_equal "$(lab target_tree)" "$(<"$OUT/tree")"
	lab connect_host 192.0.2.1
	lab read_blocks /dev/lab/fabric 10
	lab nvmescope filter status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0] | .mode == "enforce" and .dropped == 0 and .reasons.allowed > 10'
}

lab_attach_with() {
	nvmescope filter detach t0
	ip -n host addr add 192.0.2.66/24 dev h0
	"$1" filter attach t0 --port tcp/192.0.2.1:4420 --allow 192.0.2.2 --enforce
}

# curl gets no answer that it understands, but its status is 28 only if it cannot connect.
lab_stranger_is_refused() {
	local status=0
	lab_stranger_connects || status=$?
	((status == 28))
}

@test "each program reads the other's tables, and the release's pending rollback and refusals outlast the upgrade" {
	lab lab_attach_with "$RELEASED"
	before=$(lab lab_program)
	lab nvmescope filter allow 192.0.2.65 192.0.2.67 2001:db8::7
	assert_equal "$(lab lab_program)" "$before"
	lab lab_stranger_is_refused
	lab read_blocks /dev/lab/fabric 10

	lab "$RELEASED" filter reload --allow 192.0.2.0/24 --rollback-after 45
	lab nvmescope filter reload
	assert_not_equal "$(lab lab_program)" "$before"
	lab nvmescope filter status --json -o "$OUT/trial.json"
	assert_query "$OUT/trial.json" '.[0] | .rollback == "pending" and .dropped > 0 and .denied_sources[0].frames == .dropped'
	run ! lab lab_stranger_is_refused

	sleep "$(query "$OUT/trial.json" '.[0].rollback_in_s | ceil')"
	lab lab_stranger_is_refused
	lab read_blocks /dev/lab/fabric 10
	lab nvmescope filter status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0] | .rollback == "rolled_back" and .dropped > $trial[0].dropped
		and [.denied_sources[] | .address, .frames] == ["192.0.2.66", .dropped]' --slurpfile trial "$OUT/trial.json"
}
