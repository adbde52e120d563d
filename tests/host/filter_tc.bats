#!/usr/bin/env bats
# The filter at tc ingress, with tcx if this kernel has it. The guest has the older kind.
# shellcheck disable=SC2154 # bats sets stderr, and lib/filter the rest
load ../lib/filter

@test "one policy serves XDP and tc, is restored on both, and ends with its pins" {
	"${on_target[@]}" ip link set t1 mtu 65000
	filter attach t0 --allow 198.51.100.2 --enforce
	filter attach t1 --tc
	assert_status '[.interfaces[].xdp_mode] == ["native", "tc"] and .unfiltered == []'
	assert_equal "$(program_on t1)" null
	connects 198.51.100.1
	is_dropped 192.0.2.1
	filter allow 192.0.2.2
	filter remove 198.51.100.2 --cut
	connects 192.0.2.1
	is_dropped 198.51.100.1
	assert_status '[.denied_sources[].address] | sort == ["192.0.2.2", "198.51.100.2"]'
	"${on_target[@]}" rm -r "$PINS"
	connects 198.51.100.1
	filter restore --cut 198.51.100.2
	is_dropped 198.51.100.1
	run -0 --separate-stderr filter attach t1 --tc --json
	assert_equal "$(jq .changed <<<"$output")" false
	filter detach t1
	connects 198.51.100.1
	run -1 grep t1 state/filter.state
}

@test "what would filter twice, or in another mode, is refused" {
	"${on_target[@]}" ip link add mv0 link t0 up type macvlan
	filter attach t0 --tc --allow 192.0.2.2
	refuses 1 'other-xdp-mode t0.*tc' attach t0
	refuses 1 'stacked-interface t0 and mv0' attach mv0 --tc
	refuses 1 'stacked-interface t0 and mv0' attach mv0 --generic
	refuses 1 wrong-interface-type attach lo --tc
	refuses 2 conflicting-options attach t1 --tc --generic
	refuses 1 'tc-in-use t0' attach t0 --tc --pin-dir /sys/fs/bpf/other
	refuses 1 'pins-not-visible t0' status --pin-dir /sys/fs/bpf/other
	run -1 nsenter --target "$target" --mount unshare --net "$NVMESCOPE" filter status
	assert_output --partial '[other-network-namespace]'
}

@test "a bare reload replaces the tc program, and a vanished interface is forgotten" {
	filter attach t0 t1 --tc --port udp/4791 --allow 10.0.0.1 --enforce
	send_datagrams 3
	sed 's/bool drops_bad_bytes/bool drops_bad_octet/g; s/drops_bad_bytes = /drops_bad_octet = /g' "$NVMESCOPE" >newer
	chmod +x newer
	NVMESCOPE=$PWD/newer
	"${on_target[@]}" ip link del t1
	run -0 filter reload
	assert_line "Replaced the program with this release's version."
	run -0 filter reload
	assert_line --partial 'Nothing changed'
	send_datagrams 2
	wait_for status_is '.dropped == 5 and [.interfaces[].name] == ["t0"]'
}

@test "a merged packet counts as its frames" {
	filter attach t0 --tc --allow 192.0.2.2 --enforce
	"${on_host[@]}" perl "$ROOT/tests/lib/connect.pl" --send 60000 192.0.2.1
	assert_status '.dropped == 0 and .reasons.allowed >= 60000 / 1460'
	assert [ "$("${on_target[@]}" ip -json -stats link show t0 | jq '.[0].stats64.rx.packets')" -lt "$(jq .frames status.json)" ]
}
