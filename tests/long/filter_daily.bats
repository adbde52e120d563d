#!/usr/bin/env bats
# Changes to the filter and a storm of connections, while the kernel's initiator does verified I/O through it.
# shellcheck disable=SC2016 # jq has variables of its own
load ../lib/guest
load ../lib/guest_filter

setup_file() {
	LAB_APPEND=rcupdate.rcu_expedited=1 guest_start -d 1
	guest lab_export
}

# lab_under_load COMMAND...
lab_under_load() {
	local load
	fio --name=job --filename=/dev/lab/fabric --direct=1 --rw=randwrite --size=4M --ioengine=libaio --iodepth=2 --rate_iops=30 --verify=crc32c \
		--verify_backlog=16 --verify_fatal=1 --verify_state_save=0 --time_based --runtime=1h \
		--exec_prerun=': >/run/loaded' --output-format=json --output="$OUT/fio.out" &
	load=$!
	wait_for rm /run/loaded 2>/dev/null
	"$@"
	kill -INT "$load"
	wait "$load" || true
	sed -n '/^{/,$p' "$OUT/fio.out" >"$OUT/fio.json"
	lab_conclude
}

lab_commands() {
	local seed lanes=()
	# shellcheck source=tests/lib/filter_commands.bash
	. tests/lib/filter_commands.bash
	for seed in {1..8}; do
		run_commands "$seed" 150 build/nvmescope filter 2>/dev/null &
		lanes+=($!)
	done
	for seed in "${lanes[@]}"; do wait "$seed"; done
}

many_commands() {
	lab_fabric link 1500
	lab_filter attach t0 --allow 192.0.2.2 --enforce
	lab_connect 192.0.2.1
	lab_under_load lab_commands
	lab_filter log --json -o "$OUT/log.json"
}

@test "200 commands, eight at a time and some killed, leave the policy that the log describes, and cost the host no frame" {
	load ../lib/filter_commands
	guest many_commands
	assert_unharmed
	assert_log_describes "$OUT/log.json" "$OUT/status.json"
}

lab_storm() {
	local began=$SECONDS
	ulimit -n 8192
	ip netns exec host perl tests/lib/connect.pl --flood --count 5000 --from 192.0.2.66 192.0.2.1 >"$OUT/made"
	echo $((SECONDS - began + 1)) >"$OUT/seconds"
}

lab_is_live() {
	grep -qx live /sys/class/nvme-fabrics/ctl/nvme*/state
}

lab_is_lost() {
	! lab_is_live
}

storm_and_restart() {
	local port=/sys/kernel/config/nvmet/ports/1/subsystems subsystem
	lab_fabric link 1500
	ip -n host addr add 192.0.2.66/24 dev h0
	# The kernel reconnects from the first network namespace, which would not cross the link. So the host relays each connection.
	ip -n host link set lo up
	ip netns exec host busybox nc -ll -p 4420 -e busybox nc 192.0.2.1 4420 &
	wait_for ip netns exec host grep -q :1144 /proc/net/tcp6
	lab_connect 192.0.2.2 --reconnect-delay 1 --nr-write-queues 2 --nr-poll-queues 2
	lab_filter learn | sed 's/^# new_connections/new_connections/; s|192.0.2.2/32|192.0.2.0/25|' >"$OUT/policy.ini"
	lab_filter attach t0 --policy "$OUT/policy.ini" --enforce
	lab_under_load lab_storm
	cp "$OUT/status.json" "$OUT/storm.json"
	build/nvmescope diagnose --duration 1 --json -o "$OUT/diagnose.json" || (($? == 3))
	subsystem=$(readlink -f "$port"/*)
	rm "$port"/*
	wait_for lab_is_lost
	ln -s "$subsystem" "$port/"
	wait_for lab_is_live
	read_blocks /dev/lab/fabric 1
	lab_filter status --json -o "$OUT/status.json"
}

@test "with the limit that learn proposes, a storm of 5,000 connections is held, I/O goes on, and all queues come back after a restart" {
	guest storm_and_restart
	assert_query "$OUT/fio.json" '.[0].jobs[0] | .error == 0 and .write.total_ios > 20 and .read.total_ios > 0'
	assert_query "$OUT/storm.json" '.[0] | .policy.new_connections == "10:64" and (.sources[1] | .address == "192.0.2.66"
		and .new_connections >= 5000 and .new_connections - .over_limit <= 64 + 10 * $seconds and $made <= 64 + 10 * $seconds and $made >= 32)' \
		--argjson seconds "$(<"$OUT/seconds")" --argjson made "$(<"$OUT/made")"
	assert_query "$OUT/diagnose.json" 'any(.[0].findings[]; [.id, .subject] == ["connection-storm", "192.0.2.66"]) and all(.[0].findings[]; .subject != "192.0.2.2")'
	assert_status '.sources[0] | .address == "192.0.2.2" and .open_connections == 7 and .new_connections >= 7 and .over_limit == 0'
}

wrong_nqn() {
	lab_fabric link 1500
	ip -n host addr add 192.0.2.66/24 dev h0
	lab_filter attach t0 --allow 192.0.2.0/25
	for _ in 1 2 3; do
		lab_fabric connect 192.0.2.1
		nvme disconnect-all
		ip netns exec host nvme discover -t tcp -a 192.0.2.1 -s 4420 --hostnqn nqn.2026-01.example:host1 --hostid 00000000-0000-4000-8000-000000000001
		if ip netns exec host nvme connect -t tcp -a 192.0.2.1 -s 4420 -n nqn.2026-01.example:wrong --host-traddr 192.0.2.66 \
			--hostnqn nqn.2026-01.example:host2 --hostid 00000000-0000-4000-8000-000000000002; then return 1; fi
	done
	build/nvmescope fabric status --json -o "$OUT/fabric.json"
	build/nvmescope diagnose --duration 1 --json -o "$OUT/diagnose.json" --record "$OUT/recording" || (($? == 3))
	build/nvmescope diagnose --from "$OUT/recording" --json -o "$OUT/replayed.json" || (($? == 3))
}

@test "a host that asks for a wrong NQN is host-refused, and one that connects, leaves and discovers is not" {
	guest wrong_nqn
	for result in fabric diagnose replayed; do
		assert_query "$OUT/$result.json" '[.[0].findings[] | select(.id | IN("host-refused", "connection-storm")) | [.id, .subject]] == [["host-refused", "192.0.2.66"]]'
	done
}
