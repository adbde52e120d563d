#!/usr/bin/env bats
# `filter replay` on captures that the tests write, and the filter's usage errors.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" filter "${@:3}"
	assert_refused "$1" "$2"
}

# Captures are built as hex, big-endian.
unhex() {
	printf %b "$(tr -d ' \n' | sed 's/../\\x&/g')"
}

# segment HOST FLAGS SEQUENCE [PAYLOAD]: from 192.0.2.HOST to 192.0.2.1:4420.
segment() {
	local payload=${4:-}
	printf '4500%04x0000400040060000c00002%02xc0000201' $((40 + ${#payload} / 2)) "$1"
	printf '9c401144%08x0000000050%sffff00000000%s\n' "$3" "$2" "$payload"
}

# A SYN, an ICReq and a read from 192.0.2.2, and a SYN from 192.0.2.9.
packets() {
	segment 2 02 99
	segment 2 18 100 "$(printf '0000800080%0246d' 0)"
	segment 2 18 228 "$(printf '040048004800000002%0126d' 0)"
	segment 9 02 5
}

ETHERNET=0200000000010200000000020800

# pcap LINK_TYPE LINK_HEADER [SNAP_LENGTH]
pcap() {
	local packet frame
	printf 'a1b2c3d400020004%016x%08x%08x' 0 65535 "$1"
	packets | while read -r packet; do
		packet=$2$packet
		frame=${packet:0:2*${3:-65535}}
		printf '%016x%08x%08x%s' 0 $((${#frame} / 2)) $((${#packet} / 2)) "$frame"
	done
}

pcapng() {
	local packet size
	printf '0a0d0d0a0000001c1a2b3c4d00010000ffffffffffffffff0000001c'
	printf '0000000100000014000100000000ffff00000014'
	packets | while read -r packet; do
		packet=$ETHERNET$packet
		size=$((${#packet} / 2))
		printf '00000006%08x%024x%08x%08x%s0000%08x' $((size + 34)) 0 "$size" "$size" "$packet" $((size + 34))
	done
}

replay() {
	((EUID == 0)) || skip "loading the program needs root"
	"$nvmescope" filter replay "$@" --allow 192.0.2.2 --json -o replay.json
}

@test "pcap, pcapng, cooked and raw captures give the same verdicts and PDUs" {
	pcap 1 $ETHERNET | unhex >ethernet
	pcapng | unhex >next-generation
	pcap 113 00000001000602000000000200000800 | unhex >cooked
	pcap 276 0800000000000002000100060200000000020000 | unhex >cooked2
	pcap 101 '' | unhex >raw
	for capture in ethernet next-generation cooked cooked2 raw -; do
		replay "$capture" <ethernet
		assert_query replay.json '.[0] | [.frames, .passed, .dropped, .reasons.allowed, .reasons.not_allowed] == [4, 3, 1, 3, 1]
			and .complete and .truncated_frames == 0 and .handshakes.icreq == 1
			and .denied_sources == [{address: "192.0.2.9", frames: 1, bytes: 54}]
			and (.initiators[0].pdus | .icreq == 1 and .capsule_cmd == 1)'
	done
	mv replay.json xdp.json
	replay ethernet --tc
	cmp replay.json xdp.json
	run -0 "$nvmescope" filter replay ethernet --allow 192.0.2.2
	assert_line 'Frames: 4, of which 3 passed and 1 dropped.'
	assert_line '  PDUs        icreq 1, capsule_cmd 1'
}

@test "frames cut by the snap length are judged by what is there, and counted" {
	pcap 1 $ETHERNET 54 | unhex >short
	replay short --first-bytes drop
	assert_query replay.json '.[0] | .dropped == 1 and .truncated_frames == 2 and .handshakes.unchecked == 1
		and .initiators[0].lost_step_connections == 1'
	for length in 0 13 14 30; do
		pcap 1 $ETHERNET $length | unhex >short
		replay short
		assert_query replay.json '.[0] | .frames == 4 and .reasons.malformed == 4 and .truncated_frames == 4'
	done
}

@test "a gzipped capture gives what the plain one does, and one that is cut short fails" {
	pcap 1 $ETHERNET | unhex >plain
	replay plain
	mv replay.json plain.json
	gzip <plain >packed
	replay packed
	assert_equal "$(query replay.json '.[0] | del(.file)')" "$(query plain.json '.[0] | del(.file)')"
	head -c -4 packed >short
	run -1 replay short
	assert_query replay.json '.[0].complete == false'
}

@test "a capture that breaks off is replayed that far, and fails" {
	((EUID == 0)) || skip "loading the program needs root"
	pcap 1 $ETHERNET | unhex | head -c -9 >broken
	run -1 replay broken
	assert_output --partial 'broken is damaged after frame 3'
	assert_query replay.json '.[0] | .frames == 3 and .complete == false'
	head -c 10 broken >stub
	refuses 1 wrong-file-type replay stub --allow ::1
	refuses 1 'cannot-read absent' replay absent --allow ::1
	pcap 105 '' | unhex >wireless
	refuses 1 'wrong-file-type 802.11' replay wireless --allow ::1
}

@test "usage errors name their cause" {
	refuses 2 'missing-argument attach, reload'
	refuses 2 "unknown-command 'atach'" atach
	refuses 2 'missing-argument IFACE' attach --enforce
	refuses 2 "unexpected-argument 't0'" reload t0
	refuses 2 'unknown-option --enforce' status --enforce
	refuses 2 "unknown-option '--enf'" reload --enf
	refuses 2 'conflicting-options --observe' reload --enforce --observe
	refuses 2 'host-bits-set --allow' reload --allow 10.0.0.5/24
	refuses 2 'missing-value --allow' reload --allow ''
	refuses 2 'bad-address --port' reload --port tcp/70000
	refuses 2 'out-of-range --rollback-after:' reload --rollback-after 0
	refuses 2 'conflicting-options --policy' reload --policy a --allow ::1
	refuses 2 "bad-address '4420'" explain 10.0.0.1 4420
	refuses 2 'bad-address IPv4.*IPv6' explain ::1 10.0.0.1:4420
}

@test "explain needs no privilege with a policy file, and refuses one that it might misread" {
	printf '[listener io]\nport = 192.0.2.1:4420\nallow = 10.0.0.0/8 10.1.0.0/16\n' >policy.ini
	run -0 "$nvmescope" filter explain 10.1.2.3 192.0.2.1:4420 --policy policy.ini
	assert_output "passed: listener 'io' has tcp/192.0.2.1:4420, and allows 10.1.0.0/16"
	echo '10.0.0.1 ; 10.1.2.3' >hosts
	refuses 1 "ambiguous-comment hosts:1: '10.1.2.3'" explain 10.1.2.3 192.0.2.1:4420 --allow-file hosts
	iconv -t UTF-16 policy.ini >wide.ini
	refuses 1 'not-utf8 wide.ini.*UTF-16' explain 10.1.2.3 192.0.2.1:4420 --policy wide.ini
}
