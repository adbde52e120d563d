#!/usr/bin/env bats
# `diagnose` as a command. Its rules have unit tests, and the drill causes the faults for real.
load ../lib/common

setup() {
	cd "$ROOT" || return
	nvmescope=build/sanitized/nvmescope
	recording=$BATS_TEST_TMPDIR/recording result=$BATS_TEST_TMPDIR/result
}

teardown() {
	[[ -z ${watcher:-} ]] || kill -KILL "$watcher" 2>/dev/null || true
	[[ -z ${loop:-} ]] || losetup --detach "$loop"
}

use_loop() {
	local image
	((EUID == 0)) || skip "tracing this machine's kernel needs root"
	image=$(mktemp -p /dev/shm)
	truncate -s 16M "$image"
	loop=$(losetup --find --show "$image")
	rm "$image"
	reads=(dd "if=$loop" of=/dev/null bs=4k count=500 iflag=direct status=none)
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" diagnose "${@:3}"
	assert_refused "$1" "$2"
}

@test "options that make no sense together, and a file that is no recording, are named" {
	echo '{"fio version": 3}' >"$recording"
	refuses 2 'conflicting-options --from' --from "$recording" --duration 5
	refuses 2 'conflicting-options --from' --from "$recording" -- true
	refuses 2 'given-twice --from' --from a --from b
	refuses 2 'output-in-use -o' --from "$recording" -o "$recording"
	refuses 2 'given-twice --record' --record a --record b
	refuses 2 'conflicting-options --from' --record a --from b
	refuses 2 'conflicting-options --record' --record "$result" -o "$result"
	refuses 2 'conflicting-options --record' --record -
	refuses 1 'cannot-write nowhere' --record nowhere/recording
	refuses 1 wrong-file-type --from "$recording"
	refuses 1 'cannot-read nowhere' --from nowhere
	refuses 1 "no-such-device 'nvme99n1'" -d nvme99n1 --record "$recording"
	assert_equal "$(<"$recording")" '{"fio version": 3}'
}

@test "without privilege: one line, and no command run" {
	local drop=()
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	run --separate-stderr "${drop[@]}" build/nvmescope diagnose -- echo ran
	assert_refused 1 needs-root
}

@test "a healthy disk gets 'nothing wrong', live and from its recording" {
	use_loop
	run -0 --separate-stderr "$nvmescope" diagnose -d "$loop" -- "${reads[@]}"
	assert_line --index 0 --regexp '^nothing wrong: [0-9]{3} I/Os on 1 drive in '
	assert_line "not checked: slow-drive on ${loop#/dev/} (no peer did comparable I/O)"
	# shellcheck disable=SC2154 # bats sets it
	refute_regex "$stderr" 'is not loaded|is being traced'

	"$nvmescope" trace -d "$loop" --json -o "$recording" -- "${reads[@]}"
	"$nvmescope" diagnose --from - --json -o "$result" <"$recording"
	assert_query "$result" '.[0] | .schema == 1 and .outcome == "nothing_wrong" and .findings == [] and .ios >= 490
		and any(.unchecked[]; . == {id: "noisy-cgroup", reason: "the trace was not split by cgroup", subjects: []})'
}

@test "--record keeps all that was seen, and the all-clear has each busy disk's figures" {
	use_loop
	"$nvmescope" diagnose -d "$loop" --json -o "$result" --record "$recording" -- "${reads[@]}"
	run -0 --separate-stderr "$nvmescope" diagnose --from "$recording" --json
	assert_output "$(<"$result")"
	assert_query "$result" '.[0] | .duration_s as $span | .busy_disks | length == 1
		and (.[0] | .iops * $span > 490 and (.bytes_per_s / .iops | round) == 4096 and .p50_ns <= .p99_ns and .depth <= 1)'
	run -0 "$nvmescope" diagnose --from "$recording"
	assert_line --regexp "^  ${loop#/dev/}: .* IOPS, .*B/s, median .*s, p99 .*s, depth [0-9.]+\$"
}

@test "a recording by diagnose is refused if it is joined to another, or damaged" {
	local capped=tests/recordings/drill/fault_capped_iops.jsonl.gz
	zcat $capped $capped >"$recording"
	refuses 1 'bad-field :2: .*one line' --from "$recording"
	zcat $capped | jq -c '.diagnose.disks[0].depth_sum = -1' >"$recording"
	refuses 1 'bad-field :1: diagnose.disks.0..depth_sum' --from "$recording"
	zcat $capped | jq -c 'del(.diagnose.by_queue)' >"$recording"
	refuses 1 'bad-field :1: diagnose.by_queue' --from "$recording"
}

@test "report marks a request that hangs as stuck, and not a deep queue that moves" {
	run -3 "$nvmescope" report tests/recordings/drill/fault_one_stuck_request.jsonl.gz --html "$result"
	assert_regex "$(<"$result")" 'stuck for'
	run -3 "$nvmescope" report tests/recordings/drill/fault_slow_deep_queue.jsonl.gz --html "$result"
	refute_regex "$(<"$result")" 'stuck for'
	run -3 "$nvmescope" report tests/recordings/drill/fault_slow_deep_queue.jsonl.gz
	assert_line --partial 'warning: drive-saturated'
	refute_output --partial STUCK
}

@test "every case of the drill has a recording" {
	local name
	run -0 sed -nE 's/^((fault|healthy)_\w+)\(\).*/\1/p' tools/drill/{faults,healthy}.sh
	for name in "${lines[@]}"; do
		[[ -s tests/recordings/drill/$name.jsonl.gz ]] || fail "run tests/recordings/drill/record $name"
	done
}

@test "a recording of a slow drive names it, with status 3, also when it is cut off" {
	run -3 "$nvmescope" diagnose --from tests/recordings/slow-drive.jsonl
	assert_line '1. warning: slow-drive nvme2n1'
	assert_line --regexp '^   md0 write p99 is .* because of nvme2n1 \(serial LAB2\)'
	head -c -100 tests/recordings/slow-drive.jsonl >"$recording"
	run -3 "$nvmescope" diagnose --from "$recording" --json -o "$result"
	assert_query "$result" '.[0] | [.findings[].subject] == ["nvme2n1"] and any(.gaps[]; test("cut off"))'
}

@test "a recording of several troubles has each, the most important first" {
	run -3 "$nvmescope" diagnose --from tests/recordings/troubles.jsonl --json -o "$result"
	assert_query "$result" '.[0].findings | map([.severity, .id]) == [["critical", "stuck-io"], ["critical", "media-errors"],
		["warning", "array-degraded"], ["info", "resync-running"]]'
}

@test "a command's output stays out of the JSON, its failure is the status, and no I/O is too few samples" {
	use_loop
	run -7 --separate-stderr "$nvmescope" diagnose -d "$loop" --json -- sh -c 'echo said; exit 7'
	assert_query <(echo "$output") 'map(.outcome) == ["too_few_samples"]'
	run -127 --separate-stderr "$nvmescope" diagnose -d "$loop" -- no-such-command
	assert_output ''
}

@test "SIGINT ends the watch early, with a verdict" {
	use_loop
	"$nvmescope" diagnose -d "$loop" --duration 1h -o "$result" 2>"$BATS_TEST_TMPDIR/said" 3>&- &
	watcher=$!
	timeout 60 sh -c 'until grep -q tracing "$1"; do sleep 0.1; done' sh "$BATS_TEST_TMPDIR/said"
	kill -INT $watcher
	wait $watcher
	watcher=''
	assert_regex "$(<"$result")" '^nothing wrong'
}

@test "the manual has every finding" {
	local word
	run -0 sed -nE 's/^#define \w+ "([a-z]+(-[a-z]+)+)"$/\1/p' user/checks/*.c
	assert_line slow-drive
	for word in "${lines[@]}"; do
		grep -qF "| \`$word\` |" docs/diagnose.md || fail "$word is not in docs/diagnose.md"
	done
}

@test "the drill refuses bad settings before it boots" {
	run -2 tools/drill/run fault_gremlins
	assert_output --partial "there is no case 'fault_gremlins'"
	run -2 tools/drill/run -n 0
	assert_output --partial "-n takes a whole number from 1, not '0'"
}

# score JQ_CHANGE: the drill's table for one right fault and one quiet healthy run, after a change.
score() {
	jq -n '{seed: 1, kernel: "6.12.0", broke: 0} as $run
		| {id: "stuck-io", severity: "critical", subject: "nvme1n1", evidence: "on queue 1"} as $finding
		| [$run + {case: "fault_a", expected: {id: "stuck-io", subject: "nvme1n1", words: "queue 1"},
				status: 3, diagnosis: {ios: 9, findings: [$finding]}},
			$run + {case: "healthy_b", status: 0, diagnosis: {ios: 9, findings: []}}]
		| '"$1"' | map({replayed: .diagnosis} + .)' | jq --raw-output --from-file tools/drill/score.jq
}

@test "the drill counts a wrong culprit, a second place, a broken run and a false alarm as misses" {
	local change
	run -0 score .
	assert_line 'The drill passed.'
	# shellcheck disable=SC2016 # jq's variable
	for change in '.[0].diagnosis.findings[0].subject = "nvme2n1"' '.[0].expected.words = "queue 0"' \
		'.[0].diagnosis.findings |= [$finding + {id: "slow-drive"}] + .' '.[0].status = 0' \
		'.[0] += {broke: 1, diagnosis: null}' '.[1] += {status: 3, diagnosis: .[0].diagnosis}' '.[1].diagnosis.ios = 0' \
		'.[0] += {expected_why: [{cause: "drive", culprit: "a", process: "b"}], why: [{cause: "drive", culprit: "c", process: "b"}]}' \
		'.[0].replayed = {}' '.[1] += {status: 3, diagnosis: .[0].diagnosis, expected: {may_saturate: true}}'; do
		run -0 score "$change"
		assert_line 'Misses:'
		assert_line 'The drill failed.'
	done
}

@test "a finding about a cgroup shows its recorded name, and keeps its path as the subject" {
	local fault id path
	for fault in noisy_cgroup waits_for_io_max; do
		read -r id path < <(jq -r '"\(.id) \(.subject)"' "tests/recordings/drill/fault_$fault.json")
		zcat "tests/recordings/drill/fault_$fault.jsonl.gz" |
			sed -E "s#\"(cgroup|culprit)\":\"$path\"#&,\"\1_name\":\"prod/db-0\"#g" >"$recording"
		run -3 "$nvmescope" diagnose --from "$recording"
		assert_line --partial ": $id prod/db-0"
		assert_line --partial "The cgroup prod/db-0 ($path) is"
		run -3 "$nvmescope" diagnose --from "$recording" --json
		assert_equal "$(jq -r --arg id "$id" '.findings[] | select(.id == $id) | "\(.subject) \(.subject_name)"' <<<"$output")" "$path prod/db-0"
	done
}
