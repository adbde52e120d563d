#!/usr/bin/env bats
# `fabric`: --exact, discovery, a connection's identity and disconnect. Each can be run again.
# shellcheck disable=SC2016 # the guest expands these
load ../lib/guest
load ../lib/access_suite
load ../lib/convergence_suite
load ../lib/hosts_suite

POLICY=/var/lib/nvmescope/fabric-policy.ini
exact=(fabric export --exact --nqn "$NQN")
first=(/dev/lab/0 --listen 192.0.2.1 --host "$HOST_NQN" --allow 192.0.2.2)
second=(--host "$OTHER_HOST" --allow 192.0.2.3)

setup_file() {
	guest_start -d 3 -s 16
	fleet eval 'mount -t tmpfs -o mode=755 tmpfs /var/lib; fabric_link 1500; add_hosts'
}

teardown_file() {
	guest_stop
}

teardown() {
	target forget_exports
}

# assert_changes_once ARGUMENT...: and the dry runs say so too.
assert_changes_once() {
	assert_equal "$(fleet changed "$@") $(fleet changed "$@")" 'true false'
}

@test "--exact adds and removes a host and its address, and cuts that host only when told to" {
	lab nvmescope "${exact[@]}" "${first[@]}"
	lab nvmescope filter attach t0 --policy $POLICY --enforce
	fleet as_host 1 connect "$NQN" 192.0.2.1
	kept=$(target peers)
	lab nvmescope "${exact[@]}" "${first[@]}" "${second[@]}"
	fleet as_host 2 connect "$NQN" 192.0.2.1
	fleet_refuses "host-connected 192.0.2.3.*$OTHER_HOST" nvmescope "${exact[@]}" "${first[@]}"
	assert_changes_once "${exact[@]}" "${first[@]}" --cut
	assert_equal "$(target peers)" "$kept"
	run -1 fleet answers 192.0.2.3 192.0.2.1:8009
	assert_equal "$(target eval 'ls $NVMET/hosts')" "$HOST_NQN"
}

lab_discover() {
	on_host nvme "$1" --transport tcp --traddr 192.0.2.1 --hostnqn "$HOST_NQN" --hostid 00000000-0000-4000-8000-000000000001
}

@test "a plain nvme discover and connect-all find every path, and port 8009 serves no I/O" {
	lab export_to_host /dev/lab/0 --listen 192.0.2.1 --listen 2001:db8::1
	run -0 fleet lab_discover discover
	assert_equal "$(grep -c '^trsvcid: 4420' <<<"$output")" 2
	fleet lab_discover connect-all
	assert_equal "$(fleet eval 'cut -d , -f 1,2 /sys/class/nvme-fabrics/ctl/nvme*/address | sort | xargs')" \
		'traddr=192.0.2.1,trsvcid=4420 traddr=2001:db8::1,trsvcid=4420'
	target write_to "$NQN"
	run -1 fleet as_host 1 connect "$NQN" 192.0.2.1:8009
}

lab_discovery_ports() {
	ss -Hltn 'sport = 8009' | awk '{ print $4 }' | sort | xargs
}

# bats test_tags=long
@test "the discovery port follows the exports, returns at a restore, and never opens past the filter" {
	lab export_to_host /dev/lab/0 --listen 192.0.2.1 --listen 2001:db8::1
	tree=$(lab target_tree)
	lab nvmescope fabric close
	assert_equal "$(lab lab_discovery_ports)" ''
	lab clear_target
	assert_changes_once fabric restore
	assert_equal "$(lab target_tree)" "$tree"
	assert_changes_once "${exact[@]}" /dev/lab/0 --listen 2001:db8::1 --host "$HOST_NQN" --allow 2001:db8::2
	assert_equal "$(lab lab_discovery_ports)" '[2001:db8::1]:8009'

	lab nvmescope filter attach t0 --port tcp/4420 --allow 2001:db8::2 --enforce
	assert_findings 'unfiltered tcp/[2001:db8::1]:8009'
	run -0 lab nvmescope fabric export --nqn "$NQN"
	assert_output --partial no-discovery
	assert_equal "$(lab lab_discovery_ports)" ''
	lab eval "nvmescope filter reload --policy $POLICY; nvmescope fabric restore"
	assert_equal "$(lab lab_discovery_ports)" '[2001:db8::1]:8009'
	lab eval 'nvmescope fabric export --nqn $NQN --no-discovery; nvmescope fabric export --nqn $NQN'
	assert_equal "$(lab lab_discovery_ports)" ''
	lab nvmescope fabric export --nqn "$NQN" --discovery
	assert_changes_once fabric unexport "$NQN"
	assert_equal "$(target eval 'find $NVMET/{ports,subsystems} -mindepth 1')" ''
}

# bats test_tags=long
@test "--exact removes namespaces and ports under today's guards, and with --config whole subsystems" {
	any=(--listen 192.0.2.1 --allow-any-host --no-filter)
	lab nvmescope fabric export /dev/lab/{0,1} --nqn "$NQN" --listen 192.0.2.1:4421 "${any[@]}"
	fleet as_host 1 connect "$NQN" 192.0.2.1
	fleet as_host 2 connect "$NQN" 192.0.2.1
	fleet_refuses host-connected nvmescope "${exact[@]}" /dev/lab/0 "${any[@]}"
	fleet_refuses host-connected nvmescope "${exact[@]}" /dev/lab/{0,1} --listen 192.0.2.1:4421 --allow-any-host --no-filter
	assert_changes_once "${exact[@]}" /dev/lab/{0,1} "${any[@]}"
	assert_equal "$(target listeners) $(fleet live_hosts)" '192.0.2.1:4420 host1 host2'

	named=(--listen 192.0.2.1 --host "$HOST_NQN" --no-filter)
	fleet_refuses "host-connected $OTHER_HOST" nvmescope "${exact[@]}" /dev/lab/{0,1} "${named[@]}"
	assert_changes_once "${exact[@]}" /dev/lab/{0,2} "${named[@]}" --cut
	assert_equal "$(target eval 'ls $SUBSYSTEM/namespaces | xargs') $(fleet live_hosts)" '1 3 host1'

	lab nvmescope fabric save -o "$OUT/one.json"
	tree=$(lab target_tree)
	lab nvmescope fabric export /dev/lab/1 --nqn "$NQN.2" --listen 192.0.2.1:4422 --host "$OTHER_HOST" --no-filter
	target eval 'mkdir $NVMET/subsystems/by-hand $NVMET/ports/77 $NVMET/ports/2/ana_groups/5'
	assert_changes_once fabric export --exact --config "$OUT/one.json" --no-filter
	assert_equal "$(lab target_tree)" "$tree"
}

lab_describe_target() {
	target_tree | grep -v 'device_uuid\|attr_serial'
	grep -v '"uuid"\|"serial"' "$STATE"/fabric{.json,-policy.ini}
	nvmescope filter status --json | grep -o '"listeners":.*"deny":\[\]}\]'
}

# lab_kill_exact FIRST LAST: goes back and forth between two targets. Prints how many kills it made.
lab_kill_exact() {
	local point exact=(fabric export --exact --nqn "$NQN" /dev/lab/0 --listen 192.0.2.1)
	local a=(--host "$HOST_NQN" --allow 192.0.2.2) b=(/dev/lab/1 --listen 2001:db8::1 --host "$OTHER_HOST" --allow 192.0.2.3)
	for ((point = $1; point <= $2; point++)); do
		nvmescope "${exact[@]}" "${b[@]}" >/dev/null
		killed_at "$point" "${exact[@]}" "${a[@]}" || break
		nvmescope "${exact[@]}" "${a[@]}" >/dev/null
		lab_describe_target | diff "$OUT/undisturbed" - >&2 || { cat /run/killed.err >&2 && return 1; }
	done
	echo $((point - $1))
}

# bats test_tags=long
@test "--exact is killed at every change; running it again gives the same target and filter" {
	build_killer
	lab nvmescope "${exact[@]}" "${first[@]}"
	lab nvmescope filter attach t0 --policy $POLICY --enforce
	lab lab_describe_target >"$OUT/undisturbed"
	run -0 fleet lab_kill_exact 1 40
	assert [ "$output" -ge 15 -a "$output" -lt 40 ]
}

lab_second_source() {
	local source
	for source in 2 3 3; do
		on_host "$NVMESCOPE" fabric connect "$NQN" 192.0.2.1 --host-nqn "$HOST_NQN" --json -- -i 1 --host-traddr 192.0.2.$source |
			grep -o '"changed":[a-z]*'
	done
}

# bats test_tags=long
@test "a path is its host, id, source and interface too, and disconnect leaves a disk in use a path" {
	lab nvmescope fabric export /dev/lab/0 --nqn "$NQN" --listen 192.0.2.1 --allow-any-host --no-filter
	assert_equal "$(fleet lab_second_source | xargs)" 'changed:true changed:true changed:false'
	fleet as_host 1 connect "$NQN" 192.0.2.1 --host-iface h0
	fleet on_host build/nvmescope fabric connect "$NQN" 192.0.2.1 --host-nqn "$OTHER_HOST"
	assert_equal "$(fleet live_hosts)" 'host1 host1 host1 host2'
	fleet_refuses 'path-differs host1' as_host 1 connect "$NQN" 192.0.2.1 --host-id 00000000-0000-4000-8000-000000000009

	fleet eval 'mkswap -q "$(disk_of $NQN)"; swapon "$(disk_of $NQN)"'
	fleet_refuses 'device-is-swap --force' nvmescope fabric disconnect "$NQN"
	assert_changes_once fabric disconnect "$NQN" 192.0.2.1 --host-nqn "$HOST_NQN"
	assert_equal "$(fleet live_hosts)" host2
	lab swapoff -a
	fleet_refuses device-open eval 'nvmescope fabric disconnect $NQN 3<"$(disk_of $NQN)"'
	assert_changes_once fabric disconnect "$NQN"
	assert_equal "$(fleet live_hosts)" ''
}

# bats test_tags=long
@test "a link-local address is exported, listed as listening, and connected to" {
	lab ip addr replace fe80::1/64 dev t0 nodad
	assert_changes_once fabric export /dev/lab/0 --nqn "$NQN" --listen fe80::1%t0 --allow-any-host --no-filter
	fleet_refuses cannot-listen nvmescope fabric export --nqn "$NQN" --listen '[fe80::1%lo]:4421'
	assert_changes_once fabric connect "$NQN" '[fe80::1%t0]:4420' --host-nqn "$HOST_NQN"
	lab nvmescope fabric status --json -o "$OUT/status.json"
	assert_query "$OUT/status.json" '.[0] | [.ports[].listening, .paths[].state] == [true, "live"]'
}

# bats test_tags=long
@test "a host sees the new size of a file that has grown" {
	lab truncate -s 24M /run/lun
	lab nvmescope fabric export /run/lun --buffered-io --nqn "$NQN" --listen 192.0.2.1 --allow-any-host --no-filter
	fleet as_host 1 connect "$NQN" 192.0.2.1
	lab truncate -s 48M /run/lun
	assert_changes_once fabric export --nqn "$NQN"
	target wait_for eval '[[ $(blockdev --getsz "$(disk_of $NQN)") == 98304 ]]'
}

lab_export_eight() {
	local i runs=()
	for i in {1..8}; do
		truncate -s 4M "/run/lun$i"
		nvmescope fabric export "/run/lun$i" --buffered-io --nqn "$NQN$i" --listen 192.0.2.1 --allow-any-host --no-filter >/dev/null &
		runs+=($!)
	done
	for i in "${runs[@]}"; do wait "$i"; done
}

# bats test_tags=long
@test "eight exports at once wait their turn, and an attribute that the kernel lacks is no change" {
	lab lab_export_eight
	assert_equal "$(target eval 'ls $NVMET/ports/1/subsystems | wc -l; grep -c device $STATE/fabric.json' | xargs)" '8 8'
	lab nvmescope fabric save | jq '.subsystems[0].attr.vendor_id = "0x0"' >"$OUT/newer.json"
	lab nvmescope fabric export --config "$OUT/newer.json" --allow-any-host
	assert_equal "$(fleet changed fabric export --config "$OUT/newer.json" --allow-any-host)" false
}
