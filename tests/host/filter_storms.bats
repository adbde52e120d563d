#!/usr/bin/env bats
# The findings connection-storm and host-refused. The target here only sends back what it gets.
# shellcheck disable=SC2154 # lib/filter sets the variables
load ../lib/filter

# assert_findings 'ID SUBJECT...': those two, in `fabric status`.
assert_findings() {
	"${on_target[@]}" "$NVMESCOPE" fabric status --json --state-dir "$PWD/state" >fabric.json
	assert_equal "$(jq -r '.findings[] | select(.id | IN("connection-storm", "host-refused")) | .id, .subject' fabric.json | xargs)" "$1"
}

connect() {
	"${on_host[@]}" perl "$ROOT/tests/lib/connect.pl" "$@" >/dev/null
}

@test "a burst is a storm, also once it has ended, but not if its connections became queues" {
	filter attach t0 --allow 192.0.2.0/25
	"${on_host[@]}" ip addr add 192.0.2.66/24 dev h0
	open_queues 220 192.0.2.1 1300
	assert_findings ''
	"${on_host[@]}" ip addr add 192.0.2.7/24 dev h0
	connect --count 220 --send 1300 --from 192.0.2.7 192.0.2.1
	assert_findings ''
	connect --flood --count 600 --from 192.0.2.66 192.0.2.1
	assert_findings 'connection-storm 192.0.2.66'
	run -3 "${on_target[@]}" "$NVMESCOPE" diagnose --duration 0.1 --record recording --json -o live.json
	run -3 "$NVMESCOPE" diagnose --from recording --json -o recorded.json
	for result in live recorded; do
		assert_query $result.json '[.[0].findings[] | select(.id == "connection-storm").subject] == ["192.0.2.66"]'
	done
	assert_status '.sources | map([.address, .new_connections >= 220]) == [["192.0.2.2", true], ["192.0.2.7", true], ["192.0.2.66", true]] and .[0].open_connections == 220'
}

@test "connections that end right after their Connect are refusals, unless a controller that was in use ends with them" {
	filter attach t0 --allow 192.0.2.0/25,2001:db8::/64 --tc
	connect --count 2 --send 1224 2001:db8::1
	connect --count 5 --send 128 192.0.2.1
	assert_findings ''
	connect --send 1232 2001:db8::1
	assert_findings 'host-refused 2001:db8::2'
	# shellcheck disable=SC2016 # for the inner shell
	"${on_host[@]}" bash -c 'open() { exec {fd}<>/dev/tcp/192.0.2.1/4420; printf "%$1s" >&$fd; read -r -N "$1" -u $fd; }
		open 2000; admin=$fd
		for _ in 1 2 3 4; do open 1224; exec {fd}>&-; done
		exec {admin}>&-'
	assert_findings 'host-refused 2001:db8::2'
}

@test "each connection counts once while other sockets open and close" {
	filter attach t0 --allow 192.0.2.0/25
	open_queues 220 192.0.2.1 1300
	# shellcheck disable=SC2016 # for perl
	start "${on_target[@]}" perl -MSocket -e 'for (;;) {
		my @listeners = map { socket(my $new, AF_INET6, SOCK_STREAM, 0) or die; listen($new, 1) or die; $new } 1 .. 50;
	}'
	for _ in {1..30}; do
		assert_status '.sources | map([.address, .open_connections]) == [["192.0.2.2", 220]]'
	done
	kill -0 "${started[-1]}"
}
