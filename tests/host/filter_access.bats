#!/usr/bin/env bats
# That the filter does what it says: whom it cuts off, where it is not, and what a reload changes.
# shellcheck disable=SC2154 # bats sets stderr, and lib/filter the rest
load ../lib/filter

peers() {
	"${on_target[@]}" ss -Htn state established | awk '{ sub(/:[0-9]+$/, "", $4); gsub(/[][]|::ffff:/, "", $4); print $4 }' | sort | xargs
}

# assert_unfiltered 'NAME:REASON ...'
assert_unfiltered() {
	filter status --json >status.json
	assert_equal "$(jq -r '[.unfiltered[] | .name + ":" + .reason] | join(" ")' status.json)" "$1"
	assert_query status.json '.[0] | .unfiltered_interfaces == [.unfiltered[].name]'
}

@test "--cut closes that peer's sockets on either family, and no other peer's, nor the listener" {
	"${on_target[@]}" ip addr add fe80::1/64 dev t0 nodad
	"${on_host[@]}" ip -6 addr flush dev h0 scope link
	"${on_host[@]}" ip addr add fe80::2/64 dev h0 nodad
	filter attach t0 t1 --allow 0.0.0.0/0,::/0 --enforce
	for address in 192.0.2.1 2001:db8::1 fe80::1%h0 198.51.100.1; do stay_connected $address; done
	change=(reload --allow 198.51.100.2 --cut '192.0.2.2,::/0')
	run -0 filter "${change[@]}" --dry-run
	assert_line 'Would close 3 connections.'
	assert_equal "$(peers | wc -w)" 4
	run -0 filter "${change[@]}"
	assert_line 'Closed 3 connections.'
	assert_equal "$(peers)" 198.51.100.2
	connects 198.51.100.1
	is_dropped 192.0.2.1
	run -0 --separate-stderr filter "${change[@]}" --json
	assert_equal "$(jq -c '[.changed, .closed_connections]' <<<"$output")" '[false,0]'
}

@test "--cut closes at once in a trial, closes what a rollback left, and nothing while observing" {
	filter attach t0 t1 --allow 192.0.2.2
	stay_connected 192.0.2.1
	run -0 filter reload --allow 10.0.0.1 --cut 192.0.2.2
	assert_line --partial 'only observes, so --cut does not close the established connection from 192.0.2.2'
	assert_equal "$(peers)" 192.0.2.2

	filter reload --allow 192.0.2.2 --enforce
	run -0 filter reload --allow 198.51.100.2 --cut 192.0.2.2 --rollback-after 1h
	assert_line --partial 'a rollback does not reopen them'
	has_no_connection
	stay_connected 198.51.100.1
	filter reload --rollback-after 0.1
	wait_for status_is '.rollback == "rolled_back"'
	assert_status '.refused_but_connected == ["198.51.100.2"]'
	# It must not block the next change.
	filter reload --allow 192.0.2.2,10.0.0.2
	run -0 --separate-stderr filter reload --cut 198.51.100.2 --json
	assert_equal "$(jq -c '[.changed, .closed_connections]' <<<"$output")" '[true,1]'
	assert_status '.refused_but_connected == []'
	connects 192.0.2.1
}

@test "--cut is refused if the peer could connect again, also by a second NIC to the first one's address" {
	filter attach t0 --allow 0.0.0.0/0 --enforce
	"${on_host[@]}" ip route add 192.0.2.1 via 198.51.100.1 src 198.51.100.2
	stay_connected 192.0.2.1
	run -1 filter reload --allow 192.0.2.2 --cut 198.51.100.2
	assert_line --regexp "nothing was changed: --cut cannot block 198.51.100.2.*: t1 .*filter attach t1"
	allowlist_is 0.0.0.0/0
	assert_equal "$(peers)" 198.51.100.2
	filter attach t0 t1 --allow 192.0.2.2 --cut 198.51.100.2
	has_no_connection
	is_dropped 192.0.2.1
}

@test "a second NIC is named, by which the first one's address is reached, until it is filtered or down" {
	run -0 --separate-stderr filter attach t0 --port 192.0.2.1:4420 --allow 10.0.0.1 --enforce
	assert_line 'Mode: enforce, but NOT on t1. Ports: 1. Prefixes allowed: 1.'
	assert_regex "$stderr" "t1 has no filter, and Linux accepts the target's address there too"
	"${on_host[@]}" ip route add 192.0.2.1 via 198.51.100.1 src 198.51.100.2
	connects 192.0.2.1
	assert_unfiltered t1:other_interface
	run -0 filter status
	assert_line --index 1 --regexp "^Unfiltered  t1 .*'nvmescope filter attach t1'"
	run -0 --separate-stderr filter reload --json
	assert_equal "$(jq -c .unfiltered_interfaces <<<"$output")" '["t1"]'

	# In the same subnet it answers ARP for the address.
	"${on_target[@]}" ip addr add 192.0.2.9/24 dev t1
	assert_unfiltered t1:on_path
	"${on_target[@]}" ip addr del 192.0.2.9/24 dev t1
	run -0 filter attach t1
	assert_line 'Mode: enforce. Ports: 1. Prefixes allowed: 1.'
	is_dropped 192.0.2.1
	filter detach t1
	"${on_target[@]}" ip link set t1 down
	assert_unfiltered ''
}

@test "a bridge's other port is named, and the filter on the bridge itself covers them all" {
	"${on_target[@]}" ip -batch - <<-END
		addr flush t0
		addr flush t1
		link add br0 up type bridge
		link set t0 master br0
		link set t1 master br0
		addr add 192.0.2.1/24 dev br0
	END
	refuses 1 'would-filter-forwarded t1.*tcp/4420' attach t1 --allow 10.0.0.1 --enforce
	filter attach t1 --port 192.0.2.1:4420 --allow 10.0.0.1 --enforce
	connects 192.0.2.1
	assert_unfiltered t0:on_path
	filter detach t1
	wait_for has_no_connection
	filter attach br0 --generic --allow 10.0.0.1 --enforce
	is_dropped 192.0.2.1
	assert_unfiltered ''
}

@test "a port without an address is not enforced where the node routes, and one with it spares what is routed" {
	start unshare --net sleep 600
	guest=$!
	wait_for grep -qx sleep "/proc/$guest/comm"
	"${on_target[@]}" ip link add name t2 up type veth peer name g0 netns "$guest"
	"${on_target[@]}" ip addr add 203.0.113.1/24 dev t2
	nsenter --target "$guest" --net ip -batch - <<-END
		addr add 203.0.113.2/24 dev g0
		link set g0 up
		route add default via 203.0.113.1
	END
	start nsenter --target "$guest" --net busybox nc -ll -p 4420 -e cat
	wait_for grep -q :1144 "/proc/$guest/net/tcp6"
	"${on_host[@]}" ip route add 203.0.113.0/24 via 192.0.2.1
	set_on_target ipv4/conf/t0/forwarding 1
	set_on_target ipv4/conf/t2/forwarding 1

	refuses 1 'would-filter-forwarded t0.*tcp/4420' attach t0 --allow 10.0.0.1 --enforce
	run -0 filter attach t0 --allow 10.0.0.1
	assert_line --partial "give each port the target's address before you enforce"
	refuses 1 'would-filter-forwarded t0.*tcp/4420' reload --enforce
	filter reload --port 192.0.2.1:4420 --enforce
	refuses 1 'would-filter-forwarded t0.*tcp/4420' reload --port 4420
	is_dropped 192.0.2.1
	connects 203.0.113.2
}

@test "forwarding above an interface counts, and holds up neither a revocation nor a restore" {
	"${on_target[@]}" ip -batch - <<-END
		link add br0 type bridge
		link add mv0 link t1 type macvlan
		link set mv0 master br0
	END
	filter attach t0 --allow 192.0.2.2,10.0.0.1 --enforce
	refuses 1 'would-filter-forwarded mv0' attach t1
	set_on_target ipv6/conf/all/forwarding 1
	filter reload --allow 10.0.0.1
	refuses 1 'would-filter-forwarded t0.*tcp/4421' reload --port 4420,4421,8009
	"${on_target[@]}" ip link del t0
	add_link 0 192.0.2
	run -0 filter restore
	assert_line --regexp 'warning: t0 has IP forwarding on'
	is_dropped 192.0.2.1
}

@test "a tunnel over a filtered interface is named, and a macvlan over it is not" {
	filter attach t0 t1 --allow 10.0.0.1 --enforce
	"${on_target[@]}" ip -batch - <<-END
		link add vx0 up type vxlan id 42 dstport 4789 remote 192.0.2.2 dev t0
		addr add 203.0.113.1/25 dev vx0
		link add mv0 link t1 up type macvlan
		addr add 203.0.113.129/25 dev mv0
	END
	"${on_host[@]}" ip -batch - <<-END
		link add vx0 up type vxlan id 42 dstport 4789 remote 192.0.2.1 dev h0
		addr add 203.0.113.2/25 dev vx0
		addr add 203.0.113.130/25 dev h1
	END
	connects 203.0.113.1
	is_dropped 203.0.113.129
	assert_unfiltered vx0:tunnel
	run -0 filter status
	assert_line --partial "'nvmescope filter attach vx0 --tc'"
	wait_for has_no_connection
	filter attach vx0 --tc
	is_dropped 203.0.113.1
	assert_unfiltered ''
	filter detach t1
	assert_unfiltered t1:on_path
}

@test "the metrics name an interface without the filter" {
	filter attach t0 --port 192.0.2.1:4420 --allow 10.0.0.1 --enforce
	"${on_target[@]}" ip link set lo up
	start "${on_target[@]}" "$NVMESCOPE" export --config /dev/null --state-dir "$PWD/state" 2>export.err
	wait_for grep -q serving export.err
	run -0 "${on_target[@]}" curl --silent --fail --noproxy '*' http://127.0.0.1:10164/metrics
	assert_line 'nvmescope_filter_interface_attached{device="t0"} 1'
	assert_line 'nvmescope_filter_interface_attached{device="t1"} 0'
	assert_line 'nvmescope_filter_unfiltered_info{device="t1",reason="other_interface"} 1'
}

# shellcheck disable=SC2016 # for the inner shell
@test "initiators beyond the table are in the totals of status and of the metrics" {
	filter attach t0 --allow 192.0.2.0/24,10.9.0.0/16 --accounting
	"${on_target[@]}" ip link set lo up
	"${on_target[@]}" ip route add 10.9.0.0/16 via 192.0.2.2
	"${on_host[@]}" ip link set lo up
	"${on_host[@]}" ip route add local 10.9.0.0/16 dev lo
	# Each is refused at once, since nothing listens on this protected port.
	for i in {0..1029}; do
		printf 'next\nsilent\nnoproxy = "*"\ninterface = 10.9.%d.%d\nurl = http://192.0.2.1:8009\n' $((i / 250)) $((i % 250 + 1))
	done | tail -n +2 >sources
	run -7 "${on_host[@]}" curl --config sources
	assert_status '(.initiators | length) == 1024 and .accounting_overflows == 6
		and (.unlisted_initiators | .connections == 6 and .departed == 0)'
	run -0 filter status
	assert_line --partial 'Unlisted initiators'
	start "${on_target[@]}" "$NVMESCOPE" export --config /dev/null --state-dir "$PWD/state" 2>export.err
	wait_for grep -q serving export.err
	"${on_target[@]}" curl --silent --fail --noproxy '*' http://127.0.0.1:10164/metrics >metrics
	assert_equal "$(grep ^nvmescope_filter_node_ metrics)" 'nvmescope_filter_node_connections_total 1030'
}

@test "a reload and its dry run list every difference, and keep the checks that the file does not name" {
	filter attach t0 t1 --allow 192.0.2.2,192.0.2.200 --accounting --first-bytes drop --enforce
	printf 'port = 4420\nallow = 192.0.2.0/25 192.0.2.2\n[listener more]\nport = 1\nallow = ::1\n' >policy.ini
	differences='  listener default: port tcp/8009 removed
  listener default: allow 192.0.2.200/32 removed
  listener default: allow 192.0.2.0/25 added
  listener more added
  listener more: port tcp/1 added
  listener more: allow ::1/128 added
Mode: enforce. Ports: 2. Prefixes allowed: 3.'
	run -0 --separate-stderr filter reload --policy policy.ini --dry-run
	assert_output "Would reload."$'\n'"$differences"
	run -0 --separate-stderr filter reload --policy policy.ini
	assert_output "Reloaded."$'\n'"$differences"
	assert_status '.policy | .accounting and .first_bytes == "drop"'

	sed -i '1i accounting = off' policy.ini
	run -0 --separate-stderr filter reload --policy policy.ini --observe --json
	assert_equal "$(jq -c .differences <<<"$output")" \
		'[{"key":"mode","before":"enforce","after":"observe"},{"key":"accounting","before":"on","after":"off"}]'

	# Nor does a learned policy name them.
	filter learn -o learned.ini
	filter reload --policy learned.ini --accounting
	filter reload --policy learned.ini
	assert_status '.policy | .accounting and .first_bytes == "drop"'
}

@test "the default ports do not replace a protected port that is listening" {
	start "${on_target[@]}" busybox nc -ll -p 4421 -e cat
	wait_for grep -q :1145 "/proc/$target/net/tcp6"
	filter attach t0 --port 4421 --allow 10.0.0.1 --enforce
	refuses 1 'would-open-port tcp/4421' reload --policy - <<<'allow = 10.0.0.2'
	refuses 1 'would-open-port tcp/4421' attach t0 --allow 10.0.0.2
	filter reload --allow 10.0.0.2
	assert_status '.policy.listeners[0].ports == ["tcp/4421"]'
	filter reload --port 4420
}

@test "reload --observe stops the drops before it reads the saved state, which may hang" {
	filter attach t0 t1 --allow 10.0.0.1 --enforce
	mv state/filter.state saved
	mkfifo -m 600 state/filter.state
	start filter reload --observe
	connects 192.0.2.1
	# This ends the read.
	exec 5<>state/filter.state
	mv saved state/filter.state
	exec 5>&-
}

@test "restore attaches where it can when one interface refuses, and during a trial" {
	filter attach t0 t1 --allow 192.0.2.2 --enforce
	"${on_target[@]}" rm -r "$PINS"
	"${on_target[@]}" ip link del t0
	"${on_target[@]}" ip link add name t0 type bridge
	wait_for eval '[[ $(program_on t1) == null ]]'
	run -1 filter restore
	assert_line --partial 't0 (driver bridge, MTU 1500) refuses native XDP'
	is_dropped 198.51.100.1
	assert_unfiltered t0:saved

	filter reload --allow 192.0.2.0/24 --rollback-after 1h
	"${on_target[@]}" ip link del t0
	add_link 0 192.0.2
	filter restore
	assert_status '.rollback == "pending" and .unfiltered == []'
}

@test "restore --cut closes a stranger that came first, and leaves one that it cannot keep out" {
	add_link 2 203.0.113
	filter attach t0 t1 --allow 192.0.2.2 --enforce
	"${on_target[@]}" ip link del t1
	add_link 1 198.51.100
	for address in 192.0.2.1 198.51.100.1 203.0.113.1; do stay_connected $address; done
	run -0 filter restore --cut 0.0.0.0/0,::/0
	assert_line --partial 'warning: --cut cannot block 203.0.113.2'
	assert_equal "$(peers)" '192.0.2.2 203.0.113.2'
	is_dropped 198.51.100.1
}

@test "learn -o replaces a policy only if nothing of it is lost" {
	open_queues 1 192.0.2.1 1300
	for text in 'port=4420\nallow=192.0.2.7' 'accounting=on\nport=4420\nallow=192.0.2.2' 'port=4421\nallow=192.0.2.2' \
		'port=4420\nallow=192.0.2.2/24'; do
		printf '%b\n' "$text" | tee earlier >policy.ini
		refuses 1 'would-lose-policy policy.ini' learn --port 4420 -o policy.ini
		refuses 1 'would-lose-policy policy.ini' learn --port 4420 -o policy.ini --json
		cmp earlier policy.ini
	done
	filter learn -o learned.ini
	open_queues 1 2001:db8::1 1300
	filter learn -o learned.ini
	assert_equal "$(grep -c '^allow' learned.ini)" 2
	filter learn --json -o learned.json
	filter learn --json -o learned.json
}

# shellcheck disable=SC2016 # for eval
@test "no output replaces an input or the saved state, and a refused command leaves the earlier file" {
	printf 'port = udp/4791\nallow = 10.0.0.1\n' >policy.ini
	echo 10.0.0.2 >allow
	echo earlier | tee drops.pcap >out
	run -1 filter watch --pcap drops.pcap
	filter attach t0 --policy policy.ini --enforce
	before=$(cat policy.ini allow state/filter.state out)
	run -1 filter reload --observe --policy policy.ini -o policy.ini
	run -1 filter reload --observe --allow-file allow -o ./allow
	run -1 filter reload --observe -o state/filter.state
	run -1 filter status -o state/filter.state
	run -1 filter learn -o state/filter.state
	run -1 filter watch --duration 0.1 --pcap state/filter.state
	run -1 filter attach t9 -o out
	assert_equal "$(cat policy.ini allow state/filter.state out)" "$before"
	assert_status '.mode == "enforce"'

	watch_start --pcap drops.pcap
	send_datagrams 2
	wait_for eval '[[ $(filter replay drops.pcap --json 2>/dev/null | jq .frames) == 2 ]]'
	kill "$watcher"
	wait "$watcher"
	assert_equal "$(<drops.pcap.old) $(stat -c %a drops.pcap)" 'earlier 600'
	cp drops.pcap copy
	run -1 filter replay drops.pcap -o drops.pcap
	cmp copy drops.pcap
}
