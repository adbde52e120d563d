#!/usr/bin/env bats
# Two hosts write to one export through `bench serve`. The target's guest is also the second client.
# guests: 2
# shellcheck disable=SC2016 # jq's variables
load ../lib/guest

setup_file() {
	pair_start
}

teardown_file() {
	guest_stop
}

# target_serve ADDRESS TOKEN: in either guest.
target_serve() {
	setsid nvmescope bench serve /dev/lab/fabric --listen "$1" --token "$2" &>/tmp/serve.log &
	until [[ $(ss -Hltn 'sport = 8765') ]]; do
		kill -0 $! || { cat /tmp/serve.log >&2 && return 1; }
		sleep 0.2
	done
}

target_join() {
	modprobe nvme-tcp
	ip link set dev lo up
	nvme connect -t tcp -a "$PAIR_IPV4" -s 4420 -n "$NQN" --hostnqn nqn.2026-01.example:host2 \
		--hostid 00000000-0000-4000-8000-000000000002 >/dev/null
	fabric_await_namespace
	target_serve 127.0.0.1 "$1"
}

target_bench() {
	nvmescope bench run /dev/lab/0 --clients 192.0.2.2,127.0.0.1 --token "$1" --workload db-mixed-qd16 --size 8M \
		--no-precondition --runtime 5 --ramp 0 --repeats 1 --results /tmp/results --json -o "$LAB_OUT/bench.json" || (($? == 3))
	dd if=/dev/lab/0 bs=1M count=10 iflag=direct status=none >"$LAB_OUT/written"
}

lab_two_writers() {
	local token
	. tools/lab/pair.sh
	pair_up
	pair_connect "$PAIR_IPV4"
	token=$({ nvmescope bench serve /dev/lab/fabric 2>&1 || true; } | sed -n 's/.*--token \([0-9a-f]*\).*/\1/p')
	target_serve 192.0.2.2 "$token"
	on_target target_join "$token"
	on_target target_bench "$token"
}

@test "two hosts fill the region between them, and their reads and writes are the target's" {
	guest lab_two_writers
	assert_query "$OUT/bench.json" '.[0] | .runs[0].preparation.fill_bytes == 8388608 and (.results[0] | . as $result
		| .finished and (.clients | length == 2 and all(.write.ios > 0))
		and all("read", "write"; . as $op | [$result.stages[] | select(.stage == "target" and .op == $op).count] == [$result[$op].ios]))'
	assert [ "$(head -c 8M "$OUT/written" | gzip -1 | wc -c)" -gt 8000000 ]
	cmp --ignore-initial=8M --bytes=2M "$OUT/written" /dev/zero
}
