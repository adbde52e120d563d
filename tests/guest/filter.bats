#!/usr/bin/env bats
# The kernel's own initiator and target, with fio verifying its data, through the enforcing filter.
load ../lib/guest
load ../lib/guest_filter

setup_file() {
	# The virtio NIC is wired to nothing. Quick grace periods shorten a thousand reloads.
	LAB_SYSTEMD=1 LAB_APPEND=rcupdate.rcu_expedited=1 \
		LAB_QEMU_ARGS='-netdev hubport,id=nowhere,hubid=0 -device virtio-net-pci,netdev=nowhere,romfile=' guest_start -d 1
	guest lab_export
}

# through_filter MTU VLAN ADDRESS 'CONNECT OPTIONS' FIO_OPTION...
through_filter() {
	local options
	read -ra options <<<"$4"
	lab_fabric link "$1" "$2"
	lab_filter attach t0 --allow 192.0.2.2,2001:db8::2 --enforce --first-bytes drop --accounting
	lab_connect "$3" "${options[@]}"
	lab_no_merges
	lab_fio "${@:5}"
	lab_conclude
}

@test "IPv4 at MTU 1500, with disk data that looks like bad PDUs" {
	# An ICReq with the wrong length, a type that does not exist, and a command of length 0.
	guest through_filter 1500 '' 192.0.2.1 '' --verify=pattern \
		--verify_pattern=0x0000800081000000ff00ff00ffffffff0400480000000000aa
	assert_unharmed
	assert_followed
}

# bats test_tags=long
@test "IPv6 on a VLAN at MTU 9000, with both digests" {
	guest through_filter 9000 100 2001:db8::1 '--hdr-digest --data-digest'
	assert_unharmed
	assert_followed
	assert_status '.verdicts[] | select(.reason == "allowed") | .bytes / .frames > 1600'
}

reloads_under_load() {
	local fio
	lab_fabric bond 9000
	lab_connect 192.0.2.1
	# The two policies share no prefix, port entry or position in the tables.
	printf 'first_bytes = drop\nallow = 192.0.2.2\n' >/run/a.ini
	printf '[listener a]\nport = 1\nallow = ::1\n[listener b]\nport = 192.0.2.1:4420\nallow = 10.0.0.0/8 192.0.2.0/25\n' >/run/b.ini
	lab_fio --verify_backlog=8 --time_based --runtime=280 --iodepth=1 --bssplit=4k/50:32k/50 --thinktime=50ms \
		--trigger-file=/run/enough &
	fio=$!
	wait_for grep -qE '^( +[0-9]+){4} +[1-9]' "/sys/block/$(drive 0)/stat"
	lab_filter attach bond0 --policy /run/a.ini --enforce
	build/reload-loop 1000 /run/b.ini /run/a.ini >/run/reloads.json 2>/run/reloads.err || tail -n 1 /run/reloads.err >&2
	cp /run/reloads.json "$OUT"
	kill -0 $fio
	touch /run/enough
	wait $fio
	lab_conclude
}

# bats test_tags=long
@test "a bond at MTU 9000: attached mid-stream, then 1,000 reloads under load" {
	guest reloads_under_load
	assert_query "$OUT/reloads.json" 'length == 1000 and all(.changed and .mode == "enforce")'
	assert_unharmed
	assert_status '.handshakes.syn == 0'
}

lab_as_stranger() {
	ip netns exec host nvme "$1" -t tcp -a 192.0.2.1 -s 4420 --host-traddr 192.0.2.66 \
		--hostnqn nqn.2026-01.example:stranger --hostid 00000000-0000-4000-8000-000000000066 "${@:2}"
}

admit_one_host() {
	lab_fabric link 1500
	ip -n host addr add 192.0.2.66/24 dev h0
	lab_connect 192.0.2.1
	lab_filter learn -o "$OUT/learned.ini"
	lab_filter attach t0 --policy "$OUT/learned.ini"
	lab_as_stranger discover
}

@test "a learned policy refuses a stranger's connect and discovery, and cannot cut the initiator" {
	run -0 guest admit_one_host
	assert_line --partial 'nqn.2026-01.example:lab'
	assert_equal "$(grep -E '^(port|allow)' "$OUT/learned.ini" | xargs)" 'port = tcp/4420 allow = 192.0.2.2/32'
	grep -q 'admits any host to nqn.2026-01.example:lab' "$OUT/learned.ini"
	run -1 guest lab_filter reload --enforce --allow 192.0.2.66
	assert_output --regexp 'would cut the established connection from 192.0.2.2:[0-9]+ to tcp/192.0.2.1:4420'
	run -0 guest lab_filter reload --port 4421 --dry-run
	assert_line --partial 'nvmet has the port tcp/4420'
	guest lab_filter reload --enforce
	run ! guest lab_as_stranger discover
	run ! guest lab_as_stranger connect -n nqn.2026-01.example:lab
	guest dmesg --clear # of the stranger's failures
	guest read_blocks /dev/lab/fabric 10
	guest lab_conclude
	assert_status '.dropped >= 2 and [.denied_sources[].address] == ["192.0.2.66"]'
}

# bats test_tags=long
@test "a bond and its members exclude each other, and an uncovered member is named" {
	guest lab_fabric bond 1500
	run -0 guest lab_filter attach t0
	assert_line --partial 't1 has no filter, unlike another member of its bond'
	run -1 guest lab_filter attach bond0
	assert_output --partial 'choose the bond or its members'
	guest lab_filter detach t0
	guest ip link add name bond1 type bond mode broadcast
	run -1 guest lab_filter attach bond0 bond1
	assert_line --partial 'a bond must be balance-rr'
	run -0 guest ip link show
	refute_output --partial xdp
}

attach_to_virtio() {
	modprobe virtio_net
	local nic=(/sys/bus/virtio/drivers/virtio_net/virtio*/net/*)
	ip link set dev "${nic[0]##*/}" mtu "$1"
	lab_filter attach "${nic[0]##*/}"
	lab_filter detach "${nic[0]##*/}"
}

# bats test_tags=long
@test "both XDP modes load; a driver without multi-buffer XDP works if the MTU allows, or says why not" {
	guest build/nvmescope check --json -o "$OUT/check.json"
	assert_query "$OUT/check.json" '[.[0].xdp_modes[] | select(.available).name] == ["multi-buffer", "single-buffer"]'
	run -0 guest attach_to_virtio 1500
	assert_line --partial '(driver virtio_net): while XDP is attached, even in observe mode, it has no hardware GRO'
	run guest attach_to_virtio 9000
	# virtio_net has it from 6.3.
	if [[ $(guest uname -r) == 6.1.* ]]; then
		assert_failure 1
		assert_line --regexp 'driver virtio_net, MTU 9000.*: MTU too large to enable XDP; XDP requires MTU less than.*needs multi-buffer XDP'
	else
		assert_success
	fi
}

attach_to_bond() {
	lab_fabric link 1500
	modprobe bonding max_bonds=0
	ip link add name bond0 type bond mode broadcast
	ip link set t0 down
	ip link set t0 master bond0
	lab_filter attach bond0
}

# bats test_tags=long
@test "attaching to a bond tells of its members' driver, and a refusal of its mode" {
	run -1 guest attach_to_bond
	assert_line --partial 'warning: t0 (driver veth)'
	assert_line --regexp 'bond0 \(driver bonding, MTU 1500\) refuses native XDP: .*a bond must be balance-rr'
}

boot_with_unit() {
	local unit=nvmescope-filter.service
	lab_fabric link 1500
	lab_filter attach t0 --allow 192.0.2.2 --enforce
	rm -r /sys/fs/bpf/nvmescope-filter
	install -D build/nvmescope /usr/local/bin/nvmescope
	mkdir -p "/run/systemd/system/$unit.d"
	cp "tools/systemd/$unit" /run/systemd/system
	# The lab's systemd reaches none of the usual targets.
	printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/$unit.d/lab.conf"
	wait_for eval '! ip link show t0 | grep xdp >/dev/null'
	systemctl start --job-mode=ignore-dependencies $unit
	systemctl reload --job-mode=ignore-dependencies $unit
	systemctl stop --job-mode=ignore-dependencies $unit
	lab_filter status --json -o "$OUT/status.json"
}

# bats test_tags=long
@test "the systemd unit restores the policy and the mode, and stopping it detaches nothing" {
	guest boot_with_unit
	assert_status '.mode == "enforce" and .interfaces[0].name == "t0" and .policy.listeners[0].allow == ["192.0.2.2/32"]'
}
