#!/usr/bin/env bats
# Real fio with honest combinations of options: none may be called invalid, and its three formats agree.
# FIO_SEED and FIO_COUNT choose other combinations. There are 210 when the long tests run, and else 24.
# shellcheck disable=SC2016 # jq's variables
load ../lib/common
load ../lib/fio_combinations
load ../lib/loop

LANES=6 COUNT=24
[[ -z ${KERNELS:-} ]] || COUNT=210
COUNT=${FIO_COUNT:-$COUNT}

# run_lane NUMBER: every sixth combination. Most of a run's time is fio's own waiting.
run_lane() {
	local number=0 options
	dd if=/dev/urandom of="data$1" bs=512k count=1 oflag=direct status=none
	while read -ra options; do
		((++number % LANES == $1)) || continue
		fio_in_three_formats "$number" --terse-version=$((3 + number / LANES % 3)) --filename="data$1" --size=524288 --bs=4096 \
			--verify_state_save=0 "${options[@]}" </dev/null || return
	done <combinations
}

setup_file() {
	local lane lanes=() format number
	cd "$BATS_FILE_TMPDIR" || return
	fio_combinations "${FIO_SEED:-2}" "$COUNT" >combinations
	for ((lane = 0; lane < LANES; lane++)); do
		run_lane "$lane" 3>&- &
		lanes+=($!)
	done
	for lane in "${lanes[@]}"; do wait "$lane"; done
	# On a busy machine, fio sometimes ends a job before its first I/O, and such a run is rightly invalid.
	for number in $(jq -r 'select(any(.jobs[]; [.read, .write, .mixed | .io_bytes] | add == 0)) | input_filename[:-5]' [0-9]*.json); do
		rm "$number".*
	done
	for format in json txt terse; do
		"$ROOT/build/sanitized/nvmescope" report [0-9]*."$format" --json -o "report.$format" || (($? == 3))
	done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
	loop_teardown
}

# results FILTER: runs it on {json, txt, terse} of each result, and prints what it yields with the options.
results() {
	jq -rn --slurpfile json report.json --slurpfile txt report.txt --slurpfile terse report.terse --rawfile options combinations '
		def near($a; $b; $slack): $a == $b or ($a != null and $b != null and ($a - $b | fabs) <= $slack);
		def keyed: .[0] | .runs as $runs | .results | map({key: "\($runs[.run].source | split(".")[0]) \(.name)", value: .}) | group_by(.key)
			# In a run too short for fio to sample, the terse lines of clones look like separate runs.
			| map(select(length == 1)[0]) | from_entries;
		($options | split("\n")) as $lines | ($txt | keyed) as $txt | ($terse | keyed) as $terse
		| $json | keyed | to_entries[] | .key as $key | $lines[($key | split(" ")[0] | tonumber) - 1] as $line
		| {json: .value, txt: $txt[$key], terse: $terse[$key]} | ('"$1"') | "\($key): \(.): \($line)"'
}

@test "no honest combination is called invalid, in any format" {
	assert_query report.json ".[0].runs | length >= $COUNT - 10"
	run -0 results 'to_entries[] | select(.value and (.value.valid | not)) | "\(.key): \(.value.findings[0].evidence)"'
	assert_output ''
}

# bats test_tags=long
@test "the combinations have every option, and most checks still apply to many of them" {
	local feature
	[[ -z ${FIO_SEED:-} ]] || skip "another seed may miss an option"
	for feature in "${FIO_FEATURES[@]#*|}" "${FIO_LAYOUTS[@]}" --loops=2 ioengine=mmap; do
		grep -qF -- "$feature" combinations || fail "no combination has $feature"
	done
	assert_query report.json '.[0].results as $all | all("not-finished", "depth-not-reached", "littles-law", "cpu-mismatch", "mix-missed";
		. as $id | [$all[] | select(any(.unchecked[]; startswith($id)) | not)] | length >= 15)'
}

@test "the normal text gives the JSON's figures, to its own precision" {
	run -0 results '.json as $json | .txt as $text | ("read", "write", "total") as $op | $json[$op] as $a | $text[$op] as $b
		| {ios: 0, bytes: ($a.bytes / 200), iops: 0.001, bytes_per_s: ($a.bytes_per_s / 200 + 1),
			mean_ns: (($a.mean_ns // 0) / 300 + 5), p99_ns: (($a.p99_ns // 0) / 2 + 1), max_ns: (($a.max_ns // 0) / 10 + 1000)}
		| to_entries[] | select(near($a[.key]; $b[.key]; .value) | not)
		# The text has no bins to merge, and no lines at all for reads that took no time of their own.
		| select($b[.key] != null or (.key == "p99_ns" and $b.p99_at_most_ns != null | not))
		| select($line | test("verify_backlog") | not)
		| select($line | test("unified_rw_reporting=1") and test("verify") | not)
		| "\($op) \(.key): \($a[.key]) in JSON, \($b[.key]) in text"'
	assert_output ''
	run -0 results 'select(.json.sync.ios > 0 and .json.sync.mean_ns != null and .json.load.jobs == 1 and ($line | test("beside") | not))
		| select(near(.json.sync.mean_ns; .txt.sync.mean_ns; .json.sync.mean_ns / 300 + 5) and near(.json.sync.ios; .txt.sync.ios; 2 + .json.total.ios / 100) | not)
		| "syncs: \(.json.sync) in JSON, \(.txt.sync) in text"'
	assert_output ''
}

@test "terse versions 3 to 5 give the JSON's figures, to their own precision" {
	run -0 results 'select(.terse or .json.load.jobs == 1 or .json.runtime_s > 0.6) | .json as $json | .terse as $terse | ("read", "write", "total") as $op | $json[$op] as $a | $terse[$op] as $b
		| {ios: 3, bytes: 3072, iops: 6, bytes_per_s: 6144, mean_ns: (($a.mean_ns // 0) / 50), p99_ns: 1000, max_ns: 1000}
		| to_entries[] | select(near($a[.key]; $b[.key]; .value) | not)
		# Without the options, the phases of a verifying job have no total rate.
		| select($b[.key] != null or (.key == "p99_ns" and $b.p99_at_most_ns != null or (.key | IN("iops", "bytes_per_s")) | not))
		| select($line | test("verify_backlog") | not)
		| select($line | test("unified_rw_reporting=1") and test("verify") | not)
		| "\($op) \(.key): \($a[.key]) in JSON, \($b[.key]) in terse"'
	assert_output ''
}

# shellcheck disable=SC2154 # loop_setup sets it
@test "trims on a device, and a device that keeps no counters, are valid" {
	local options number=0
	loop_setup
	cd "$BATS_TEST_TMPDIR" || return
	echo 0 >"/sys/block/$LOOP/queue/iostats"
	while read -ra options; do
		fio_in_three_formats $((++number)) --terse-version=4 --name=job --filename="$loop" --direct=1 --size=1m --verify_state_save=0 "${options[@]}"
	done <<-'OPTIONS'
		--rw=trim --ioengine=libaio --iodepth=8
		--rw=randtrim --ioengine=io_uring --iodepth=8 --time_based=1 --runtime=60ms
		--rw=trimwrite --ioengine=libaio --iodepth=4
		--rw=write --verify=crc32c --trim_percentage=50 --trim_backlog=8 --trim_verify_zero=0 --do_verify=0
		--rw=randread --ioengine=libaio --time_based=1 --runtime=1100ms --rate_iops=500
	OPTIONS
	echo 1 >"/sys/block/$LOOP/queue/iostats"
	run -0 "$ROOT/build/sanitized/nvmescope" report [0-9].{json,txt,terse} --json -o out.json
	assert_query out.json '.[0].results | length == 15 and ([.[0, 5, 10].trim.ios] == [256, 256, 256])
		and any(.[4].unchecked[]; startswith("device-mismatch"))'
}
