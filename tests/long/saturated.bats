#!/usr/bin/env bats
# One drive that is held to a rate, as a cloud volume is: it is saturated, and nothing in it is stuck.
load ../lib/guest

setup_file() {
	LAB_FAULTS=1 LAB_APPEND=nvme_core.io_timeout=600 guest_start -d 2
	DRIVE=$(guest drive 0)
	export DRIVE
}

teardown_file() {
	guest_stop
}

lab_has_32_reads() {
	local reads _
	read -r reads _ <"/sys/block/$(drive 0)/inflight"
	((reads >= 32))
}

lab_reads_done() {
	local reads _
	read -r reads _ <"/sys/block/$(drive 0)/stat"
	echo "$reads"
}

lab_has_done() {
	(($(lab_reads_done) >= $1))
}

# lab_observe: what diagnose, trace and the exporter say.
lab_observe() {
	local status=0 exporter
	"$NVMESCOPE" diagnose -d /dev/lab/0 --duration 6 --json -o "$OUT/diagnosis" 2>/dev/null || status=$?
	echo "diagnose: $status"
	"$NVMESCOPE" trace -d /dev/lab/0 --duration 2 2>/dev/null
	"$NVMESCOPE" trace -d /dev/lab/0 --duration 2 --json -o "$OUT/trace.json" 2>/dev/null
	ip link set lo up
	"$NVMESCOPE" export -d /dev/lab/0 2>/dev/null &
	exporter=$!
	wait_for curl --silent --noproxy '*' --fail --output "$OUT/metrics" http://127.0.0.1:10164/metrics
	kill $exporter
	wait $exporter || true
}

# lab_capped IOPS [freeze]: 32 readers on drive 0, observed once their queue has turned over.
lab_capped() {
	local readers
	use_faults
	drive_limit 0 "$1"
	fio --name=readers --filename=/dev/lab/0 --thread --direct=1 --rw=randread --ioengine=libaio --iodepth=32 \
		--time_based --runtime=600 --output=/dev/null &
	readers=$!
	wait_for lab_has_32_reads
	wait_for lab_has_done $(($(lab_reads_done) + 64))
	[[ -z ${2:-} ]] || drive_freeze 0
	lab_observe
	drive_release 0
	kill -KILL $readers
	wait $readers 2>/dev/null || true
}

# age_of oldest|stuck
age_of() {
	awk "/^nvmescope_$1_request_age_seconds/ { print \$NF }" "$OUT/metrics"
}

# assert_saturated IOPS: by Little's law, each of the 32 reads takes 32 / IOPS.
assert_saturated() {
	assert_line 'diagnose: 3'
	refute_output --partial STUCK
	assert_equal "$(age_of stuck)" 0
	IOPS=$1 assert_query "$OUT/diagnosis" '(env.IOPS | tonumber) as $iops | def near($value): . / $value | . > 0.75 and . < 1.25;
		.[0] | (.findings | map([.severity, .id, .subject]) == [["warning", "drive-saturated", env.DRIVE]])
		and (.findings[0].evidence | capture("does (?<iops>[0-9.]+) IOPS .* with (?<depth>[0-9.]+) requests")
			| (.iops | tonumber | near($iops)) and (.depth | tonumber | near(32)))
		and (.findings[0].remedy | contains("replace") | not) and (.busy_disks[0].p50_ns | near(32e9 / $iops))'
}

@test "32 readers at 300 IOPS saturate the drive" {
	run -0 guest lab_capped 300
	assert_saturated 300
}

@test "at 30 IOPS each waits a second, and none is stuck" {
	run -0 guest lab_capped 30
	assert_saturated 30
	assert_trace '[.[].in_flight[]] | length > 0 and all(.oldest_ns > 5e8 and .moving)'
	assert_query <(age_of oldest) '.[0] > 0.5'
}

@test "the same queue is stuck once it stops" {
	run -0 guest lab_capped 30 freeze
	assert_line --regexp "^$DRIVE: STUCK: 32 in flight"
	assert_query "$OUT/diagnosis" '.[0].findings | map([.severity, .id]) == [["critical", "stuck-io"]]'
	assert_query <(age_of stuck) '.[0] > 5'
}
