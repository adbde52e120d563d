#!/usr/bin/env bats
# `report` and `bench compare` on what fio prints, and on stored results.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	fio --name=plain --filename=data --size=8m --direct=1 --ioengine=psync --rw=randread --number_ios=500 \
		--output-format=json | jq 'del(.disk_util)' >plain.json
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	nvmescope=$ROOT/build/sanitized/nvmescope
	cp "$BATS_FILE_TMPDIR/plain.json" .
}

# job OPTION...: fio's output is in fio.json.
job() {
	fio --filename="$BATS_FILE_TMPDIR/data" --size=8m --direct=1 --ioengine=io_uring --rw=randread --disk_util=0 \
		--output-format=json+ --output=fio.json "$@"
}

# report STATUS FILE...: the JSON is in out.json.
report() {
	run "-$1" "$nvmescope" report --json -o out.json "${@:2}"
}

# assert_failed ID...: of the first result.
assert_failed() {
	assert_equal "$(query out.json '[.[0].results[0].findings[] | select(.severity != "info").id] | join(" ")')" "$*"
}

# refuses STATUS 'ID [VALUES]' ARGUMENT...
refuses() {
	run --separate-stderr "$nvmescope" "${@:3}"
	assert_refused "$1" "$2"
}

# rated IOPS:P99...: an output for each, as from repeated runs.
rated() {
	local pair
	for pair; do
		jq --argjson iops "${pair%:*}" --argjson p99 "${pair#*:}" 'del(.timestamp, .timestamp_ms) | .jobs[0] |= (del(."job options")
			| .read.iops = $iops | .read.clat_ns.percentile."99.000000" = $p99)' plain.json
	done
}

@test "fio's figures come through unchanged, gzipped or on a pipe, and beside a recording" {
	gzip -k plain.json
	report 3 plain.json.gz - "$ROOT/tests/recordings/slow-drive.jsonl" <plain.json
	assert_query out.json '.[0] | (.recordings | length) == 1 and (.results | length) == 2 and all(.results[];
		$fio[0].jobs[0].read as $read | .name == "plain" and .write.iops == 0 and .write.p99_ns == null
		and (.read | [.ios, .bytes, .iops, .bytes_per_s, .p99_ns, .mean_ns])
			== ($read | [500, .io_bytes, .iops, .bw_bytes, .clat_ns.percentile."99.000000", .lat_ns.mean]))' --slurpfile fio plain.json
}

@test "fio 2 counts in KiB and microseconds" {
	echo '{"fio version": "fio-2.2.10", "jobs": [{"jobname": "old", "error": 0, "usr_cpu": 1, "sys_cpu": 2, "read": {"io_bytes": 4000,
		"bw": 400, "iops": 100, "runtime": 10000, "clat": {"max": 900, "mean": 70.5, "percentile": {"99.000000": 812, "0.00": 0}},
		"lat": {"max": 910, "mean": 80.5}}}]}' >old.json
	report 0 old.json
	assert_query out.json '.[0].results[0] | (.read | [.ios, .bytes, .bytes_per_s, .p99_ns, .p50_ns, .mean_ns])
		== [1000, 4096000, 409600, 812000, null, 80500] and .cpu.fio_cores == 0.03 and any(.unchecked[]; startswith("depth-not-reached"))'
}

@test "jobs of one name are merged by their bins, or else their percentiles are only bounded" {
	job --name=vm --numjobs=3 --number_ios=400 --output-format=json+
	run "$nvmescope" report fio.json --json -o out.json
	assert_query out.json '([$fio[0].jobs[].read.clat_ns.bins | to_entries[] | (.key | tonumber) as $ns | range(.value) | $ns] | sort) as $all
		| .[0].results | length == 1 and (.[0] | .read.ios == 1200 and [.read.p50_ns, .read.p99_ns] == [$all[599], $all[1187]]
			and [.tenants[].name] == ["vm.0", "vm.1", "vm.2"])' --slurpfile fio fio.json
	jq 'del(.. | .bins?)' fio.json >binless.json
	run "$nvmescope" report binless.json --json -o out.json
	assert_query out.json '.[0].results[0] | .read.p99_ns == null and .read.p99_at_most_ns == ([.tenants[].read.p99_ns] | max)'
}

@test "a group's CPU use counts each of its jobs" {
	job --name=group --numjobs=4 --group_reporting --time_based --runtime=300ms
	run "$nvmescope" report fio.json --json -o out.json
	assert_query out.json '.[0].results[0] | .load.jobs == 4 and ($fio[0].jobs[0] | (.usr_cpu + .sys_cpu) / 100 * .job_runtime / .read.runtime) as $cores
		| (.cpu.fio_cores - $cores | fabs) < 0.001' --slurpfile fio fio.json
}

@test "text around the JSON is kept as notes, and of --status-interval only the last report counts" {
	job --name=deep --ioengine=psync --iodepth=16 --time_based --runtime=2500ms --status-interval=1 --rate_iops=100 --output-format=normal,json
	assert [ "$(grep -c '^{' fio.json)" -gt 1 ]
	sed -i '1i note: a remark' fio.json
	run "$nvmescope" report fio.json --json -o out.json
	assert_query out.json '.[0] | (.results | length) == 1 and .results[0].runtime_s >= 2.4 and .runs[0].notes == ["note: a remark"]'
}

@test "a real unwritten file, a missed depth, a missed mix and a queue that never fills each fail their check" {
	fallocate -l 64m unwritten
	fio --name=holes --filename=unwritten --direct=1 --rw=randread --time_based --runtime=1100ms --output-format=json --output=fio.json
	report 3 fio.json
	assert_query out.json 'any(.[0].results[0].findings[]; .id == "device-mismatch")'
	job --name=shallow --ioengine=psync --iodepth=16 --number_ios=200
	report 3 fio.json
	assert_failed depth-not-reached
	job --name=reads --number_ios=200 --rwmixread=70
	report 3 fio.json
	assert_query out.json 'any(.[0].results[0].findings[]; .id == "mix-missed")'
	job --name=unfilled --iodepth=4096 --number_ios=150
	report 3 fio.json
	assert_failed littles-law
}

@test "an interrupted run and a failed one are invalid, and one without a report is refused with fio's words" {
	jq '.jobs[0].error = 5' plain.json >failed.json
	report 3 failed.json
	assert_failed fio-error
	{ printf '\nfio: terminating on signal 2\n'; cat plain.json; } >stopped.json
	report 3 stopped.json
	assert_failed not-finished
	jq '.jobs[0] |= (.usr_cpu = 150 | .read.runtime = 1000 | .job_runtime = 1000)' plain.json >impossible.json
	report 3 impossible.json
	assert_failed cpu-mismatch
	fio --name=x --ioengine=absent --output-format=json >none.json 2>&1 || true
	refuses 1 'no-result none.json.*engine absent not loadable' report none.json
	head -c 900 plain.json >cut.json
	refuses 1 'cut-off cut.json:1:' report cut.json
	jq '.jobs[0].read.iops = "many"' plain.json >wrong.json
	refuses 1 'bad-field wrong.json:1: jobs.0..read.iops.*"many"' report wrong.json
	refuses 1 'output-in-use plain.json' report --html plain.json failed.json
	refuses 1 'wrong-file-type --csv' report --csv "$ROOT/tests/recordings/slow-drive.jsonl"
}

@test "a job's name stays text in the page, the CSV and the terminal" {
	jq '.jobs[0].jobname = "=1+1,\"<script>größe" | .jobs += [.jobs[0] | .jobname = "\u001b[2J"]' plain.json >'<i>.json'
	run "$nvmescope" report '<i>.json' --html page --csv
	assert_line --index 0 --regexp '^name,valid,failed_checks,source,'
	assert_line --index 1 --partial "\"'=1+1,\"\"<script>größe\","
	assert_line --index 2 --partial '\x1b[2J,'
	run -1 grep -iE '<script|<i>|<link|<img|src=|href=|url\(|@import|https?:|[^a-z](nan|inf)[^a-z]' page
	grep -qF '&#60;script&#62;größe' page
}

@test "outputs at several depths make curves" {
	local depth
	for depth in 1 2 4; do
		jq --argjson depth "$depth" '.jobs[0] |= (."job options" += {iodepth: "\($depth)", rate_iops: "9"} | .latency_depth = $depth)' plain.json >"$depth.json"
	done
	run -0 "$nvmescope" report 1.json 2.json 4.json --html page
	assert_equal "$(grep -c 'figcaption>.* against depth' page) $(grep -c '<title>plain: ' page)" '4 12'
}

@test "stored results of format 1 are read, and a later format is refused" {
	local stored=$ROOT/tests/recordings/ladder.json.gz
	report 3 "$stored"
	assert_equal "$(jq -S 'del(.runs[0].source, .results[].clients, .results[].client_fairness) | {runs, results}' out.json)" "$(zcat "$stored" | jq -S '.runs[0] |= del(.source) | {runs, results}')"
	run -3 "$nvmescope" report "$stored" --html page -o -
	assert_line 'The limit is the drives.'
	run -1 grep -iE '[^a-z](nan|inf)[^a-z]' page
	zcat "$stored" | jq '.bench_format = 2' >later.json
	refuses 1 'unknown-version 2' report later.json
	zcat "$stored" | jq '.results[1].run = 1' >stray.json
	refuses 1 'bad-field results.1..run' report stray.json
}

# compares STATUS VERDICT 'BEFORE...' 'AFTER...' [OPTION]...
compares() {
	# shellcheck disable=SC2086 # a word for each repeat
	rated $3 >a.json && rated $4 >b.json
	run "-$1" "$nvmescope" bench compare a.json b.json --json "${@:5}"
	assert_equal "$(jq -r '.comparisons[].verdict' <<<"$output")" "$2"
}

@test "compare fails on a change only if it is beyond both the threshold and the noise" {
	compares 3 regression '1000:50 1010:50 990:50' '900:50 910:50 890:50'
	compares 0 within-noise '1000:50 1200:50 800:50' '900:50 1100:50 700:50'
	compares 0 same '1000:50 1001:50 999:50' '970:50 971:50 969:50'
	compares 3 regression '1000:50 1001:50 999:50' '970:50 971:50 969:50' --threshold 2%
	compares 0 improvement '900:50 910:50 890:50' '1000:50 1010:50 990:50'
	compares 3 regression '1000:50 1010:51 990:49' '1200:80 1210:81 1190:79'
	compares 0 within-noise 1000:50 930:50
	compares 0 within-noise '1150:50 870:50' 800:50
	compares 3 regression 1000:50 800:50
	run -3 "$nvmescope" bench compare a.json b.json
	assert_line --regexp '^plain +1.00k +800 +-20.0% +10.0%\? .* regression$'
	assert_line 'FAILED: 1 of 1 comparison failed'
}

@test "compare does not pass what is invalid, missing or another load" {
	local edit verdict
	jq '.jobs[0]."job options".rate_iops = "9"' plain.json >a.json
	while IFS=';' read -r edit verdict; do
		jq ".jobs[0] |= ($edit)" a.json >b.json
		run -3 "$nvmescope" bench compare a.json b.json --json
		assert_equal "$(jq -r '[.comparisons[].verdict] | join(" ")' <<<"$output")" "$verdict"
	done <<-'CASES'
		.error = 5;invalid
		.jobname = "other";missing new
		."job options".bs = "8k";different-load
	CASES
	refuses 2 missing-argument bench compare a.json
	refuses 2 "bad-value --threshold:.*'5'" bench compare a.json b.json --threshold 5
	refuses 1 wrong-file-type bench compare a.json "$ROOT/tests/recordings/slow-drive.jsonl"
}

@test "compare's page begins with the verdict, and names stay text in it" {
	rated 1000:50 | jq '.jobs[0].jobname = "<i>"' >'<a>.json'
	rated 500:50 | jq '.jobs[0].jobname = "<i>"' >b.json
	run -3 "$nvmescope" bench compare '<a>.json' b.json --html page
	assert_regex "$(<page)" '</h1>.<p class="card verdict warning">FAILED.*<b>-50.0%</b>.*&#60;i&#62; <small>regression'
	run -1 grep -E '<[ai]>' page
	refuses 1 'output-in-use b.json' bench compare '<a>.json' b.json --html b.json
}

# node NAME MODEL IOPS...: an acceptance test with a drive for each rate.
node() {
	zcat "$ROOT/tests/recordings/ladder.json.gz" | jq --arg name "$1" --arg model "$2" '.results[0] as $result
		| .runs[0] |= (del(.ladder) | .kind = "accept" | .hostname = $name | .findings = [] | .drives[].model = $model)
		| .results = [$ARGS.positional | to_entries[] | .key as $drive | .value as $iops
			| $result | .target = "nvme\($drive)n1" | .total.iops = $iops | .repeats[].iops = $iops]' --jsonargs "${@:3}" >"$1.json"
}

@test "acceptance tests are ranked: a node that is slow throughout, one slow drive, and one without peers" {
	node n1 A 1000 1010 990
	node n2 A 600 610 590
	node n3 A 1000 700 1000
	node n4 A 1020 1000 1000
	node n5 B 100 100
	report 3 n?.json --html page
	assert_query out.json '.[0].fleet | [.nodes[] | [.name, .outlier, .lowest_share]]
		== [["n2", true, 0.59], ["n3", true, 0.7], ["n1", false, 0.99], ["n4", false, 1], ["n5", false, null]]
		and [.findings[] | [.id, .subject]] == [["slow-node", "n2"], ["slow-node", "n3"]] and (.findings[1].evidence | test("nvme1n1 .serial LAB1"))'
	grep -q 'verdict warning">5 nodes; 2 slower than the fleet; 1 not compared' page
	report 0 n1.json n4.json
}
