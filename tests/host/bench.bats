#!/usr/bin/env bats
# `bench list` and `bench run` with real fio, in a folder. This machine is busy with other tests, so
# none of these expects a result to be valid.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	# shellcheck source=tests/lib/scenario.bash
	. "$ROOT/tests/lib/scenario.bash"
	mkdir data
	brief=(--size 4M --runtime 200ms --ramp 0 --repeats 1 --stages none)
}

teardown() {
	[[ -z ${bench:-} ]] || { kill -KILL "$bench" && wait "$bench"; } 2>/dev/null || true
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" bench "${@:3}"
	assert_refused "$1" "$2"
}

# measure ARGUMENT...: its JSON is in out.json, and its messages in log.
measure() {
	"$nvmescope" bench run --json -o out.json "$@" 2>log || (($? == 3)) || fail "$(<log)"
}

# Two workloads, of which the second runs until it is stopped.
start_endless() {
	printf '%s\n' '[short]' 'rw = randread' 'bs = 4k' 'runtime = 200ms' \
		'[long]' 'rw = randread' 'bs = 4k' 'rate_iops = 100' 'runtime = 1h' >endless.ini
	rm -f results/raw/002*
	"$nvmescope" bench run data --workload-file endless.ini --size 4M --ramp 0 --repeats 2 --stages none \
		--results results --json -o out.json 2>log 3>&- &
	bench=$!
	wait_for test -e results/raw/002-long.1.fio.json
	wait_for pgrep -x fio -P "$bench" >fio.pid
}

# fio_has_begun OUTPUT
fio_has_begun() {
	[[ -s $1 ]] || pgrep -x fio -P "$bench" >/dev/null
}

has_ended() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

@test "the list has the 52 workloads and the mix, each with its origin" {
	"$nvmescope" bench list --json -o list.json
	assert_query list.json '.[0].workloads | (group_by(.category) | map({(.[0].category): length}) | add)
		== {general: 20, ai: 5, database: 13, htap: 8, vdi: 6, mix: 1}
		and (group_by(.origin) | map([.[0].origin, length])) == [["reconstructed", 36], ["stated", 17]]
		and (map(.name) | unique | length) == 53
		and (last | [.runtime_s, .ramp_s, [.streams[] | [.rw, .block_bytes, .flow]]])
			== [1800, 60, [["randread", 4096, 7], ["write", 131072, 2], ["randwrite", 4096, 1]]]'
	run -0 "$nvmescope" bench list --workload 'DB-log*' --category vdi
	assert_equal "${#lines[@]}" 8
	assert_line --regexp '^db-log-write +database +reconstructed +4k +16 +1 +write fsync=1$'
}

@test "a workload file is read as people save it, and its mistakes are named with their line" {
	printf '\xef\xbb\xbfversion = 1\r\n[mine] # ours\r\nCategory: = x\r\n' >bad.ini
	refuses 1 "bad-value bad.ini:3:.*'category:'.*category, rw, bs" list --workload-file bad.ini
	printf '\xef\xbb\xbfversion = 1\r\n[mine] # ours\r\nBS=8 KiB\r\nnumjobs = 2\r\n[mine/a]\r\nrw="RandRead"\r\nflow=3\r\n[mine/b]\r\nrw=write\r\nflow=1\r\nbs=1M' >good.ini
	"$nvmescope" bench list --workload-file good.ini --category custom --json -o list.json
	assert_query list.json '.[0].workloads | map([.name, .origin, .jobs, [.streams[] | [.name, .rw, .block_bytes, .flow]]])
		== [["mine", "user", 2, [["a", "randread", 8192, 3], ["b", "write", 1048576, 1]]]]'
	while IFS='|' read -r text complaint; do
		printf '%b\n' "$text" >bad.ini
		refuses 1 "$complaint" list --workload-file bad.ini
	done <<-'CASES'
		version = 2|unknown-version bad.ini:1:.* 2
		# nothing|bad-workload bad.ini
		rw = read|bad-line rw
		version = 1\n[a]\nfilename = /dev/absent|bad-value bad.ini:3: 'filename'
		[a]\nexec_prerun = true|refused-option exec_prerun
		version = 1\n[global]|bad-workload .global.
		[a b]|bad-value 'a b'
		[../a]|bad-value '\.\.'
		[db-log-write]|given-twice 'db-log-write'
		[a]\nrw = read|bad-workload .a. .*rw and bs
		[a]\nbs = 4k\nbs = 8k|given-twice bad.ini:3: bs
		[a]\nbs = 4|bad-value bs: '4'.*512
		[a]\niodepth = 1,024|bad-value '1,024'.*4096
		[a]\nrw = read\nbs = 4k\nrwmixread = 70|bad-workload rwmixread.*randrw
		[a/x]\nrw = read\nbs = 4k\n[a/y]\nrw = write\nbs = 4k|bad-workload .a/x.*flow.*rate_iops
		[a/x]\nruntime = 5|bad-workload runtime
	CASES
}

@test "bad options and targets are named, and nothing is made or touched" {
	echo precious >file
	refuses 2 'missing-argument list, run, accept, ladder, compare'
	refuses 2 missing-argument run
	refuses 2 "unknown-workload 'nope'" run data --workload nope
	refuses 2 "unknown-workload 'db'" run data --category db
	refuses 2 "bad-value --size:.*'4'.*1M" run data --size 4
	refuses 2 "bad-value --size:.*'101%'" run data --size 101%
	refuses 2 "bad-value --repeats:.*'0'" run data --repeats 0
	refuses 2 'bad-value --jobs' run data --jobs 1,2
	refuses 2 'conflicting-options --poll.*--engine.*io_uring' run data --poll --engine libaio
	refuses 2 'conflicting-options --token.*data' run data --token 0
	refuses 2 'conflicting-options --json.*--csv' run data --json --csv
	refuses 2 "unknown-option '--token'" accept --token 0
	refuses 2 'read-only-target db-log-write' ladder data --workload db-log-write
	refuses 2 conflicting-options ladder data --workload 'db-read*'
	refuses 1 bad-target run file
	refuses 1 'cannot-read absent' run absent
	refuses 1 no-space run data --size 900T
	refuses 1 too-small run data --size 1M --jobs 2 --workload gen-seqread-1m
	refuses 1 'write-limit --max-write' run data --size 8M --max-write 20M
	run --separate-stderr env PATH=/absent "$nvmescope" bench run data --size 8M
	assert_refused 1 program-missing
	assert_equal "$(ls -A data; cat file; echo nvmescope-*)" $'precious\nnvmescope-*'
}

@test "a dry run gives the time and the bytes, and --quick takes a few minutes" {
	"$nvmescope" bench run data --size 8M --dry-run --json -o plan.json
	assert_query plan.json '.[0].plan | .results == 53 and .fill_bytes == 8388608 and .precondition_bytes == 12 * .fill_bytes
		and .timed_s == 52 * (10 + 3 * 30) + 60 + 1800'
	"$nvmescope" bench run data --size 8M --dry-run --quick --no-precondition --json -o plan.json
	assert_query plan.json '.[0].plan | .timed_s < 300 and .precondition_bytes == 0'
	run -0 "$nvmescope" bench run data --size 8M --dry-run --category mix
	assert_line --partial 'takes about 31 min'
	assert_equal "$(ls -A data; echo nvmescope-*)" 'nvmescope-*'
}

@test "a result is its median repeat, fio's own output is kept, and the results read back the same" {
	measure data "${brief[@]}" --workload db-mixed-qd16 --repeats 3 --ramp 200ms --settle 0
	local raw=nvmescope-run-1/raw/001-db-mixed-qd16
	assert_query out.json '.[0].results[0] | ($raw | map(.jobs[0] | .read.iops + .write.iops)) as $rates | ($rates | sort) as $sorted
		| ([[.repeats[].iops], $rates] | transpose | length == 3 and all(.[0] - .[1] | fabs < 0.001))
		and (any(.repeats[]; .valid | not) or (.total.iops - $sorted[1] | fabs) < 0.001
			and (.spread_share - ($sorted[2] - $sorted[0]) / $sorted[1] | fabs) < 0.001)' \
		--slurpfile raw <(cat "$raw".[123].fio.json)
	assert_query out.json '.[0] | .results[0].ramp_s >= 0.19 and .runs[0].preparation.precondition_bytes == 8388608'
	run -0 grep -cxE 'ioengine=io_uring|direct=1|refill_buffers=1|rwmixread=70|bs=8k|iodepth=16' "$raw.1.fio"
	assert_output 6
	run "$nvmescope" report nvmescope-run-1 --json -o again.json
	assert_equal "$(jq -S . again.json)" "$(jq -S . out.json)"
	assert_equal "$(ls -A data)" ''

	measure data "${brief[@]}" --workload db-read-qd1
	assert [ -e nvmescope-run-2/results.json ]
	refuses 1 'directory-in-use nvmescope-run-1' run data "${brief[@]}" --results nvmescope-run-1
}

@test "the manual's example, with a sync after each write, passes the checks of its depth" {
	printf '%s\n' '[commit]' 'rw = write' 'bs = 4k' 'fdatasync = 1' >commit.ini
	measure data "${brief[@]}" --workload-file commit.ini --no-precondition
	assert_query out.json '.[0].results[0] | .finished and .sync.p99_ns > 0 and all(.findings[]; .id | IN("littles-law", "depth-not-reached") | not)'
}

@test "a synchronous engine does not reach its depth, and fsync is timed apart from the write" {
	measure data "${brief[@]}" --workload db-log-write --engine psync --no-precondition
	assert_query out.json '.[0].results[0] | (.valid | not) and any(.findings[]; .id == "depth-not-reached")
		and .sync.ios > 0 and .sync.mean_ns == ($raw[0].jobs[0].sync.lat_ns.mean) and .write.mean_ns == $raw[0].jobs[0].write.lat_ns.mean' \
		--slurpfile raw <(sed -n '/^{/,$p' nvmescope-run-1/raw/001*.fio.json)
}

@test "an interrupt stops fio and marks the result; the same command resumes, and another is refused" {
	local status=0 first
	start_endless
	refuses 1 'locked results' run data --workload-file endless.ini --size 4M --ramp 0 --repeats 2 \
		--stages none --results results
	kill -TERM "$bench"
	wait "$bench" || status=$?
	assert_equal "$status" 3
	assert has_ended "$(<fio.pid)"
	assert_query out.json '.[0] | (.runs[0].finished | not) and [.results[] | [.name, .finished]] == [["short", true], ["long", false]]
		and .results[1].findings[0].id == "not-finished"'
	first=$(jq -c '.results[0]' out.json)
	refuses 1 'directory-in-use results' run data --workload-file endless.ini --size 4M --results results

	start_endless
	kill -INT "$bench"
	wait "$bench" || true
	assert_regex "$(<log)" 'resuming after the 1 already there'
	refute_regex "$(<log)" 'short, repeat'
	assert_equal "$(jq -c '.results[0]' out.json)" "$first"
}

@test "when it is killed outright, fio ends too, no file is left, and the finished repeats are kept" {
	start_endless
	kill -KILL "$bench"
	wait "$bench" 2>/dev/null || true
	wait_for has_ended "$(<fio.pid)"
	assert_equal "$(ls -A data)" ''
	run -3 "$nvmescope" report results
	assert_line --partial 'of 2: the run is not finished'
	start_endless
	assert_regex "$(<log)" 'resuming after the 1 already there'
}

@test "--max-write stops a run that would go on writing" {
	measure data "${brief[@]}" --workload gen-seqwrite-128k --runtime 1h --no-precondition --max-write 32M
	assert_regex "$(<log)" 'stopped at --max-write'
	assert_query out.json '.[0].runs[0].finished == false'
}

@test "fio itself holds --max-write while nvmescope is stopped, whatever the workload" {
	local workload
	printf '%s\n' '[both]' 'rw = rw' 'bs = 64k' 'rwmixread = 70' 'iodepth = 8' 'numjobs = 3' >both.ini
	for workload in gen-seqwrite-128k db-mixed-qd16 production-mix both; do
		rm -rf results
		"$nvmescope" bench run data "${brief[@]}" --workload-file both.ini --workload "$workload" --runtime 1h --no-precondition \
			--max-write 45M --results results --json -o out.json 2>log 3>&- &
		bench=$!
		wait_for test -e "results/raw/001-$workload.1.fio.json"
		wait_for fio_has_begun "results/raw/001-$workload.1.fio.json"
		kill -STOP "$bench"
		wait_for grep -q '^}' "results/raw/001-$workload.1.fio.json"
		kill -CONT "$bench"
		wait "$bench" || (($? == 3))
		assert_regex "$(<log)" 'stopped at --max-write'
		assert_query out.json '.[0] | (.runs[0].preparation | .fill_bytes + .test_bytes | . <= 45 * 1048576 and . > 12 * 1048576)
			and any(.results[0].findings[]; .id == "not-finished")'
	done
}

@test "a run that stays under --max-write lasts its time, and finishes" {
	measure data "${brief[@]}" --workload gen-seqwrite-128k,production-mix --no-precondition --max-write 1T
	assert_query out.json '.[0] | .runs[0].finished and all(.results[]; .finished and .runtime_s >= 0.19)'
}

@test "a folder's name is never read as fio's syntax, and stays text in the page" {
	local name=$'<b>a:b ${HOME}\n[x]'
	mkdir -- "$name" '-r: s'
	measure "$name" "${brief[@]}" --workload db-read-qd1 --no-precondition --results '-r: s' --html page
	assert_query out.json '.[0] | .results[0].finished and .runs[0].target == "<b>a:b ${HOME}\\x0a[x]"'
	run -1 grep -F '<b>a' page
}
