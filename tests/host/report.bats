#!/usr/bin/env bats
# `report` on the recordings in tests/recordings, which every release must go on reading.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	cp "$ROOT"/tests/recordings/*.jsonl* .
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" report "${@:3}"
	assert_refused "$1" "$2"
}

# The page's words, a row of a table to a line.
words() {
	sed '/^<style>/,/^<\/style>/d; s/<[^>]*>/ /g; s/  */ /g; s/^ //; s/ $//' "$1"
}

@test "the total is the sum of the lines, for every row and loss" {
	local file
	for file in slow-drive.jsonl troubles.jsonl full-node.jsonl.gz; do
		run -3 "$nvmescope" report --json -o report.json "$file"
		zcat -f "$file" >plain
		# shellcheck disable=SC2016 # jq's
		assert_query plain 'def sums: group_by(del(.count, .bytes, .sum_ns, .buckets, .p50_ns, .p99_ns, .p999_ns, .errors, .requeues, .failovers, .remote_completions))
				| map([.[0].stage, .[0].device, total(.[].count), total(.[].bytes), total(.[].sum_ns), total(.[].errors // 0)]);
			$report[0].recordings[0] as $read | $read.intervals == length and ($read.total.rows | length > 9)
			and ([.[].rows[]] | sums) == ($read.total.rows | sums)
			and total(.[].lost[]) == total($read.total.lost[]) and $read.notes == []' --slurpfile report report.json
	done
}

@test "a line that is read and written again is the same line" {
	head -n 1 troubles.jsonl >one
	run -3 "$nvmescope" report one --json -o report.json
	assert_equal "$(jq -S '.recordings[0].total | del(.health.arrays, .lost.untimed)' report.json)" "$(jq -S 'del(.schema, .health.arrays)' one)"
	# This line's arrays lack the fields of their layout and drives, which they gain.
	assert_query report.json '.[0].recordings[0].total.health.arrays | length > 0 and contains($one[0].health.arrays)' --slurpfile one one
}

@test "text and JSON name the culprit, and a healthy recording has status 0" {
	run -3 "$nvmescope" report slow-drive.jsonl
	assert_line --regexp '^nvme2n1 +write +303 '
	assert_line --regexp '^1\. warning: slow-[a-z]+ nvme2n1'
	run -3 "$nvmescope" report --json -o report.json -- slow-drive.jsonl - <troubles.jsonl
	assert_query report.json '[.[0].recordings[] | .file, .diagnosis.findings[0].subject] == ["slow-drive.jsonl", "nvme2n1", "-", "nvme5n1"]'
	jq -c 'del(.mirrors) | .rows |= map(select(.op == "read" and .stage == "device"))' slow-drive.jsonl >healthy
	run -0 "$nvmescope" report healthy --html page
	assert_output ''
	run words page
	assert_line --regexp '^nothing wrong'
}

@test "the page has every section, the recording's figures, and needs nothing else" {
	run -3 "$nvmescope" report slow-drive.jsonl --html page
	assert_equal "$(sed -n 's/^<h2>\(.*\)<.*/\1/p' page | paste -sd ,)" \
		'Findings,Latency over time,Percentiles over time,Load over time,Stages,Arrays and drives,Queues,Errors, mirrors and CPU,Not measured'
	run words page
	assert_line --regexp '^1\. warning: slow-[a-z]+ nvme2n1$'
	assert_line --regexp '^array write 616 88.2 353K 2.75 31.1ms 2.22ms 65.3ms'
	assert_line --regexp '^nvme2n1 write 0 303 43.4 '
	assert_line --regexp '^nvme2n1 QEMU NVMe Ctrl LAB2 '
	assert_line --regexp '^10:37:58\.[0-9]+ \+ 2.00s: 570 I/Os, p50 '
	assert_line --regexp '^queue 1: p99 77.6ms, count 156$'
	run -1 grep -iE '<script|<link|<img|src=|href=|url\(|@import|https?:|[^a-z](nan|inf)[^a-z]' page
}

@test "several recordings share a page, each with what it has" {
	run -3 "$nvmescope" report --html page troubles.jsonl full-node.jsonl.gz
	assert_equal "$(grep -c '^<article>' page)" 2
	run words page
	assert_line 'The target by initiator'
	assert_line --regexp '^md0 degraded, recover 0% raid1 '
	assert_line --regexp '^queue 1: stuck for 1.78s at the end$'
	assert_line --partial 'x status 0x281 (Unrecovered Read Error)'
	assert_line --regexp '^1\. warning: slow-drive nvme22n1$'
}

@test "markup in a recording and in its name stays text" {
	local markup="</title></pre><script>alert(\"&'\")</script>"
	jq -c --arg markup "$markup" 'walk(if type == "object" then with_entries(
			if .key | IN("hostname", "kernel", "serial", "model", "cgroup", "initiator", "subsystem") then .value = $markup
			elif .key | IN("device", "member", "firmware", "scheduler", "controller") then .value += "<script>"
			elif .key == "gaps" then .value = [$markup] else . end) else . end)' troubles.jsonl >'<script>'
	run -3 "$nvmescope" report '<script>' --html page
	run -1 grep -F '<script' page
	run -0 grep -cF '&#60;script&#62;alert(&#34;&#38;&#39;&#34;)' page
	assert [ "$output" -gt 20 ]
}

@test "a recording that is cut off opens up to the cut, and says so everywhere" {
	head -c -100 slow-drive.jsonl >cut.jsonl
	run -3 --separate-stderr "$nvmescope" report cut.jsonl --html page --json
	assert_equal "$stderr" 'nvmescope: cut.jsonl: the recording is cut off in line 4; read the 3 intervals before it'
	assert_equal "$(jq -c '.recordings[0] | [.intervals, (.notes | length)]' <<<"$output")" '[3,1]'
	run words page
	assert_line --partial 'cut off in line 4'
	sed 2d slow-drive.jsonl >holed
	run -3 "$nvmescope" report holed --html page
	run words page
	assert_line --partial 'The time jumps in 1 place'
}

@test "a recording after copytruncate, with zeros for its first line, has the other lines' figures" {
	local counts='.recordings[0].total.rows | map([.stage, .device, .op, .count])'
	{ head -n 1 slow-drive.jsonl | tr -c '\0' '\0' && tail -n +2 slow-drive.jsonl; } >holed
	jq -c 'if has("topology") then .rows = [] else . end' slow-drive.jsonl >expected
	run -3 --separate-stderr "$nvmescope" report holed --json --html page
	assert_equal "$(jq -r '.recordings[0].diagnosis.findings[0] | .id + " " + .subject' <<<"$output")" 'slow-drive nvme2n1'
	assert_equal "$(jq -c "$counts" <<<"$output")" "$("$nvmescope" report expected --json | jq -c "$counts")"
	assert_regex "$stderr" 'skipped 1 stretch of zeros.*compared only within an array'
	{ tail -n 2 slow-drive.jsonl && head -n 2 slow-drive.jsonl; } >swapped
	run -3 --separate-stderr "$nvmescope" report swapped
	assert_regex "$stderr" 'the time goes back in line 3'
}

@test "recordings without I/O, queues, ops or devices say what they lack" {
	jq -c '.rows = [] | del(.mirrors, .in_flight)' slow-drive.jsonl >idle
	run -0 "$nvmescope" report idle --html page
	run words page
	assert_line --partial 'No I/O was recorded'
	assert_line --regexp 'no I/O by hardware queue: .*--by queue'
	jq -c '.rows |= map(del(.queue, .diskseq) | .device = "all" | .op = "all") | del(.mirrors, .in_flight)' slow-drive.jsonl >merged
	run -0 "$nvmescope" report merged --html page
	run words page
	assert_line 'Drives: all ops'
	assert_line 'The recording is not split by device.'
}

@test "bad input is named, and no recording or earlier page is lost" {
	echo earlier >page
	echo '{"a": 1}' >other.json
	refuses 2 missing-argument --html page
	refuses 2 "unknown-option '--htm'" slow-drive.jsonl --htm page
	refuses 2 conflicting-options slow-drive.jsonl --html - --json
	refuses 1 'cannot-read absent' slow-drive.jsonl absent --html page
	refuses 1 'wrong-file-type other.json:1:' other.json --html page
	refuses 1 'cannot-read \.:' . --html page
	assert_equal "$(<page)" earlier

	refuses 1 'output-in-use slow-drive.jsonl' --html slow-drive.jsonl troubles.jsonl
	refuses 1 'output-in-use full-node' full-node.jsonl.gz -o ./full-node.jsonl.gz
	refuses 1 'output-in-use page' page --html page
	cmp slow-drive.jsonl "$ROOT/tests/recordings/slow-drive.jsonl"
	refuses 1 'cannot-write /dev/full:' slow-drive.jsonl --html /dev/full
	refuses 1 'cannot-write absent/page' slow-drive.jsonl --html absent/page
}
