#!/usr/bin/env bats
# guests: 2
# `why` and the filter between two guests whose kernels differ, and whose clocks are five minutes apart.
# shellcheck disable=SC2016,SC2153,SC2154 # jq has variables of its own; the libraries set $ROOT and $tracer
load ../lib/guest
load ../lib/why

setup_file() {
	local target_kernel=newest
	[[ $LAB_KERNEL != newest ]] || target_kernel=6.12
	# Each request to the target's drive 1 takes 20 ms.
	LAB_SLOW=1:20000 pair_start -K $target_kernel -a 300
	guest lab_set_up
	SLOW=$(guest lab_on_target pair_drive 1)
	export SLOW
}

teardown_file() {
	guest_stop
}

lab_use_helpers() {
	# shellcheck source=tools/lab/pair.sh
	. tools/lab/pair.sh
	# shellcheck source=tests/lib/why.bash
	. tests/lib/why.bash
	NVMESCOPE=/run/bin/nvmescope
}

lab_on_target() {
	lab_use_helpers
	on_target "$@"
}

# /dev/lab/quick is the target's quick drive, and /dev/lab/slow the other.
lab_set_up() {
	lab_use_helpers
	pair_up
	on_target fabric_namespace 2 /dev/lab/1
	pair_connect "$PAIR_IPV4" --reconnect-delay=1
	fabric_await_namespace 1 quick
	fabric_await_namespace 2 slow
	[[ $(uname -r) != "$(on_target uname -r)" ]]
}

# target_begin COMMAND...: returns once that nvmescope command is attached.
target_begin() {
	rm -f /run/said
	nvmescope "$@" --json -o "$LAB_OUT/target.json" >/dev/null 2>/run/said &
	echo $! >/run/watcher
	until grep -qs '^nvmescope: tracing' /run/said; do
		kill -0 $!
		sleep 0.2
	done
}

target_end() {
	kill -TERM "$(</run/watcher)"
	tail --pid="$(</run/watcher)" -s 0.1 -f /dev/null
}

# lab_watch OVER COMMAND...: leaves $OUT/why.json and $OUT/target.json.
lab_watch() {
	local starter
	lab_use_helpers
	on_target target_begin why --over "$1" &
	starter=$!
	why_start --over "$1" --rate 1000
	wait $starter
	"${@:2}"
	trace_stop
	on_target target_end
}

join_files() {
	"$ROOT/build/nvmescope" why --json --from "$OUT/why.json" --from "$OUT/target.json" "$@" >"$OUT/joined.json"
	assert_query "$OUT/joined.json" 'all(operations; total(.parts[].ns) == .total_ns)'
}

# The quick reads show what the emulators take by themselves.
lab_quick_then_delayed() {
	fio_job /dev/lab/quick --thread --rw=randread --number_ios=80 --thinktime=20ms
	tc qdisc add dev eth0 root netem delay 20ms
	fio_job /dev/lab/slow --thread --rw=randread --number_ios=80
	tc qdisc del dev eth0 root
}

@test "20 ms in the network and 20 ms in the target's drive each land in their own part, also in the timeline and the page" {
	guest lab_watch 100us lab_quick_then_delayed
	join_files --timeline "$OUT/timeline.json"
	run -0 query "$OUT/joined.json" 'def median: sort | .[length / 2 | floor];
		[operations("fio") | select(.op == "read")] | group_by(.device) | sort_by(.[0].time) | map(. as $all | ["network", "drive"]
			| map(. as $cause | $all | map(time_of($cause)) | median)) | transpose | map((.[1] - .[0]) / 1e6)'
	echo "# milliseconds added to the network and to the drive: $output" >&3
	assert_query <(echo "$output") '.[0] | length == 2 and all(. >= 18 and . <= 22)'
	assert_query "$OUT/joined.json" 'any(summary.causes[:2][]; [.cause, .culprit, .host, .process] == ["drive", env.SLOW, "target", "fio"])
		and any(summary.causes[:2][]; [.cause, .culprit] == ["network", "192.0.2.1"]) and (summary.commands.clock_offset_s | . > 290 and . < 310)'
	assert_query "$OUT/timeline.json" '[.[0].traceEvents[].cat] | contains(["network", "target", "drive"])'
	assert_query "$OUT/timeline.json" spans_nest
	run "$ROOT/build/nvmescope" report "$OUT/why.json" "$OUT/target.json" --html "$OUT/page.html"
	run -0 grep -c "$SLOW.*target\|target.*$SLOW" "$OUT/page.html"
}

lab_has_paths() {
	local paths=(/sys/block/nvme*c*n*/mq)
	((${#paths[@]} == $1))
}

lab_live_paths() {
	[[ $(cat /sys/class/nvme-fabrics/ctl/nvme*/state | grep -c live) == "$1" ]]
}

# Every read is of the same block, and there are four tags, so a command recurs with the same id.
# The first few are of other blocks. They tell the test how far the clocks are apart.
lab_reuse_reconnect_and_fail_over() {
	local load path second
	fio_job /dev/lab/slow --thread --rw=read --offset=1M --number_ios=20
	for path in /sys/block/nvme*c*n*; do echo 4 >"$path/queue/nr_requests"; done
	fio_job /dev/lab/slow --thread --cpus_allowed=0 --rw=read --size=4k --time_based --runtime=600 &
	load=$!
	sleep 8
	echo 1 >/sys/class/nvme-fabrics/ctl/nvme0/reset_controller
	sleep 5
	pair_connect "$PAIR_SECOND" --reconnect-delay=1
	second=$(grep -l "$PAIR_SECOND" /sys/class/nvme/*/address | cut -d/ -f5)
	wait_for lab_has_paths 4
	for path in /sys/block/nvme*c*n*; do echo 1000 >"$path/queue/io_timeout"; done
	echo round-robin >"/sys/block/$(drive slow)/device/iopolicy"
	sleep 5
	tc qdisc add dev eth1 root netem loss 100%
	wait_for lab_live_paths 1
	sleep 5
	pkill -INT -P $load fio
	wait $load || true
	tc qdisc del dev eth1 root
	nvme disconnect -d "$second" >/dev/null
}

@test "99% of commands are matched and none wrongly, through reused ids, a reconnect and a failover" {
	guest lab_watch 10ms lab_reuse_reconnect_and_fail_over
	join_files
	echo "# $(query "$OUT/joined.json" summary.commands)" >&3
	assert_query "$OUT/joined.json" 'def commands: operations("fio") | .. | objects | select(.command);
		(summary.commands | .matched > 300 and .matched >= 0.99 * (.matched + .unmatched + .fast_in_target + .only_in_target))
		and ([commands.command] | length > 2 * (unique_by([.initiator_port, .id, .block]) | length))
		and ([commands.command | [.controller_id, .qid, .initiator_port]] | unique | group_by(.[:2]) | any(length > 1))
		and any(commands; .failed) and ([commands.command.controller_id] | unique | length) > 1'
	# A record is known by the nanosecond at which it reached the drive. The next with its id is 16 commands, or 320 ms, away.
	assert_query "$OUT/joined.json" 'def seconds: (.time[:19] + "Z" | fromdate) + (.time[19:-1] | tonumber);
		def in_drive: first(.spans[]? | select(.layer == "drive").start_ns);
		[$target[] | select(.command)] as $records
		| [operations("fio") | (seconds - .total_ns / 1e9) as $start | .. | objects | select(.command and (.failed | not)) | . as $sent
			| .spans[]? | select(.host) | (in_drive - .start_ns) as $ns | {block: $sent.command.block, offsets: [$records[]
				| select(.command.id == $sent.command.id and in_drive == $ns) | seconds - $start - ($sent.start_ns + $sent.ns) / 1e9]}] as $pairs
		| first($pairs[] | select(.block > 0).offsets[0]) as $offset
		| ($pairs | length) >= summary.commands.matched - 2 and all($pairs[]; any(.offsets[]; . - $offset | fabs < 0.16))' \
		--slurpfile target "$OUT/target.json"
}

lab_retransmits() {
	[[ $(ss -Htin) == *backoff:[2-9]* ]]
}

# A rollback closes no socket, so the frames just vanish, as they would in the network.
lab_filter_drops_the_initiator() {
	local starter watcher
	lab_use_helpers
	nvme disconnect-all
	on_target nvmescope filter attach eth0 eth1 --allow 192.0.2.66 --enforce --cut "${PAIR_SECOND%.1}.2"
	on_target target_begin diagnose --duration 120 &
	starter=$!
	"$NVMESCOPE" diagnose --json -o "$OUT/initiator.json" --record "$OUT/initiator.jsonl" --duration 120 2>"$OUT/said" &
	watcher=$!
	wait $starter
	wait_for grep -q '^nvmescope: tracing' "$OUT/said"
	on_target nvmescope filter reload --allow 192.0.2.2 --rollback-after 15
	pair_connect "$PAIR_IPV4" --keep-alive-tmo=120
	fabric_await_namespace 1 quick
	fio_job /dev/lab/quick --thread --rw=randread --rate_iops=50 --time_based --runtime=600 &
	wait_for lab_retransmits
	sleep 5
	kill $watcher
	on_target target_end
	wait $watcher || [[ $? == 3 ]]
	on_target nvmescope filter detach eth0
}

@test "at both ends, the filter's drops of a connected initiator are named as such, and not as loss" {
	guest lab_filter_drops_the_initiator
	for end in initiator target; do
		assert_query "$OUT/$end.json" '.[0].findings | (.[0] | [.id, .subject]) == ["filter-drops-initiator", "192.0.2.2"]
			and all(.id | startswith("network-") | not)'
	done
}
