#!/usr/bin/env bats
# An exporter records one fault after another, and is then killed. The tests look back from the host.
# tests/long/history.bats has the history's own troubles.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 guest_start -d 4
	# tests/stored/history came from here, and its readers look in that year.
	guest date --utc --set '2025-01-31 03:00' >/dev/null
	guest lab_record
}

teardown_file() {
	guest_stop
}

lab_record() {
	# shellcheck source=tests/lib/history.bash
	. tests/lib/history.bash
	use_faults
	fabric_link 1500
	fabric_export /dev/lab/3 192.0.2.1
	fabric_connect 192.0.2.1
	for n in 0 1 2 fabric; do drive $n; done >"$OUT/names"
	echo node7 >/proc/sys/kernel/hostname
	exporter_start --history "$HISTORY" --with why,health,tcp --health-interval 1s \
		--pin-dir /sys/fs/bpf/nvmescope-filter --state-dir /run/state
	scrape "$OUT/before"

	mark freeze
	hang_read 0
	sleep 3
	release_read 0
	mark throttle
	wait_for scrape_shows 'finding.id="stuck-io"' 1
	mv "$OUT/metrics" "$OUT/after"
	throttled_reads 1

	mark loss
	set_warning 2 4
	tc qdisc add dev t0 root netem loss 10%
	timeout 4 dd if=/dev/lab/fabric of=/dev/null bs=64k iflag=direct status=none || true
	tc qdisc del dev t0 root
	wait_for scrape_shows drive_critical_warning 4
	mark end
	await_history
	kill_exporter
	copy_history
}

setup() {
	{ read -r frozen && read -r limited && read -r failing && read -r remote; } <"$OUT/names"
}

# look_back STATUS COMMAND FROM_MARK TO_MARK: into $OUT/past.json.
look_back() {
	rm -f "$OUT/past.json"
	run "-$1" "$ROOT/build/sanitized/nvmescope" "$2" --history "$OUT/history" --since "$(<"$OUT/$3.time")" \
		--until "$(<"$OUT/$4.time")" --json -o "$OUT/past.json"
}

# assert_incident ID SUBJECT FROM_MARK TO_MARK: diagnose has it, and dates it between the marks.
assert_incident() {
	look_back 3 diagnose freeze end
	assert_query "$OUT/past.json" '.[0] | any(.findings[]; .id == $id and .subject == $subject) and
		(first(.incidents[] | select(.id == $id and .subject == $subject)).start | .[:19] + "Z" | fromdate
			| . > $from - 2 and . < $to)' --arg id "$1" --arg subject "$2" \
		--argjson from "$(tr -d @ <"$OUT/$3.time")" --argjson to "$(tr -d @ <"$OUT/$4.time")"
}

@test "a drive that froze between two scrapes is named, with its time and its request" {
	run -1 grep -E '^nvmescope_stuck_request_age_seconds.* [^0]' "$OUT/before" "$OUT/after"
	assert_incident stuck-io "$frozen" freeze throttle
	look_back 0 slow freeze loss
	assert_query "$OUT/past.json" 'map(select(.total_ns > 3e9) | [.device, .queue]) == [[$name, 1]]' --arg name "$frozen"
	look_back 0 why freeze loss
	assert_query "$OUT/past.json" '[operations("dd") | select(.total_ns > 3e9) | [.cause, .culprit]] == [["drive", $name]]' --arg name "$frozen"
}

@test "a scrape after it has the finding" {
	grep -qx "nvmescope_finding{id=\"stuck-io\",severity=\".*\",subject=\"$frozen\"} 1" "$OUT/after"
	run -1 grep '^nvmescope_finding{id="stuck-io"' "$OUT/before"
}

@test "a throttled cgroup is named, with its time" {
	assert_incident cgroup-throttled /limited throttle loss
	look_back 0 why freeze end
	assert_query "$OUT/past.json" '[operations | select(.culprit == "/limited")] | length >= 6'
	look_back 3 report freeze end
	assert_query "$OUT/past.json" '.[0].recordings | totals(map(.total) | rows("device"; $name; "read")).count == 8' --arg name "$limited"
}

@test "network loss is named at both ends, with its time" {
	assert_incident network-loss "$remote" loss end
	assert_incident network-loss nqn.2026-01.example:host1 loss end
}

@test "a critical warning reaches the metrics and diagnose" {
	grep -qx "nvmescope_drive_critical_warning{device=\"$failing\",controller=\"${failing%n1}\"} 4" "$OUT/metrics"
	assert_equal "$(grep -c '^nvmescope_drive_temperature_celsius.* 50$' "$OUT/metrics")" 4
	promtool check metrics <"$OUT/metrics"
	assert_incident drive-failing "$failing" loss end
}
