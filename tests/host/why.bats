#!/usr/bin/env bats
# `why` and the file stage, on a file system on a loop device. Freezing a second file system, which holds the
# loop device's image, stops that device as a hung drive would.
# shellcheck disable=SC2154,SC2016 # loop.bash and scenario.bash set these; jq has variables of its own
load ../lib/common
load ../lib/loop
load ../lib/why
load ../lib/screen
load ../lib/exporter

setup() {
	loop_setup
	export MNT=$OUT/mnt
	mkdir "$OUT/below" "$MNT"
	mkfs.ext4 -qF -m 0 -O ^has_journal "$loop"
	mount "$loop" "$OUT/below"
	truncate -s 48M "$OUT/below/image"
	upper=$(losetup --find --show "$OUT/below/image")
	export DRIVE=${upper#/dev/}
	mkfs.ext4 -qF -N 4096 -E nodiscard,lazy_itable_init=0,lazy_journal_init=0 "$upper"
	mount "$upper" "$MNT"
	dd if=/dev/zero of="$MNT/data" bs=1M count=4 conv=fsync status=none
}

teardown() {
	[[ -n ${upper:-} ]] || return 0
	fsfreeze --unfreeze "$OUT/below" 2>/dev/null || true
	fsfreeze --unfreeze "$MNT" 2>/dev/null || true
	screen_close
	jobs -p | xargs -r kill -KILL 2>/dev/null || true
	wait_for umount "$MNT"
	losetup --detach "$upper"
	wait_for umount "$OUT/below"
	loop_teardown
}

# one_write FIO_OPTION...: in the background, as the process $writer.
one_write() {
	fio_job "$MNT/data" --thread --rw=write --size=4k --invalidate=0 "$@" 3>&- &
	writer=$!
}

# stall_drive SECONDS: from when it has a request.
stall_drive() {
	wait_for grep -qvE '^ +0 +0$' "/sys/block/$DRIVE/inflight"
	sleep "$1"
	fsfreeze --unfreeze "$OUT/below"
}

blocked_write() {
	dd if=/dev/zero of="$MNT/data" bs=4k count=1 conv=notrunc status=none 3>&- &
	writer=$!
	wait_for is_blocked "$writer"
}

@test "a direct write to a stalled drive has the time that the application measured, and blames that drive" {
	for engine in psync io_uring; do
		why_start -d "$MNT" --over 100ms
		fsfreeze --freeze "$OUT/below"
		one_write --ioengine="$engine"
		stall_drive 0.5
		wait "$writer"
		trace_stop
		assert_why '[operations("fio")] | length == 1 and (.[0] | .op == "write" and .finished and .bytes == 4096
			and .file == env.MNT + "/data" and .device == env.DRIVE and [.cause, .culprit] == ["drive", env.DRIVE]
			and (.total_ns / $measured | . > 0.9 and . < 1.1) and time_of("unexplained") < .total_ns / 10)' \
			--argjson measured "$(jq '.jobs[0].write.lat_ns.max' "$OUT/fio.json")"
	done
}

@test "a directory's fsync that waits for a journal that waits for a drive blames the drive" {
	why_start -d "$MNT" --over 100ms --timeline "$OUT/timeline.json"
	: >"$MNT/empty"
	fsfreeze --freeze "$OUT/below"
	sync "$MNT" 3>&- &
	stall_drive 0.4
	wait $!
	trace_stop
	assert_why 'first_cause == ["drive", env.DRIVE, "sync"]
		and (operations("sync") | .op == "fsync" and .file == env.MNT and any(.spans[]; .cause == "journal" and .spans[0].layer == "drive"))'
	assert_query "$OUT/timeline.json" 'spans_nest and (.[0].traceEvents
		| ([.[] | select(.ph == "X").cat] | unique | contains(["call", "drive", "sleep"]))
		and ([.[] | select(.ph == "s").id] | sort) == ([.[] | select(.ph == "f").id] | sort))'
}

@test "a write that began before the trace, and has not finished at its end, is reported" {
	fsfreeze --freeze "$MNT"
	blocked_write
	run -0 --separate-stderr "$NVMESCOPE" why -d "$MNT" --duration 1.5 --json -o "$OUT/why.json"
	assert_why 'summary.frozen == [env.MNT] and (operations("dd") | [.pid, .finished, .began_earlier, .cause, .culprit, .file]
		== [$pid, false, true, "frozen", env.MNT, env.MNT + "/data"] and .total_ns > 1e9)' --argjson pid "$writer"
	run -0 --separate-stderr "$NVMESCOPE" why --from "$OUT/why.json"
	assert_line --regexp "^write >1\.[0-9]+s  dd\[$writer\] $MNT/data .*still waiting"
	assert_line --regexp "^frozen +$MNT .* dd\[$writer\]"
	run -3 --separate-stderr "$NVMESCOPE" diagnose -d "$MNT" --duration 2 --json -o "$OUT/diagnosis.json"
	assert_query "$OUT/diagnosis.json" '.[0].findings | map([.id, .severity, .subject]) == [["filesystem-frozen", "critical", env.MNT]]'
}

@test "where processes are hidden, a waiting call is counted, and the summary says why it is not explained" {
	rm -f "$OUT/trace.err"
	unshare --pid --fork --mount-proc "$NVMESCOPE" why -d "$MNT" --duration 2 --json -o "$OUT/why.json" 2>"$OUT/trace.err" 3>&- &
	tracer=$!
	wait_for trace_is_attached
	fsfreeze --freeze "$MNT"
	blocked_write
	wait "$tracer"
	assert_why 'summary | .waiting.unexamined == 1 and any(.gaps[]; test("PID namespace"))'
}

@test "its own JSON reads back the same, and -p and --over choose from it" {
	why_start -d "$MNT" --over 50ms
	fsfreeze --freeze "$MNT"
	blocked_write
	first=$writer
	sleep 0.5
	blocked_write
	sleep 0.1
	fsfreeze --unfreeze "$MNT"
	wait "$first" "$writer"
	trace_stop
	"$NVMESCOPE" why --from "$OUT/why.json" --json -o "$OUT/again.json"
	assert_equal "$(query "$OUT/again.json" '[operations] | sort_by(.pid)')" "$(query "$OUT/why.json" '[operations] | sort_by(.pid)')"
	assert_equal "$(query "$OUT/again.json" summary.causes)" "$(query "$OUT/why.json" summary.causes)"
	"$NVMESCOPE" why --from "$OUT/why.json" -p "$writer" --json -o "$OUT/again.json"
	assert_query "$OUT/again.json" '[operations.pid] == [$pid] and summary.finished.operations == 1' --argjson pid "$writer"
	"$NVMESCOPE" why --from "$OUT/why.json" --over 1h --json -o "$OUT/again.json"
	assert_query "$OUT/again.json" '[operations] == []'
}

@test "-p leaves out other processes, and -d other devices" {
	mkfifo "$OUT/go"
	dd if="$OUT/go" of="$MNT/data" bs=4k conv=notrunc status=none 3>&- &
	chosen=$!
	exec {go}>"$OUT/go"
	why_start -p "$chosen"
	"$NVMESCOPE" why -d "$loop" --json -o "$OUT/other.json" 2>"$OUT/other.err" 3>&- &
	other=$!
	wait_for grep -q tracing "$OUT/other.err"
	fsfreeze --freeze "$MNT"
	echo text >&"$go"
	blocked_write
	wait_for is_blocked "$chosen"
	sleep 0.1
	trace_stop
	kill -TERM "$other"
	wait "$other"
	assert_why '[operations.pid] == [$pid]' --argjson pid "$chosen"
	assert_query "$OUT/other.json" '[operations] == []'
}

@test "reads of a pipe or a socket, and an idle io_uring, are not reported" {
	mkfifo "$MNT/pipe"
	why_start -d "$MNT" --over 200ms
	{ sleep 0.5 && echo; } >"$MNT/pipe" &
	cat "$MNT/pipe" >/dev/null
	fio_job "$MNT/data" --ioengine=io_uring --size=8k --thinktime=300ms
	trace_stop
	assert_why '[operations] == [] and summary.causes == [] and summary.waiting.operations == 0'
}

@test "when everything is slow, the lines are limited and the rest is counted" {
	why_start -d "$MNT" --over 10us --rate 5
	fio_job "$MNT/data" --rw=randwrite --size=4M --ioengine=io_uring --iodepth=32 --time_based --runtime=2
	trace_stop
	assert_why '([operations] | length) as $listed | summary as $summary | $listed > 0 and $listed <= 5 * ($summary.interval_s + 2)
		and $listed + total(.[] | select(.type == "missed").suppressed) == $summary.finished.operations + $summary.finished.unexamined
		and ($summary.finished | .operations + .unexamined) > 0.9 * $ios' \
		--argjson ios "$(jq '.jobs[0].write.total_ios' "$OUT/fio.json")"
}

@test "a file's name stays text on the terminal, in the report and in the metrics" {
	name=$MNT/$'<b>"\e[31m\n\xff'
	: >"$name"
	exporter_start -d "$MNT" --by process,file --with why
	trace_start -d "$MNT" --by process,file --with why
	exec {file}>>"$name"
	fsfreeze --freeze "$MNT"
	dd if=/dev/zero bs=4k count=1 status=none >&"$file" 3>&- &
	wait_for is_blocked $!
	sleep 0.1
	scrape
	assert_equal "$(metric_sum waiting_operations)" 1
	grep -q "^nvmescope_waiting_operation_longest_seconds{cause=\"frozen\",culprit=\"$MNT\"} 0\.[1-9]" "$OUT/metrics"
	fsfreeze --unfreeze "$MNT"
	wait $!
	exec {file}>&-
	trace_stop
	scrape
	exporter_stop
	promtool check metrics <"$OUT/metrics" 2>&1 | { ! grep -i error; }
	assert_equal "$(metric_sum 'file_io_bytes_total.*<b>.*op="write"') $(metric_sum 'process_io_bytes_total.*"dd".*"write"')" '4096 4096'
	assert_equal "$(metric_sum slow_operations_total) $(metric_sum waiting_operations)" '1 0'
	grep -q "^nvmescope_slow_operation_culprit_seconds_total{cause=\"frozen\",culprit=\"$MNT\"}" "$OUT/metrics"
	# The freeze is a finding if it took a tenth of the trace.
	"$NVMESCOPE" report "$OUT/trace.json" --html "$OUT/page.html" || (($? == 3))
	"$NVMESCOPE" report "$OUT/trace.json" >"$OUT/text" || (($? == 3))
	"$NVMESCOPE" why --from "$OUT/trace.json" >>"$OUT/text"
	run -1 grep -aP '\x1b|<b>' "$OUT/page.html"
	run -1 grep -aP '\x1b' "$OUT/text"
	grep -q "<figcaption>write .* dd\[.*&#60;b&#62;.*Mostly frozen: $MNT" "$OUT/page.html"
	grep -q '<h2>Applications by file</h2>' "$OUT/page.html"
}

@test "the file stage counts each call once, by process and by file" {
	cp "$(command -v dd)" "$OUT/other"
	trace_start -d "$MNT" --stages file --by process,file
	fio_job "$MNT/data" --rw=randrw --size=4M --ioengine=io_uring --iodepth=8
	"$OUT/other" if=/dev/zero of="$MNT/second" bs=1000 count=7 conv=fsync status=none
	read_blocks "$upper" 5
	run -1 dd if="$MNT/data" of=/dev/null bs=100 iflag=direct
	trace_stop
	assert_trace '[rows] | group_by([.process, .file, .op]) | map([.[0].process, .[0].file, .[0].op, total(.[].count), total(.[].bytes), total(.[].errors)])
		== [["\\x6fther", env.MNT + "/second", "flush", 1, 0, 0], ["\\x6fther", env.MNT + "/second", "write", 7, 7000, 0],
		["dd", "/dev/" + env.DRIVE, "read", 5, 20480, 0], ["dd", env.MNT + "/data", "read", 1, 0, 1],
		($fio[0].jobs[0] | ("read", "write") as $op | ["fio", env.MNT + "/data", $op, .[$op].total_ios, .[$op].io_bytes, 0])]' \
		--slurpfile fio "$OUT/fio.json"
	assert_trace 'all(rows; .stage == "file" and .device == env.DRIVE) and is_consistent'
}

@test "with thousands of files, the names are limited and the totals stay exact" {
	trace_start -d "$MNT" --stages file --by process,file
	for n in {1..3000}; do echo >"$MNT/$n"; done
	trace_stop
	assert_trace '([rows.file] | unique | length | . > 1000 and . <= 1025) and any(rows; .file == "other")
		and all(rows; .process != "other") and total(rows.count) == 3000'
}

@test "'all' leaves out what hooks every system call" {
	trace_start -d "$MNT" --stages all --with all
	trace_stop
	assert_trace 'topology | (.stages | index("file") == null and index("volume") != null) and (.collectors | index("why") == null)'
}

@test "top shows the applications and their slowest operations" {
	screen_open 130 30 "$ROOT/$NVMESCOPE" top -d "$MNT" --by process,file --with why -i 300ms
	screen_shows "$DRIVE"
	fio --thread --name=job --filename="$MNT/data" --direct=1 --rate_iops=100 --time_based --runtime=600 --output=/dev/null 3>&- &
	screen_keys 5
	screen_shows 'DEVICE +PROCESS +FILE +OP' "$DRIVE +fio +.*/data +read"
	fsfreeze --freeze "$MNT"
	blocked_write
	screen_keys 6
	screen_shows "^ ?frozen .* dd\[$writer\]" "write >.*s  dd\[$writer\]"
}

@test "a process or a cgroup that does not exist is refused" {
	run --separate-stderr "$NVMESCOPE" why -p 4194304
	assert_refused 1 'no-such-process 4194304'
	run --separate-stderr "$NVMESCOPE" why --cgroup /no/such
	assert_refused 1 'no-such-cgroup /no/such'
	run --separate-stderr "$NVMESCOPE" why --over 10
	assert_refused 2 'missing-unit 10'
	run --separate-stderr "$NVMESCOPE" top --by cgroup
	assert_refused 2 bad-value
}
