#!/usr/bin/env bats
# `trace` on this machine's own kernel, on loop devices that the tests make.
# shellcheck disable=SC2154 # loop.bash and scenario.bash set these
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
}

teardown() {
	loop_teardown
}

# A loop device completes in a softirq, so a real disk's interrupt can nest inside our probe. That
# shows as `recursion`, and costs the other disk an event.
NO_LOSS='(lost | del(.recursion)) == {}'

reads() {
	echo dd if="$loop" of=/dev/null bs=4k count="$1" iflag=direct status=none
}

@test "under load, every I/O that the kernel counts is in a row or reported as lost" {
	trace_start -d "$loop"
	with_stats "$LOOP" fio_job "$loop" --rw=randread --numjobs=2 --time_based --runtime=1
	trace_stop
	assert_trace 'totals(rows).count + total(lost | .no_start, .no_completion | values) == ($stats | stats_totals("read").count)' \
		--slurpfile stats "$OUT/stats.json"
}

@test "the release binary counts exactly fio's I/O on a loop device" {
	local stage
	NVMESCOPE=build/nvmescope traced_fio "-d $loop --by queue --stages queue,device" "$loop" --rw=randrw --number_ios=2000
	for stage in device queue; do
		assert_trace '[("read", "write") as $op | totals(rows($stage; env.LOOP; $op)) as $ours | ($fio | fio_totals($op))
			| [.count - $ours.count, (.bytes - $ours.bytes) / 4096]] as $missing
			| all($missing[]; .[0] >= 0 and .[0] == .[1]) and total($missing[][0]) == skipped and totals(rows).count > 3000' \
			--arg stage $stage --slurpfile fio "$OUT/fio.json"
	done
	assert_trace '(lost | del(.recursion, .no_completion)) == {} and is_consistent and all(rows; .queue == 0)'
}

@test "short intervals under load add up to fio's bytes, and only the first has the topology" {
	traced_fio "-d $loop -i 20ms" "$loop" --rw=randrw --ioengine=libaio --iodepth=16 --rate_iops=1000 --time_based --runtime=1
	# A skipped request may have been merged from all 16.
	assert_trace '(total($fio | fio_totals("read", "write").bytes) - totals(rows).bytes) as $missing
		| length > 2 and $missing >= skipped * 4096 and $missing <= skipped * 4096 * 16
		and (map(has("topology")) | .[0] and (.[1:] | any | not))' --slurpfile fio "$OUT/fio.json"
}

@test "a synchronous write on a disk without FUA is counted once, with its flushes apart" {
	trace_start -d "$loop"
	with_stats "$LOOP" dd if=/dev/zero of="$loop" bs=4k count=50 oflag=direct,dsync status=none
	trace_stop
	assert_trace "$NO_LOSS"' and totals(rows("device"; env.LOOP; "write")) == {count: 50, bytes: 204800} and total(rows.failovers) == 0
		and (totals(rows("device"; env.LOOP; "flush")) | .count >= 50 and . == ($stats | stats_totals("flush")))' \
		--slurpfile stats "$OUT/stats.json"
}

@test "--by merges what it does not name" {
	local by load
	load="$(reads 5); dd if=/dev/zero of=$loop bs=4k count=3 oflag=direct status=none"
	for by in device op queue device,queue; do
		"$NVMESCOPE" trace -d "$loop" --by $by --json -- sh -c "$load"
	done >"$OUT/trace.json"
	assert_trace 'map([.rows[] | [.device, .queue, .op, .count]]) == [
		[[env.LOOP, null, "all", 8]], [["all", null, "read", 5], ["all", null, "write", 3]],
		[[env.LOOP, 0, "read", 5], [env.LOOP, 0, "write", 3]], [[env.LOOP, 0, "all", 8]]]'
}

@test "with a command: one summary, histograms on request, and the command's status" {
	run -7 --separate-stderr "$NVMESCOPE" trace -d "$loop" --hist -- sh -c "$(reads 12); sleep 1.2; exit 7"
	assert_equal "$(grep -c '^==' <<<"$output")" 1
	assert_line --regexp '^DEVICE +OP +COUNT +IOPS +B/s +DEPTH +MEAN +P50 +P99 +P99.9 +MAX<=$'
	assert_line --regexp "^$LOOP +read +12 "
	assert_line --regexp '100.00% +\|[#.]'
	run -137 "$NVMESCOPE" trace -d "$loop" -- sh -c 'kill -KILL $$'
	run -127 "$NVMESCOPE" trace -d "$loop" -- no-such-command
	assert_line --regexp "'no-such-command'.* \[cannot-run-program\]$"
}

@test "a command's output stays out of the JSON, and it gets none of our descriptors or signal settings" {
	"$NVMESCOPE" trace -d "$loop" --json -- sh -c 'ls -l /proc/$$/fd; yes | head -1' \
		>"$OUT/trace.json" 2>"$OUT/trace.err"
	assert_trace 'length == 1 and .[0].schema == 1'
	run -0 cat "$OUT/trace.err"
	assert_line y
	refute_output --regexp 'anon_inode|Broken pipe'
	run -0 "$NVMESCOPE" trace -d "$loop" -- grep SigBlk /proc/self/status
	assert_line --regexp '^SigBlk:.0+$'
}

@test "--duration ends the trace after its intervals and a summary, and lets a command finish" {
	run -0 "$NVMESCOPE" trace -d "$loop" -i 0.2 --duration 1.5
	assert_line --regexp '^== interval of .*no traced I/O completed$'
	assert_regex "${lines[-1]}" '^== summary of'
	run -5 "$NVMESCOPE" trace -d "$loop" --duration 0.1 -- sh -c 'sleep 1; exit 5'
	assert_line --regexp '^== summary of'
}

@test "SIGINT and SIGTERM print the summary, and are passed on to a command" {
	local signal status=0
	for signal in INT TERM; do
		trace_start_text -d "$loop" -i 1h
		read_blocks "$loop" 9
		trace_signal $signal
		wait "$tracer"
		assert_regex "$(<"$OUT/trace.txt")" "^== summary of .*$LOOP +read +9 "
	done
	trace_start -d "$loop" -- sleep 600
	trace_signal TERM
	wait "$tracer" || status=$?
	assert_equal $status 143
	assert_trace 'length == 1'
}

@test "a closed pipe ends it quietly, even between reports" {
	run -0 --separate-stderr bash -o pipefail -c "$NVMESCOPE trace -d $loop -i 20ms | head -1"
	# shellcheck disable=SC2154 # bats sets it
	assert_equal "$stderr" "nvmescope: tracing $LOOP"
	run -0 timeout 60 bash -o pipefail -c "$NVMESCOPE trace -d $loop -i 1h | true"
}

@test "output that cannot be written is an error, and a block device is never written" {
	run -1 "$NVMESCOPE" trace -d "$loop" --duration 20ms -o /dev/full
	assert_line --regexp '/dev/full: No space left on device \[cannot-write\]$'
	run --separate-stderr "$NVMESCOPE" trace -d "$loop" -o "$OUT/missing/file"
	assert_refused 1 'cannot-write missing/file'
	run --separate-stderr "$NVMESCOPE" trace --duration 20ms -o "$loop"
	assert_refused 1 output-is-device
	cmp --bytes=4096 "$loop" /dev/zero
}

@test "I/O on a disk that the tracer has not seen yet is reported as lost, unless it was not wanted" {
	local selected second
	for selected in '' "$loop"; do
		trace_start -i 50ms ${selected:+-d "$selected"}
		trace_signal STOP
		second=$(losetup --find --show "$image")
		keep_udev_off "$second"
		read_blocks "$second" 33
		trace_signal CONT
		[[ -n $selected ]] || trace_follows "${second#/dev/}"
		read_blocks "$second" 10
		trace_stop
		if [[ -n $selected ]]; then
			assert_trace "$NO_LOSS"' and [rows] == []'
		else
			assert_trace 'totals(rows("device"; $name)).count == 10 and lost.unregistered >= 33' --arg name "${second#/dev/}"
		fi
	done
}

@test "a loop device that is set up again is another disk" {
	exec {udev_lock}<&-
	trace_start -d "$loop" -i 50ms
	read_blocks "$loop" 4
	trace_signal STOP
	losetup --detach "$loop"
	wait_for losetup "$loop" "$image"
	keep_udev_off "$loop"
	trace_signal CONT
	trace_follows "$LOOP"
	read_blocks "$loop" 6
	trace_stop
	assert_trace '[rows] | group_by(.diskseq) | map(totals(.[]).count) == [4, 6]'
}

# in_altered_world MOUNT_COMMAND ARGUMENT...: the mount exists for this one run.
in_altered_world() {
	run --separate-stderr unshare --mount sh -c "$1"' && exec "$@"' sh build/nvmescope "${@:2}"
}

@test "no BTF is one line" {
	in_altered_world 'mount -t tmpfs none /sys/kernel/btf' trace
	assert_refused 1 'no-btf CONFIG_DEBUG_INFO_BTF=y'
}

@test "a probe that is refused is one line, and libbpf's log needs --verbose" {
	local garble="head -c 100 /dev/zero >$OUT/btf && mount --bind $OUT/btf /sys/kernel/btf/vmlinux"
	in_altered_world "$garble" trace
	assert_refused 1 'bpf-failed stage device: .*block_rq_complete.*BTF'
	in_altered_world "$garble" trace --verbose
	assert_regex "$stderr" 'libbpf: '
	in_altered_world "$garble" check
	assert_failure 1
	assert_line --regexp '^device +no +cannot attach'
}

@test "a disk whose maps would take too much of the memory is named, not traced" {
	echo 'MemAvailable: 16 kB' >"$OUT/meminfo"
	in_altered_world "mount --bind $OUT/meminfo /proc/meminfo" trace -d "$loop" --json --duration 20ms
	assert_regex "$stderr" "not tracing $LOOP: BPF maps would exceed 4.00K, a quarter of the available memory"
	assert_output --partial '"state":"refused"'
}

@test "each stage that check lists as unavailable is refused by name, and named under --stages all" {
	local stage available
	"$NVMESCOPE" check --json -o "$OUT/check.json"
	"$NVMESCOPE" trace -d "$loop" --stages all --json --duration 20ms -o "$OUT/trace.json"
	while read -r stage available; do
		run --separate-stderr "$NVMESCOPE" trace -d "$loop" --stages "$stage" --duration 20ms
		if $available; then
			assert_success
		else
			assert_refused 1 "[a-z-]+ stage $stage:"
			assert_trace 'topology.gaps | any(startswith("stage \($stage): "))' --arg stage "$stage"
		fi
	done < <(query "$OUT/check.json" '.[0].stages[] | "\(.name) \(.available)"')
	assert_query "$OUT/check.json" '.[0].stages | length >= 5'
}

@test "--by size puts each I/O under the power of two at or above its size" {
	local size
	trace_start -d "$loop" --by size
	for size in 512 1024 1536 4096 4608 8192 65536 66048; do
		dd if="$loop" of=/dev/null bs=$size count=1 iflag=direct status=none
	done
	sync "$loop"
	trace_stop
	assert_trace '[rows] | group_by(.size_bytes) | map([.[0].size_bytes, totals(.[]).count])
		== [[0, 1], [512, 1], [1024, 1], [2048, 1], [4096, 1], [8192, 2], [65536, 1], [131072, 1]]'
}

@test "when the split rows run out, the rest is in one row of others and the totals hold" {
	echo "MemAvailable: $((4 * (4096 + 26))) kB" >"$OUT/meminfo"
	in_altered_world "mount --bind $OUT/meminfo /proc/meminfo" trace -d "$loop" --by size --json -o "$OUT/trace.json" -- \
		sh -c "for size in 1 2 4 8 16; do dd if=$loop of=/dev/null bs=\${size}k count=3 iflag=direct status=none; done"
	assert_trace '[rows | [.size_bytes, .count]] == [[null, 6], [1024, 3], [2048, 3], [4096, 3]]
		and totals(rows).bytes == 31 * 3 * 1024 and lost.no_row == 6'
}

@test "slow: every request is either listed or counted as suppressed" {
	"$NVMESCOPE" slow -d "$loop" --over 0 --rate 20 --json -o "$OUT/slow.json" -- sh -c "$(reads 3000)"
	assert_query "$OUT/slow.json" 'map(select(.type == "request")) as $listed | ($listed | length) as $count
		| $count >= 20 and $count < 1500 and $count + total(.[].suppressed // 0) + skipped == 3000
		and ($listed[:3] | map([.device, .op, .sector, .bytes, .status]))
			== [[env.LOOP, "read", 0, 4096, "ok"], [env.LOOP, "read", 8, 4096, "ok"], [env.LOOP, "read", 16, 4096, "ok"]]'
	run -0 "$NVMESCOPE" slow -d "$loop" --over 0 --rate 1 -- sh -c "$(reads 500)"
	assert_line --regexp "^[0-9:.]{12} $LOOP +0 read +0 4.00K +[0-9.]+[num]s .* ok +/"
	assert_line --regexp '^suppressed: [0-9]+ more slow requests'
	run -0 "$NVMESCOPE" slow -d "$loop" --over 1m -- sh -c "$(reads 500)"
	refute_line --partial ' read '
}

# Which it is depends on how this machine's kernel was built.
@test "--lean is either exact or refuses a disk that has no stamps" {
	run --separate-stderr "$NVMESCOPE" trace -d "$loop" --lean --json -o "$OUT/trace.json" -- sh -c "$(reads 200)"
	if ((status == 0)); then
		assert_trace "$NO_LOSS"' and totals(rows).count == 200'
	else
		assert_refused 1 "untraceable-device $LOOP.*--lean"
	fi
}
