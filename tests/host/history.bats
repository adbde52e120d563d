#!/usr/bin/env bats
# The history of an exporter on this machine's kernel, with a loop device that the tests make.
# shellcheck disable=SC2154 # loop.bash and exporter.bash set these
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/common
load ../lib/loop

setup() {
	loop_setup
	HISTORY=$OUT/history
	# shellcheck source=tests/lib/history.bash
	. tests/lib/history.bash
	NVMESCOPE=$ROOT/$NVMESCOPE
	cd "$OUT" || return
}

teardown() {
	[[ -z ${exporter:-} ]] || kill_exporter
	if mountpoint -q "$OUT/disk"; then
		fsfreeze --unfreeze "$OUT/disk" 2>/dev/null || true
		wait_for umount "$OUT/disk"
	fi
	loop_teardown
}

record() {
	exporter_start --history "$HISTORY" "$@" {udev_lock}<&-
}

# The sanitizers report at the end.
stop_recording() {
	exporter_stop
	run -1 grep -E 'Sanitizer|runtime error' export.err
}

past() {
	"$NVMESCOPE" "$@" --history "$HISTORY" --since "$(<begin.time)"
}

@test "report, slow and a saved recording have what trace and slow saw live, and an exemplar leads to its request" {
	local rows='[("read", "write") as $op | totals(rows("device"; env.LOOP; $op))]' command
	local requests='map(select(.type == "request") | [.device, .op, .sector, .bytes])'
	record -d "$loop" --history-over 1us
	mark begin
	"$NVMESCOPE" trace -d "$loop" --json -o trace.json -- "$NVMESCOPE" slow -d "$loop" --over 1us --json -o live.json -- \
		dd if="$loop" of="$loop" bs=8k count=20 iflag=direct oflag=direct status=none
	await_history
	curl --silent --noproxy '*' -H 'Accept: application/openmetrics-text;version=1.0.0' -o open "$exporter_url"

	past report --json -o report.json
	assert_equal "$(query report.json ".[0].recordings | map(.total) | $rows")" "$(query trace.json "$rows")"
	past slow --json -o slow.json
	assert_equal "$(query slow.json "$requests")" "$(query live.json "$requests")"
	assert_query slow.json "$requests | length == 40"
	past history save saved.jsonl
	assert_equal "$(query saved.jsonl "$rows") $(stat -c %a saved.jsonl)" "$(query trace.json "$rows") 600"
	"$NVMESCOPE" report saved.jsonl -o /dev/null

	assert_equal "$(tail -n 1 open)" '# EOF'
	read -ra command < <(sed -n 's/^nvmescope_io_latency_seconds_bucket.*op="read".* # {command="nvmescope \(.*\)"} /\1 /p' open)
	"$NVMESCOPE" "${command[@]::${#command[@]}-2}" --history "$HISTORY" --json -o found.json
	assert_query found.json 'any(.op == "read" and (.device_ns - $seconds * 1e9 | fabs < 1))' --argjson seconds "${command[-2]}"

	run --separate-stderr past why
	assert_refused 1 'not-recorded --with why'
	run --separate-stderr past slow -d nvme99n1
	assert_refused 1 'no-such-device nvme99n1'
	run --separate-stderr past history list -o "$HISTORY/history.db"
	assert_equal "$status $(stat -c %a "$HISTORY" "$HISTORY"/* | xargs)" '1 700 600 600 600'
	stop_recording
}

# stored_without_steps FROM TO: the stored history, less what it has of those seconds after 03:00.
stored_without_steps() {
	mkdir -m 700 "$HISTORY"
	zcat "$ROOT/tests/stored/history/v1.db.gz" >"$HISTORY/history.db"
	sqlite3 "$HISTORY/history.db" "DELETE FROM steps WHERE end_ns > $((1738292400 + $1))e9 AND begin_ns < $((1738292400 + $2))e9"
}

@test "a stored history, recording and file of why give a pod its name" {
	local command stored=$ROOT/tests/stored span=(--history "$HISTORY" --since 2025-02-01T03:00:04Z --until 2025-02-01T03:00:27Z)
	mkdir -m 700 "$HISTORY"
	zcat "$stored/history/v1-names.db.gz" >"$HISTORY/history.db"
	for command in diagnose:subject slow:cgroup why:cgroup why:culprit; do
		run --separate-stderr "$NVMESCOPE" "${command%:*}" "${span[@]}" --json
		assert_output --partial "\"${command#*:}_name\":\"prod/db-0\""
	done
	run "$NVMESCOPE" why --from "$stored/why/v1-names.jsonl"
	assert_line --regexp 'cgroup-throttle +prod/db-0 .* in prod/db-0$'
	run -3 "$NVMESCOPE" diagnose --from "$stored/recording/names.jsonl"
	assert_output --partial 'cgroup-throttled prod/db-0'
}

@test "an incident whose steps were dropped is still shown" {
	local span=(--history "$HISTORY" --since 2025-01-31T03:00:26Z --until 2025-01-31T03:00:31Z)
	stored_without_steps 26 32
	run -3 "$NVMESCOPE" diagnose "${span[@]}"
	assert_output --regexp 'not recorded: .*critical: stuck-io nvme0n1'
	run -0 "$NVMESCOPE" history list "${span[@]}"
	assert_output --regexp 'not recorded: .*stuck-io'
	run --separate-stderr "$NVMESCOPE" slow "${span[@]}"
	assert_refused 1 'not-recorded only incidents'
	run -3 "$NVMESCOPE" report --history "$HISTORY" --since 2025-01-31T03:00:20Z --until 2025-01-31T03:00:31Z
	assert_output --partial stuck-io
}

@test "a saved recording names its gaps and incidents, and gets no all-clear" {
	stored_without_steps 26 32
	"$NVMESCOPE" history save saved.jsonl --history "$HISTORY" --since 2025-01-31T03:00:20Z --until 2025-01-31T03:00:31Z
	"$NVMESCOPE" diagnose --from saved.jsonl --json -o saved.json
	assert_query saved.json '.[0] | (.summary | startswith("no verdict")) and any(.gaps[]; startswith("not recorded")) and any(.gaps[]; test("incident.*stuck-io"))'
}

@test "a history setting that the flag overrides is named" {
	echo "history = $OUT/other" >export.conf
	run -2 "$NVMESCOPE" export --config export.conf --history "$HISTORY" --tls-cert none
	assert_output --partial "the setting 'history' is ignored"
}

history_is_up() {
	scrape_shows 'collector_up.collector="history"' "$1"
}

@test "a full disk drops seconds, which are counted, and the history goes on when there is room" {
	mkdir disk
	mount -t tmpfs -o size=8M,mode=700 tmpfs disk
	HISTORY=$OUT/disk/history
	record -d "$loop"
	wait_for test -s "$HISTORY/history.db-wal"
	run ! dd if=/dev/zero of=disk/other bs=4k
	wait_for history_is_up 0
	assert [ "$(metric_sum history_dropped_seconds_total)" -gt 0 ]
	"$NVMESCOPE" history list --history "$HISTORY"
	rm disk/other
	wait_for history_is_up 1
	stop_recording
	"$NVMESCOPE" history list --history "$HISTORY" --json -o list.json
	assert_query list.json '[.[0].not_recorded[].reason] == ["dropped"]'
	assert_equal "$(grep -c cannot-write export.err)" 1
}

@test "it can be read while its file system is frozen" {
	mkdir disk
	mkfs.ext4 -q "$loop"
	mount "$loop" disk
	HISTORY=$OUT/disk/history
	record -d "$loop"
	await_history
	fsfreeze --freeze disk
	wait_for pgrep -P "$exporter" -r D >/dev/null
	"$NVMESCOPE" history list --history "$HISTORY" --json -o list.json 3>&- &
	wait_for eval "! kill -0 $! 2>/dev/null"
	assert_query list.json '.[0].held != []'
	scrape "$OUT/metrics"
	fsfreeze --unfreeze disk
	stop_recording
}

# bats test_tags=long
@test "killed at 50 seeded moments, it always opens and has all but the last seconds" {
	local round killed_at started_at=0
	NVMESCOPE=$ROOT/build/nvmescope
	RANDOM=1
	record -d "$loop"
	await_history
	for ((round = 0; round < 50; round++)); do
		sleep "$((RANDOM % 6)).$((RANDOM % 1000))"
		scrape "$OUT/metrics"
		killed_at=$EPOCHSECONDS
		kill_exporter
		"$NVMESCOPE" diagnose --history "$HISTORY" --since 1h --json -o past.json 2>/dev/null
		assert_query past.json '.[0] | all(.not_recorded[]; .reason == "stopped" or .reason == "not_recorded")
			and ([$started, (.end[:19] + "Z" | fromdate)] | max) >= $killed - 4' --argjson killed "$killed_at" --argjson started "$started_at"
		record -d "$loop"
		started_at=$EPOCHSECONDS
	done
	run -2 ls -d "$HISTORY"/damaged-*
}

# bats test_tags=long
@test "a writer that is killed is reported and replaced" {
	record -d "$loop"
	await_history
	kill -KILL "$(pgrep -P "$exporter" -x nvmescope-hist)"
	wait_for history_is_up 0
	wait_for history_is_up 1
	await_history
	stop_recording
	grep -q process-killed export.err
}

has_finding() {
	scrape "$OUT/metrics" && grep -q "^nvmescope_finding{id=\"$1\".*subject=\"$2\"} 1" "$OUT/metrics"
}

# bats test_tags=long
@test "a process that stays blocked is a finding, without --with why" {
	mkdir disk
	mkfs.ext4 -q "$loop"
	mount "$loop" disk
	fsfreeze --freeze disk
	touch disk/file 3>&- &
	wait_for grep -q '^State:.D' /proc/$!/status
	record
	mark begin
	wait_for has_finding unexplained-wait touch
	fsfreeze --unfreeze disk
	stop_recording
	run -3 past diagnose --json -o past.json
	assert_query past.json 'any(.[0].incidents[]; .id == "unexplained-wait" and .subject == "touch")'
}
