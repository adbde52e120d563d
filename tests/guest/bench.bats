#!/usr/bin/env bats
# `bench` on emulated NVMe drives, md and XFS. Every fault is real; no test holds a speed target.
# kernels: 6.12
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load ../lib/guest

setup_file() {
	# A fifth drive has a PCIe link, of 250 MB/s, and no medium to slow it down.
	local fast=(-device 'pcie-root-port,id=slot0,chassis=1' -blockdev 'node-name=void,driver=null-co,size=1073741824'
		-device 'nvme,bus=slot0,drive=void,serial=FAST')
	LAB_FAULTS=1 LAB_QEMU_ARGS=${fast[*]} guest_start
}

teardown_file() {
	guest_stop
}

teardown() {
	guest lab_reset
}

offered_token() {
	[[ $stderr =~ --token\ ([0-9a-f]{12}) ]] && echo "${BASH_REMATCH[1]}"
}

lab_reset() {
	if [[ -e /tmp/throttled ]]; then lab_throttle 0 0 0 0; fi
	rm -rf /tmp/results /tmp/throttled
	stop_arrays
}

# lab_throttle IOPS...: of drives 0, 1 and so on.
lab_throttle() {
	local number=0 iops
	use_faults
	for iops; do drive_limit $((number++)) "$iops"; done
	touch /tmp/throttled
}

lab_make_volume() {
	make_array md0 10 /dev/lab/[0-3]
	make_xfs /dev/md0 2>/dev/null
	mount /dev/md0 /mnt
}

# lab_bench VERB ARGUMENT...: briefly, with its JSON in $OUT/bench.json.
lab_bench() {
	rm -rf "$OUT/bench.json" /tmp/results
	"$NVMESCOPE" bench "$1" --runtime 500ms --ramp 0 --repeats 1 --stages none --results /tmp/results \
		--json -o "$OUT/bench.json" "${@:2}"
}

# lab_disturbed COMMAND ARGUMENT...: COMMAND runs while a read is being measured, which is then ended.
lab_disturbed() {
	rm -rf "$OUT/bench.json" /tmp/results
	"$NVMESCOPE" bench run --workload gen-randread-4k-qd4 --runtime 10m --ramp 0 --repeats 1 --stages none \
		--results /tmp/results --json -o "$OUT/bench.json" "${@:2}" &
	bench=$!
	wait_for test -e /tmp/results/raw/001-gen-randread-4k-qd4.1.fio.json
	lab_await_reads
	"$1"
	kill -INT "$bench"
	wait "$bench"
}

lab_fio_has_read() {
	local fio
	fio=$(pgrep -x fio -P "$bench") && (($(sed -n 's/^read_bytes: //p' "/proc/$fio/io") > $1))
}

# Until fio has read another 1 MiB from the drives.
lab_await_reads() {
	wait_for lab_fio_has_read -1
	wait_for lab_fio_has_read $(($(sed -n 's/^read_bytes: //p' "/proc/$(pgrep -x fio -P "$bench")/io") + (1 << 20)))
}

assert_bench() {
	assert_query "$OUT/bench.json" "def failed: [.findings[] | select(.severity != \"info\").id];
		def result(\$name): .results[] | select(.name == \$name); .[0] | $1" "${@:2}"
}

# assert_fails ID PATTERN: the first result is invalid for that reason.
assert_fails() {
	assert_bench '.results[0] | (.valid | not) and any(.findings[]; .id == $id and .severity == "warning" and (.evidence | test($pattern)))' \
		--arg id "$1" --arg pattern "$2"
}

lab_all_workloads() {
	lab_make_volume
	lab_bench run /mnt --runtime 300ms --size 8M --stages array,device --html "$OUT/page.html" || (($? == 3))
	ls -A /mnt
	find /tmp/results/raw -name '0*.fio.json' | wc -l
}

# Why results are invalid. So short a run may not fill a deep queue, reach its mix or span enough
# ticks, and then says so: those reasons are left out.
unexpected_findings() {
	query "$OUT/bench.json" '.[0].results[].findings[] | select(.severity != "info")
		| select(.id | IN("depth-not-reached", "littles-law", "mix-missed", "cpu-mismatch") | not) | "\(.id): \(.evidence)"'
}

# bats test_tags=long
@test "all 53 workloads run on XFS over RAID-10, and the drives and the tracer count what fio does" {
	run -0 --separate-stderr guest lab_all_workloads
	assert_equal "$(unexpected_findings)" ''
	assert_output 53
	assert_regex "${stderr_lines[2]}" 'writes 8.00MiB to fill a temporary file .* and 96.0MiB to precondition it 6 times'
	assert_regex "$stderr" '\[53/53\] ETA [0-9]+ s: production-mix, repeat 1 of 1'
	assert_bench '.results | length == 53 and all(.finished and .total.ios > 0)'
	assert_bench 'all(.results[]; . as $result | (.members | length) == 4 and (total(.members[].share) - 1 | fabs) < 0.001
		and total(.members[].read_bytes) == .read.bytes and total(.members[].written_bytes) >= 2 * .write.bytes
		and total(.stages[] | select(.stage == "array" and .op == "read").bytes) == .read.bytes
		and all(.stages[]; total(.buckets[][1]) == .count))'
	assert_bench 'result("vdi-log-write") | (.tenants | length) == 8 and .fairness <= 1 and .sync.p9999_ns > 0
		and total(.tenants[].write.ios) == .write.ios'
	assert_bench '.runs[0] | .finished and .filesystem.type == "xfs" and .filesystem.allocation_groups > 0
		and (.arrays[0] | [.level, .slots, .near_copies, .chunk_bytes]) == ["raid10", 4, 2, 65536]
		and ([.drives[].serial] | sort) == ["LAB0", "LAB1", "LAB2", "LAB3"]
		and all(.drives[]; .firmware != "" and .lifetime_bytes_after > .lifetime_bytes_before)
		and any(.tuning[]; . == {name: "scheduler", value: "none"})
		and (.preparation | .preconditionings == 6 and .precondition_bytes == 12 * .region_bytes
			and (.covered_share - .region_bytes / .capacity_bytes | fabs) < 1e-5)'
	assert_equal "$(sed -n 's/^<summary>\([a-z]*\) <span>\([0-9]*\) result.*/\1 \2/p' "$OUT/page.html" | paste -sd ,)" \
		'general 20,ai 5,database 13,htap 8,vdi 6,mix 1'
}

lab_mix() {
	lab_make_volume
	lab_bench run /mnt --category mix --runtime 20 --size 8M --no-precondition
}

# bats test_tags=long
@test "the mix is within a point of 70/20/10, is valid, and its CPU figures fit each other" {
	guest lab_mix || fail "$(query "$OUT/bench.json" '.[0] | .findings, .results[0].findings, .results[0].streams')"
	assert_bench '.results[0] | .valid and ([[.streams[].share], [0.7, 0.2, 0.1]] | transpose | all(.[0] - .[1] | fabs <= 0.01))
		and (.cpu | .online == 2 and .window_s > 0 and .window_s <= 20.5 and .mean_share <= .busiest_share
			and .mean_share >= .busiest_share / 2 and (.ns_per_io * .iops_per_core / 1e9 - 1 | fabs) < 0.001)'
}

# fallocate makes it what an interrupted fill leaves: of full size, and unwritten.
lab_unwrite() {
	local file before
	file=$(find "/proc/$bench/fd" -lname '/mnt/*')
	fallocate --zero-range --length 8M "$file"
	# Reads that reach no drive show only in fio's own CPU time.
	before=$(cut -d ' ' -f 15 "/proc/$(pgrep -x fio -P "$bench")/stat")
	wait_for lab_fio_has_computed $((before + 30))
}

lab_fio_has_computed() {
	(($(cut -d ' ' -f 15 "/proc/$(pgrep -x fio -P "$bench")/stat") > $1))
}

lab_unwritten() {
	lab_make_volume
	lab_disturbed lab_unwrite /mnt --size 8M --no-precondition
}

# bats test_tags=long
@test "an unwritten file and an interrupt make a result invalid, and leave no fio and no file" {
	run -3 guest lab_unwritten
	assert_line --partial 'the same command resumes the run'
	assert_fails unwritten-file '8.00MiB of its 8.00MiB unwritten'
	assert_fails device-mismatch "read .* by fio's count, but .* by the drives'"
	assert_fails not-finished 'interrupted after [0-9]+ of its 600000 ms'
	run -1 guest pgrep -x fio
	run -0 guest ls -A /mnt
	assert_output ''
}

lab_rebuilding() {
	make_array md0 10 /dev/lab/[0-3]
	echo 1 | tee /sys/block/md0/md/sync_speed_{min,max} >/dev/null
	mdadm --quiet /dev/md0 --fail /dev/lab/3
	wait_for mdadm --quiet /dev/md0 --remove /dev/lab/3
	mdadm --quiet --zero-superblock /dev/lab/3
	mdadm --quiet /dev/md0 --add /dev/lab/3
	wait_for grep -q recover /sys/block/md0/md/sync_action
	lab_bench run /dev/md0 --workload gen-randread-4k-qd4
}

# bats test_tags=long
@test "a running resync and a degraded array make a result invalid" {
	run -3 guest lab_rebuilding
	assert_fails resync-running 'md0 \(sync_action is recover\)'
	assert_fails array-degraded 'md0 lacked 1 of its 4 members'
}

lab_crowded() {
	local cpu
	for cpu in 0 1 0 1; do
		taskset -c "$cpu" sh -c 'while :; do :; done' &
	done
	fio --name=other --filename=/dev/lab/0 --direct=1 --bs=256k --rate_iops=100 --time_based --runtime=10m >/dev/null &
	wait_for lab_has_read 0 "$(disk_stats "$(drive 0)")"
	lab_bench run /dev/lab/0 --workload gen-randread-4k-qd1 --runtime 2
}

lab_has_read() {
	[[ $(disk_stats "$(drive "$1")") != "$2" ]]
}

# bats test_tags=long
@test "other programs on the drive and on every CPU make a result invalid" {
	run -3 guest lab_crowded
	assert_fails other-io 'shared its drives with .* of other I/O'
	assert_fails cpu-mismatch 'other programs took at least'
}

lab_fast_drive() {
	local fast
	fast=$(grep -l FAST /sys/block/nvme*/device/serial | cut -d / -f 4)
	printf '%s\n' '[large]' 'rw = read' 'bs = 8m' >/tmp/large.ini
	echo 16 >/proc/sys/vm/nr_hugepages
	lab_bench run "$fast" --workload-file /tmp/large.ini --huge-pages --runtime 2
}

# bats test_tags=long
@test "more bandwidth than the PCIe link carries makes a result invalid; huge pages are probed, and used" {
	run -1 --separate-stderr guest lab_bench run /dev/lab/0 --workload gen-seqread-1m --huge-pages
	assert_refused 1 'not-enough-memory gen-seqread-1m.*33.*2.00MiB.*0'
	run -3 guest lab_fast_drive
	assert_fails over-link-limit 'whose link carries 238MiB/s'
	assert_bench '.results[0].load.huge_pages and .runs[0].drives[0].link == "2.5 GT/s x1"'
}

# lab_warn NUMBER: sets the critical warnings in drive 1's health log.
lab_warn() {
	qmp qom-set "{\"path\":\"/machine/peripheral/nvme1\",\"property\":\"smart_critical_warning\",\"value\":$1}"
}

lab_hot() {
	local status=0
	use_faults
	lab_warn 2
	lab_bench run /dev/lab/1 --workload gen-randread-4k-qd1 || status=$?
	lab_warn 0
	return "$status"
}

# bats test_tags=long
@test "a drive that is too hot makes a result invalid" {
	run -3 guest lab_hot
	assert_fails thermal-throttling 'was too hot'
}

lab_broken() {
	local status=0
	use_faults
	drive_break 2 read 8192 1
	lab_bench accept /dev/lab/2 /dev/lab/3 --workload gen-seqread-128k --jobs 1 --runtime 1 || status=$?
	drive_mend 2
	return "$status"
}

# bats test_tags=long
@test "a read error fails that drive's result, and the others are still measured" {
	run -3 guest lab_broken
	# The drives come in the order of their names, which varies by boot.
	assert_bench '.runs[0].finished and [.results[] | select(.finished) | .target] == [$sound]
		and any(.results[] | select(.target == $broken and (.valid | not)).findings[];
			.id == "fio-error" and .severity == "warning" and (.evidence | test("failed with error [0-9]+")))' \
		--arg broken "$(guest drive 2)" --arg sound "$(guest drive 3)"
}

lab_ladder() {
	lab_make_volume
	lab_bench ladder /mnt --size 8M --jobs 1,2 --workload gen-randread-4k-qd16 "$@"
}

# bats test_tags=long
@test "the ladder blames a throttled drive" {
	guest lab_throttle 0 0 60
	run -3 guest lab_ladder
	assert_bench '.runs[0] | .ladder.limit == "drives" and (.ladder.subject as $blamed | .drives[] | select(.device == $blamed).serial) == "LAB2"'
	assert_bench '[.results[] | "\(.rung) \(.load.jobs)"] == ["drive 1", "drive 2", "drive 2", "drive 2", "drive 2", "drives 4",
		"array 1", "array 2", "filesystem 1", "filesystem 2"] and all(.results[]; .write.ios == 0)'
}

# An emulated CPU cannot keep up with drives that the host serves from memory. With io_uring, Linux 7.3
# would leave the work to the kernel's workers, and fio itself would not be busy.
# bats test_tags=long
@test "the ladder blames the submitter" {
	run guest lab_ladder --engine libaio --html "$OUT/ladder.html"
	assert_bench '.runs[0].ladder | .limit == "submitter" and (.evidence | test("no CPU time to spare.* through the file system"))
		and (.ideal_iops / .one_drive_iops - 4 | fabs) < 0.001 and [.steps[].jobs] == [1, 2]'
	run -0 grep -c -e '<h2>Ladder' -e '<summary>Ratio to one drive' "$OUT/ladder.html"
	assert_output 2
}

lab_writes() {
	awk '{ print $5 }' /sys/block/nvme*/stat
}

# QEMU cannot train a link down, so the fifth drive is made to claim more lanes than it has.
lab_accept() {
	local before lanes status=0
	lanes=$(dirname "$(grep -l FAST /sys/block/nvme*/device/serial)")/device/max_link_width
	echo 4 >/tmp/lanes
	mount --bind /tmp/lanes "$lanes"
	before=$(lab_writes)
	lab_throttle 300 60 300 300
	lab_bench accept --workload gen-randread-4k-qd4 --jobs 1 --runtime 1 || status=$?
	umount "$lanes"
	[[ $(lab_writes) == "$before" ]] || return 99
	return "$status"
}

# bats test_tags=long
@test "accept reads every drive, writes to none, and names the slow one and the down-trained one" {
	run -3 guest lab_accept
	assert_bench '(.results | length) == 5 and (.runs[0] | [.findings[] | select(.id == "slow-drive").evidence] as $slow
		| any($slow[]; test("serial LAB1")) and any(.notes[]; test("was not compared"))
		and [.findings[] | select(.id == "pcie-link").subject] == [.drives[] | select(.serial == "FAST").device])'
}

@test "a device is written only with its token, and never while it is in use" {
	local token write=(lab_bench run --workload gen-randwrite-4k-qd1 --size 4M)
	guest make_array md0 1 /dev/lab/0 /dev/lab/1
	guest make_xfs /dev/md0
	run -1 --separate-stderr guest "${write[@]}" /dev/md0
	assert_refused 1 'read-only-target md0 .*xfs.*--wipe --token [0-9a-f]{12}'
	token=$(offered_token)
	run -1 --separate-stderr guest "${write[@]}" /dev/md0 --token "$token"
	assert_refused 1 'drive-holds-data xfs .*--wipe'
	run -1 --separate-stderr guest "${write[@]}" /dev/md0 --wipe --token 000000000000
	assert_refused 1 wrong-token
	run -1 --separate-stderr guest "${write[@]}" /dev/lab/0 --wipe --token "$token"
	assert_refused 1 'device-has-holder md0'
	guest mount /dev/md0 /mnt
	run -1 --separate-stderr guest "${write[@]}" /dev/md0 --wipe --token "$token"
	assert_refused 1 'device-mounted /mnt'
	run -1 --separate-stderr guest lab_bench run /mnt --poll
	assert_refused 1 'cannot-poll md0'
	guest umount /mnt
	run -1 --separate-stderr guest "${write[@]}" /dev/md0
	guest "${write[@]}" /dev/md0 --wipe --token "$(offered_token)"
	assert_bench '.results[0] | .valid and .write.ios > 0'
	run ! guest mount /dev/md0 /mnt
}

# lab_job_on_loop: prints how many bytes past the first 3 MiB are not 0.
lab_job_on_loop() {
	local loop token
	modprobe loop
	truncate -s 8M /tmp/image
	loop=$(losetup --find --show /tmp/image)
	printf '%s\n' '[global]' 'bs=192k' '[skips]' 'rw=write:20k' '[sizes]' 'stonewall' 'rw=write' 'bs=192k,160k' >/tmp/job.fio
	token=$({ lab_bench run "$loop" --workload-file /tmp/job.fio 2>&1 || true; } | sed -n 's/.*--token \([0-9a-f]\{12\}\).*/\1/p')
	lab_bench run "$loop" --workload-file /tmp/job.fio --size 3M --runtime 2 --no-precondition --token "$token" || (($? == 3))
	losetup --detach "$loop"
	tail -c 5M /tmp/image | tr -d '\0' | wc -c
}

# bats test_tags=long
@test "a job file's skips and block sizes write nothing past the range that was checked" {
	run -0 --separate-stderr guest lab_job_on_loop
	assert_output 0
	assert_bench '.results | length == 2 and all(.finished and .write.bytes > 3145728)'
}

lab_polled() {
	local controller
	controller=$(drive 0)
	echo 1 >/sys/module/nvme/parameters/poll_queues
	basename "$(readlink -f "/sys/block/$controller/device/device")" | tee /sys/bus/pci/drivers/nvme/{unbind,bind} >/dev/null
	wait_for test -b "/dev/$controller"
	lab_bench run "/dev/$controller" --workload gen-randread-4k-qd1 --poll
}

# bats test_tags=long
@test "polling is refused without poll queues, and used with them" {
	run -1 --separate-stderr guest lab_bench run /dev/lab/0 --workload gen-randread-4k-qd1 --poll
	assert_refused 1 'cannot-poll poll_queues'
	guest lab_polled
	assert_bench '.results[0] | .valid and .load.polled'
}
