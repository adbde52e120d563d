#!/usr/bin/env bats
# NVMe/TCP's sockets and commands, with the initiator in a network namespace of its own.
# tests/long/two_hosts.bats has the two ends on different kernels, and the drill has the findings.
# shellcheck disable=SC2016,SC2154 # jq has variables of its own; scenario.bash sets $tracer
load ../lib/guest
load ../lib/why
load ../lib/exporter

setup_file() {
	# Each request to drive 0 takes 200 ms.
	LAB_SLOW=0:200000 guest_start -d 2
	guest lab_set_up
	SLOW=$(guest drive 0) REMOTE=$(guest drive fabric)
	export SLOW REMOTE
}

teardown_file() {
	guest_stop
}

lab_use_helpers() {
	local file
	for file in tools/lab/fabric.sh tests/lib/{why,exporter,screen}.bash; do
		# shellcheck source=/dev/null
		. "$file"
	done
}

# Namespace 1 is the slow drive, and namespace 2 the other.
lab_set_up() {
	lab_use_helpers
	modprobe sch_netem
	fabric_link 1500
	fabric_export /dev/lab/0 192.0.2.1
	fabric_namespace 2 /dev/lab/1
	fabric_connect 192.0.2.1 --keep-alive-tmo=600 --reconnect-delay=1
	fabric_await_namespace 1 fabric
	fabric_await_namespace 2 quick
}

lab_is_quiet() {
	! { ss -Htin && ss -N host -Htin; } | grep unacked >/dev/null
}

lab_lose_frames() {
	lab_use_helpers
	tc -n host qdisc add dev h0 root netem loss 10%
	fio_job /dev/lab/quick --thread --rw=write --bs=64k --number_ios=8
	tc -n host qdisc del dev h0 root
	wait_for lab_is_quiet
	"$NVMESCOPE" fabric status --json -o "$OUT/status.json"
	"$NVMESCOPE" fabric status --queues >"$OUT/status.txt"
	ss -HOtin >"$OUT/target.ss"
	ss -N host -HOtin >"$OUT/initiator.ss"
	exporter_start --with tcp
	wait_for scrape_shows 'tcp_io_queues' 4
	wait_for lab_scrape_has_nics
	exporter_stop
}

lab_scrape_has_nics() {
	scrape "$OUT/metrics" && grep -q '^nvmescope_nic_' "$OUT/metrics"
}

@test "each queue's figures at both ends are those that ss gives, in fabric status and in the metrics" {
	guest lab_lose_frames
	for side in initiator target; do
		assert_query "$OUT/status.json" 'def number(name): (capture(" \(name)(?<n>[0-9]+)").n // 0) | tonumber;
			[$ss | split("\n")[] | select(startswith("ESTAB")) | [number("[^ ]*192.0.2.2]?:"), number("bytes_received:"),
				number("data_segs_out:"), number("retrans:[0-9]+/"), number("rcv_ooopack:")]] as $expected
			| ($expected | length) == 3 and ($expected | sort) == ([.[0].tcp.controllers[] | select(.side == $side).queues[]
				| [.initiator_port, .received_bytes, .sent_segments, .retransmits // 0, .out_of_order // 0]] | sort)' \
			--rawfile ss "$OUT/$side.ss" --arg side $side
	done
	assert_query "$OUT/status.json" '.[0].tcp | (.controllers | map([.side, .peer, .interface, .io_queues]))
			== [["initiator", "192.0.2.1", "h0", 2], ["target", "192.0.2.2", "t0", 2]]
		and .controllers[0].retransmits > 0 and .controllers[1].out_of_order > 0 and .controllers[0].netns != .controllers[1].netns
		and all(.controllers[]; has("receiving_queues_sum") | not)
		and ([.nics[] | select(has("receive_drops")).nic] | sort) == ["h0", "t0"]'
	assert_equal "$(metric_sum 'tcp_retransmits_total.side="initiator"')" \
		"$(query "$OUT/status.json" '.[0].tcp.controllers[0].retransmits')"
	assert_equal "$(metric_sum tcp_queue_)" 0
	run -0 grep -c '^tcp: this node as .*, by NVMe queue' "$OUT/status.txt"
	assert_output 2
}

# Each `why` is limited to one end's device, as if it ran on a host of its own.
lab_watch_both_ends() {
	local target
	lab_use_helpers
	tc -n host qdisc add dev h0 root netem delay 100ms
	"$NVMESCOPE" why --json -o "$OUT/target.json" -d /dev/lab/0 --over 50ms 2>"$OUT/target.err" &
	target=$!
	why_start -d /dev/lab/fabric --over 50ms
	wait_for grep -qs '^nvmescope: tracing' "$OUT/target.err"
	read_blocks /dev/lab/fabric 3
	dd if=/dev/zero of=/dev/lab/fabric bs=64k count=3 oflag=direct status=none
	trace_stop
	kill -INT $target
	wait $target
	tc -n host qdisc del dev h0 root
}

@test "why divides a command at each end, and joins the two files down to the target's drive" {
	guest lab_watch_both_ends
	assert_why '[operations("dd")] | length == 6 and all(.[]; time_of("network") >= 1e8 and (.op == "write" or time_of("target") >= 1e8))'
	assert_query "$OUT/target.json" '[operations] | length == 6 and all(.[];
		[.initiator, .interface] == ["nqn.2026-01.example:host1", "nvme-tcp"] and (has("pid") | not)
		and any(.parts[]; .cause == "drive" and .culprit == env.SLOW and .ns >= 2e8)
		and ([.parts[] | select(.name == "receiving data" and .ns >= 1e8).cause] == if .op == "write" then ["network"] else [] end)
		and (.op == "write" or (.cause == "drive" and time_of("network") < 5e7)))'
	"$ROOT/build/nvmescope" why --json --from "$OUT/why.json" --from "$OUT/target.json" >"$OUT/joined.json"
	assert_query "$OUT/joined.json" '(summary.commands | [.matched, .unmatched, .only_in_target]) == [6, 0, 0]
		and all(operations; .process == "dd" and total(.parts[].ns) == .total_ns
			and time_of("network") >= (if .op == "write" then 2e8 else 1e8 end)
			and any(.parts[]; .cause == "drive" and .culprit == env.SLOW and .ns >= 2e8))'
}

lab_write_on_full_link() {
	lab_use_helpers
	tc -n host qdisc add dev h0 root netem rate 10mbit
	why_start -d /dev/lab/quick --over 50ms
	fio_job /dev/lab/quick --thread --rw=randwrite --bs=64k --iodepth=4 --ioengine=libaio --number_ios=160
	trace_stop
	tc -n host qdisc del dev h0 root
}

@test "why on the initiator does not blame the target for the time that a write's data takes on a full link" {
	guest lab_write_on_full_link
	# The first ones end before a ping has met the link's queue.
	assert_why '[operations("fio")][:20] | length == 20 and total(.[] | time_of("target")) < total(.[].total_ns) / 20'
	assert_why '[operations("fio")][20:] | length >= 30 and total(.[] | time_of("target")) < total(.[].total_ns) / 20'
}

lab_write_to_slow_drive() {
	lab_use_helpers
	why_start -d /dev/lab/fabric --over 50ms
	fio_job /dev/lab/fabric --thread --rw=randwrite --bs=64k --iodepth=4 --ioengine=libaio --number_ios=20
	trace_stop
}

@test "why on the initiator blames the target for the same writes to a slow drive on a free link" {
	guest lab_write_to_slow_drive
	assert_why 'summary.causes | .[0].cause == "target" and .[0].operations == 20 and .[0].ns > total(.[].ns) * 0.75'
}

lab_has_no_path() {
	grep -qx connecting /sys/class/nvme-fabrics/ctl/nvme*/state
}

lab_scrape_has_age() {
	scrape "$OUT/metrics" && (($(metric_sum stuck_request_age_seconds) >= 2))
}

lab_hang_without_path() {
	local reader
	lab_use_helpers
	rm /sys/kernel/config/nvmet/ports/1/subsystems/*
	wait_for lab_has_no_path
	read_blocks /dev/lab/fabric 1 2>/dev/null &
	reader=$!
	exporter_start
	screen_open 120 30 "$NVMESCOPE" top
	"$NVMESCOPE" why --json -o "$OUT/why.json" --duration 2 2>/dev/null
	"$NVMESCOPE" trace -d /dev/lab/fabric --duration 2 >"$OUT/trace.txt" 2>/dev/null
	wait_for lab_scrape_has_age
	screen_shows "$(drive fabric).*STUCK"
	screen_close
	exporter_stop
	nvme disconnect-all
	! wait $reader
}

@test "a read that waits for a path is stuck in trace, top, why and the metrics, with its age" {
	guest lab_hang_without_path
	run -0 cat "$OUT/trace.txt"
	assert_line --regexp "^$REMOTE.*: STUCK: 1 in flight, the oldest for [0-9.]+s with no path"
	assert_why '[operations("dd") | [.finished, .cause, .culprit, .parts[0].name]] == [[false, "network", "192.0.2.1", "no path"]]'
	assert_equal "$(metric_sum "in_flight_requests.*device=\"$REMOTE\"")" 1
}

# bats test_tags=long
@test "check says that the sockets can be polled" {
	guest "$ROOT/build/nvmescope" check --json >"$OUT/check.json"
	assert_query "$OUT/check.json" 'any(.[0].collectors[]; .name == "tcp" and .available)'
}
