#!/usr/bin/env bats
# kernels: 6.1
# The filter at tc ingress, in front of the kernel's target. Linux 6.1 has no tcx.
load ../lib/guest
load ../lib/guest_filter

setup_file() {
	guest_start -d 1
	guest lab_export
}

lab_xdp_filter() {
	# shellcheck source=tools/env.sh
	. tools/env.sh
	xdp_filter "$@"
}

# lab_knock ADDRESS [SOURCE]: prints whether a connection is made.
lab_knock() {
	ip netns exec host perl tests/lib/connect.pl --flood --from "${2:-0.0.0.0}" "$1"
}

after_gro() {
	lab_fabric link 9000
	ethtool -K t0 gro on
	ip -n host addr add 192.0.2.66/24 dev h0
	tc qdisc add dev t0 clsact
	tc filter add dev t0 ingress prio 5 protocol all u32 match u32 0 0 action ok
	lab_filter attach t0 --tc --allow 192.0.2.2 --enforce --first-bytes drop --accounting >&2
	lab_connect 192.0.2.1
	lab_no_merges
	lab_fio
	lab_conclude
	lab_knock 192.0.2.1 192.0.2.66
	tc -s filter show dev t0 ingress prio 5 | awk '$1 == "Sent" { print ($4 > 100) }'
	rm -r /sys/fs/bpf/nvmescope-filter
	lab_knock 192.0.2.1 192.0.2.66
	lab_filter restore --cut 192.0.2.66 >&2
	lab_knock 192.0.2.1 192.0.2.66
}

@test "verified I/O passes after GRO, a later tc filter sees it, and the filter ends with its pins" {
	run -0 --separate-stderr guest after_gro
	assert_equal "${lines[*]}" '0 1 1 0'
	assert_unharmed tc
	assert_followed
}

# beside_xdp_filter FIRST: it blocks .77, and ours .66.
beside_xdp_filter() {
	local source
	lab_fabric link 1500
	for source in 66 77; do ip -n host addr add "192.0.2.$source/24" dev h0; done
	[[ $1 != ours ]] || lab_filter attach t0 --tc --allow 192.0.2.2,192.0.2.77 --enforce >&2
	lab_xdp_filter load t0 --mode native --policy allow --features ipv4
	lab_xdp_filter ip --mode src 192.0.2.77
	[[ $1 == ours ]] || lab_filter attach t0 2>&1 | grep -o -- '--tc.*xdp-in-use' >&2 || ((PIPESTATUS[1] == 0))
	lab_filter attach t0 --tc --allow 192.0.2.2,192.0.2.77 --enforce >&2
	for source in 2 66 77; do lab_knock 192.0.2.1 "192.0.2.$source"; done
	lab_filter detach t0 >&2
	for source in 66 77; do lab_knock 192.0.2.1 "192.0.2.$source"; done
	lab_xdp_filter unload t0
}

# bats test_tags=long
@test "it works beside xdp-filter, attached in either order" {
	for first in ours theirs; do
		run -0 --separate-stderr guest beside_xdp_filter $first
		assert_equal "${lines[*]}" '1 0 0 1 0'
		guest lab_reset
	done
}

# in_tunnel KIND OPTION...: the target is 10.0.0.1, and allows .2 but not .66.
in_tunnel() {
	ip link add name tunnel up type "$@" local 192.0.2.1 remote 192.0.2.2
	ip -n host link add name tunnel up type "$@" local 192.0.2.2 remote 192.0.2.1
	ip addr add 10.0.0.1/24 dev tunnel
	for source in 2 66; do ip -n host addr add "10.0.0.$source/24" dev tunnel; done
	lab_filter attach tunnel --tc --allow 10.0.0.2 --enforce >&2
	lab_filter watch --duration 4 --pcap "$OUT/tunnel.pcap" 2>"$OUT/watch.err" &
	wait_for grep -qs watching "$OUT/watch.err"
	for source in 2 66; do lab_knock 10.0.0.1 "10.0.0.$source"; done
	wait $!
	rm "$OUT/watch.err"
	lab_filter replay "$OUT/tunnel.pcap" --json -o "$OUT/replay.json"
	lab_filter detach tunnel >&2
	ip link del tunnel
	ip -n host link del tunnel
}

# bats test_tags=long
@test "it reads tunnels that have no Ethernet header, whatever comes before the packet" {
	guest lab_fabric link 1500
	for tunnel in ipip gre 'gre key 7 csum'; do
		# shellcheck disable=SC2086 # several words
		run -0 --separate-stderr guest in_tunnel $tunnel
		assert_equal "$tunnel: ${lines[*]}" "$tunnel: 1 0"
		assert_query "$OUT/replay.json" '.[0] | .frames == .dropped and .truncated_frames == 0 and [.denied_sources[].address] == ["10.0.0.66"]'
	done
}

in_vrf() {
	lab_fabric link 1500
	ip -n host addr add 192.0.2.66/24 dev h0
	ip link add blue up type vrf table 7
	ip link set t0 master blue
	sysctl -qw net.ipv4.tcp_l3mdev_accept=1
	lab_filter attach blue --tc --allow 192.0.2.2 --enforce >&2
	for source in 2 66; do lab_knock 192.0.2.1 "192.0.2.$source"; done
	lab_filter detach blue >&2
	lab_knock 192.0.2.1 192.0.2.66
	ip link del blue
}

# bats test_tags=long
@test "a VRF stands for its members" {
	run -0 --separate-stderr guest in_vrf
	assert_equal "${lines[*]}" '1 0 1'
}

behind_another() {
	lab_fabric link 1500
	lab_filter attach t0 --tc --allow 192.0.2.7 --enforce >&2
	# It accepts every frame.
	tc qdisc replace dev t0 clsact
	tc filter add dev t0 ingress prio 1 protocol all bpf bytecode '1,6 0 0 4294967295'
	lab_filter status --json -o "$OUT/status.json"
	lab_knock 192.0.2.1
	lab_filter reload >&2
	lab_knock 192.0.2.1
}

# bats test_tags=long
@test "a classic filter that is added later comes first only without tcx, and is named until a reload" {
	run -0 --separate-stderr guest behind_another
	if [[ $LAB_KERNEL == 6.1 ]]; then
		assert_equal "${lines[*]}" '1 0'
		assert_status '.unfiltered == [{name: "t0", reason: "not_first"}]'
	else
		assert_equal "${lines[*]}" '0 0'
		assert_status '.unfiltered == []'
	fi
}
