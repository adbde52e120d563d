#!/usr/bin/env bats
# `report` on fio's normal and terse outputs as people have them, and on runs that only look wrong.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/common
load ../lib/fio_combinations

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	stored=$ROOT/tests/stored
}

# assert_result FILE FILTER: of its first result, which is valid.
assert_result() {
	run -0 "$nvmescope" report "$1" --json -o out.json
	assert_query out.json ".[0].results[0] | $2"
}

figures() {
	"$nvmescope" report "$1" --json | jq -c '[.results[] | [.name, .valid, .load, .read, .write, .sync]]'
}

@test "syncs, batches, missing counters, verifying and a prompt cause no false verdict" {
	assert_result "$stored/fio/fdatasync.json" '.sync.p99_ns == 5850000 and .sync.ios == 4999 and any(.unchecked[]; startswith("littles-law"))'
	assert_result "$stored/fio/fsync-libaio.json" '.achieved_depth == 15.8'
	assert_result "$stored/fio/batched-depth.json" '.achieved_depth == 31.32'
	assert_result "$stored/fio/no-disk-stats.json" 'any(.unchecked[]; startswith("device-mismatch"))'
	assert_result "$stored/fio/write-verify.json" '[.load.jobs, .load.depth, .runtime_s, .total.iops] == [1, 4, 10, 24000]'
	assert_result "$stored/fio/3.33-offload.json.gz" 'any(.unchecked[]; test("^depth-not-reached.*offload"))'
	assert_result "$stored/fio/3.33-completion-only.json.gz" 'any(.unchecked[]; startswith("device-mismatch"))'
	assert_result "$stored/fio/3.33-ramped-flow.json.gz" 'any(.unchecked[]; startswith("mix-missed"))'
	assert_result "$stored/fio/3.33-verify-only.json.gz" '.write.ios == 0 and any(.unchecked[]; startswith("not-finished"))
		and any(.unchecked[]; test("^device-mismatch.*verify_only"))'
	assert_result "$stored/fio/after-prompt.json" '.read.iops == 90000'
	run -0 "$nvmescope" report "$stored/fio/fdatasync.json"
	assert_line --regexp '^journal +sync +1.95ms .* 5.85ms'
	"$nvmescope" report "$stored/fio/fdatasync.json" --html page
	assert_regex "$(<page)" 'no check failed.</p>.<p[^>]*>Not checked[^<]*: depth-not-reached, littles-law'
}

@test "a flow whose jobs ran over the same time still fails for a missed share" {
	zcat "$stored/fio/3.33-ramped-flow.json.gz" | jq 'del(.jobs[]."job options".ramp_time)' >missed.json
	run -3 "$nvmescope" report missed.json
	assert_line --partial 'INVALID: mix-missed'
}

@test "a percentile far above the longest latency is not shown" {
	jq '.jobs[0].sync.lat_ns.percentile."99.000000" = 93993178607792' "$stored/fio/fdatasync.json" >garbage.json
	assert_result garbage.json '.sync.p99_ns == null and .sync.p50_ns == 1950000'
}

@test "a job is finished by its thread's clock, though its reads were timed for less" {
	jq '.jobs[0] |= (."job options" += {time_based: "1", runtime: "11"} | .job_runtime = 10999)' "$stored/fio/batched-depth.json" >late.json
	assert_result late.json .finished
	jq '.jobs[0].job_runtime = 10000' late.json >early.json
	run -3 "$nvmescope" report early.json
	assert_line --partial 'INVALID: not-finished'
}

@test "one stored run gives the same counts in every format, and counts once if a file has them all" {
	local file counts='[.results[] | [.name, .read.ios, .write.ios, .read.bytes, .write.bytes]]'
	zcat "$stored/fio/3.33-mixed.json.gz" | cat "$stored/fio-text/3.33-mixed.txt" "$stored/fio-terse/3.33-mixed.terse" - >all
	for file in "$stored"/fio*/3.33-mixed.* all; do
		assert_equal "$("$nvmescope" report "$file" --json | jq -c "$counts")" \
			"$(zcat "$stored/fio/3.33-mixed.json.gz" | jq -c '[.jobs[] | [.jobname, .read.total_ios, .write.total_ios, .read.io_bytes, .write.io_bytes]]')"
	done
}

@test "another run of the same name and runtime is kept, though it is in another format" {
	{ sed -E 's/ctx=/&1/' "$stored/fio-text/3.33-mixed.txt" && cat "$stored/fio-terse/3.33-mixed.terse"; } >ticket
	run -0 "$nvmescope" report ticket --json -o out.json
	assert_query out.json '.[0].runs | length == 2'
}

@test "the terse lines of a job's clones make one result, and those of two runs make two" {
	fio --name=vm --ioengine=null --size=1m --numjobs=2 --rate_iops=1000 --time_based --runtime=1100ms --minimal >clones
	assert_result clones '.load.jobs == 2 and (.tenants | length) == 2'
	cat clones clones >twice
	run -0 "$nvmescope" report twice --json -o out.json
	assert_query out.json '[.[0].results[].load.jobs] == [2, 2]'
}

@test "text and terse lines give the same figures when pasted from a terminal, a log or a ticket" {
	local file edit clean
	for file in "$stored/fio-text/3.33-mixed.txt" "$stored/fio-terse/3.33-mixed.terse"; do
		clean=$(figures "$file")
		while read -r edit; do
			sed -E "$edit" "$file" >pasted
			assert_equal "$edit: $(figures pasted)" "$edit: $clean"
		done <<-'EDITS'
			s/$/\r/; 1s/^/\xef\xbb\xbf/
			s/^/> /
			s/^/Mar 03 10:00:01 node7 sh[411]: /
			s/^ +//; s/ +/\xc2\xa0/g
			s/^/\x1b[0;32m/; s/$/\x1b[0m/
			1s/^/See below.\n{code}\n$ fio job.fio\n/; $s/$/\n{code}\nThanks/
			s/.{80}/&\n/g
		EDITS
	done
}

@test "a cut line, terse version 2 and too much text are refused with the cause" {
	head -c 300 "$stored/fio-terse/3.33-mixed.terse" >pasted
	run --separate-stderr "$nvmescope" report pasted
	assert_refused 1 'bad-line pasted:1:.*field [0-9]+'
	sed -E 's/(read: IOPS=.*)\(.*/\1/' "$stored/fio-text/3.33-mixed.txt" >pasted
	run --separate-stderr "$nvmescope" report pasted
	assert_refused 1 'bad-line pasted:[0-9]+:'
	fio --name=old --ioengine=null --size=1m --minimal --terse-version=2 >pasted
	run --separate-stderr "$nvmescope" report pasted
	assert_refused 1 'unknown-version 2'
	run --separate-stderr "$ROOT/build/nvmescope" report <(cat "$stored/fio-text/3.33-mixed.txt" && yes "$(printf '%01000d' 0)")
	assert_refused 1 'file-too-large 64 MiB'
}

@test "a real error and a real interrupt are invalid in the text too" {
	local job
	dd if=/dev/urandom of=data bs=1M count=1 oflag=direct status=none
	run ! fio_in_three_formats failed --name=odd --filename=data --direct=1 --bs=1000
	fio --name=long --filename=data --direct=1 --rate_iops=100 --time_based --runtime=10m --eta=always >stopped 3>&- &
	job=$!
	until grep -q 'Jobs: 1.*R(1)' stopped; do sleep 0.1; done
	kill -TERM "$job"
	wait "$job" || true
	grep '^3;fio-' failed.all >failed.terse
	sed '/^3;fio-/d; /^{/,/^}/d' failed.all >failed.txt
	run -3 "$nvmescope" report failed.txt failed.terse stopped --json -o out.json
	assert_query out.json '[.[0].results[].findings[0].id] == ["fio-error", "fio-error", "not-finished"]'
}
