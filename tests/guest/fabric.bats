#!/usr/bin/env bats
# Both ends of NVMe/TCP, over two paths. The tests build on one another's connections.
load ../lib/guest

setup_file() {
	guest_start -d 1
}

teardown_file() {
	guest_stop
}

lab_use_fabric() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
}

lab_live_paths() {
	[[ $(cat /sys/class/nvme-fabrics/ctl/nvme*/state | grep -c live) == "$1" ]]
}

lab_connect_during_trace() {
	lab_use_fabric
	trace_start --stages all --by queue -i 0.5
	fabric_link 1500
	ip addr add 192.0.2.3/24 dev t0
	fabric_export /dev/lab/0 192.0.2.1 2001:db8::1 192.0.2.3
	fabric_connect 192.0.2.1 --reconnect-delay=1
	fabric_connect 2001:db8::1 --reconnect-delay=1
	trace_reports 'traddr=2001:db8::1'
	build/nvmescope audit --json -o "$OUT/audit.json" || [[ $? == 3 ]]
	echo round-robin >"/sys/block/$(drive fabric)/device/iopolicy"
	fio_job /dev/lab/fabric --rw=randwrite --ioengine=libaio --iodepth=4 --number_ios=200 --cpus_allowed=1
	trace_stop
	drive fabric
}

@test "a target and two paths that appear during the trace get every stage, per path and queue" {
	run -0 guest lab_connect_during_trace
	assert_query "$OUT/audit.json" '[.[0].findings[] | select(.id == "multipath-policy").subject] == [$name]' --arg name "$output"
	# Queues are not numbered as their CPUs are on every kernel.
	assert_trace '(topology.drives | map(select(.path) | {key: .path, value: (.queues[] | select(.cpus == "1").queue)}) | from_entries) as $queues
		| ([rows | select(.op == "write" and .path)] | group_by([.stage, .path])
			| map([all(.device == $name and .queue == $queues[.path]), totals(.[]).count]) == [range(8) | [true, 100]])
		and ([rows | select(.op == "write" and .stage == "target")] | totals(.[]) == {count: 200, bytes: 819200}
			and (map([.subsystem, .namespace, .queue]) | unique) == ([$queues[] | ["nqn.2026-01.example:lab", 1, .]] | unique))' \
		--arg name "$output"
}

# The second host sees the same namespace, so here it is one more path.
lab_two_initiators() {
	lab_use_fabric
	ip netns exec host nvme connect -t tcp -a 192.0.2.3 -s 4420 -n "$NQN" \
		--hostnqn nqn.2026-01.example:host2 --hostid 00000000-0000-4000-8000-000000000002 >/dev/null
	wait_for lab_path_count 3
	trace_start --stages device --by initiator
	fio_job /dev/lab/fabric --rw=randrw --bssplit=4k/70:32k/30 --number_ios=300 --cpus_allowed=0
	trace_stop
	nvme disconnect -d "$(grep -l host2 /sys/class/nvme/*/hostnqn | cut -d/ -f5)" >/dev/null
	drive 0
}

lab_path_count() {
	local paths=(/sys/block/nvme*c*n1/mq)
	((${#paths[@]} == $1))
}

@test "the target's reads and writes equal the initiator's, and are told apart by host NQN" {
	run -0 guest lab_two_initiators
	assert_equals_fio target "$output"
	assert_equals_fio device "$(query "$OUT/trace.json" '[rows | select(.path).device] | unique[]')"
	assert_trace '[rows | select(.stage == "target")] | group_by(.initiator) | map([.[0].initiator[-5:], totals(.[]).count])
		== [["host1", 200], ["host2", 100]]'
}

# Frames to the IPv6 path vanish, so its next command times out and moves to the other path.
lab_lose_a_path() {
	local path lister
	for path in /sys/block/nvme*c*n1; do echo 1000 >"$path/queue/io_timeout"; done
	trace_start -d /dev/lab/fabric --with errors -i 0.5
	build/nvmescope slow -d /dev/lab/fabric --over 900ms --json -o "$OUT/slow.json" 2>"$OUT/slow.err" &
	lister=$!
	wait_for grep -qs 'nvmescope: tracing' "$OUT/slow.err"
	ip addr del 2001:db8::1/64 dev t0
	write_blocks /dev/lab/fabric 50
	kill $lister
	wait $lister
	trace_reports '"kind":"reset"'
	trace_stop
}

@test "a path that goes down shows a timeout, a reset and a failover, and the I/O counts once" {
	guest lab_lose_a_path
	assert_trace '(topology.drives[] | select(.address | test("db8")).path) as $dead
		| totals(rows) == {count: 50, bytes: 204800} and total(rows.errors) == 0 and totals(rows | select(.path == $dead)).count == 0
		and [rows | select(.failovers > 0) | [.path, .failovers]] == [[$dead, 1]]
		and (events | .["timeout write"] >= 1 and .reset == 1 and .["status write 881 Command Aborted By Host"] == 1)'
	assert_query "$OUT/slow.json" 'map(select(.status == "failover") | [.op, .total_ns > 9e8]) == [["write", true]]'
}
