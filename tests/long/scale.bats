#!/usr/bin/env bats
# A full node: 24 drives with 128 hardware queues each, in two arrays.
load ../lib/guest

setup_file() {
	LAB_APPEND=maxcpus=2 guest_start -d 24 -c 128 -m 8192
	guest lab_make_arrays
}

teardown_file() {
	guest_stop
}

lab_make_arrays() {
	make_array md0 10 /dev/lab/{0..11}
	make_array md1 10 /dev/lab/{12..23}
}

lab_measure_maps() {
	wait_for no_disk_maps
	trace_start "$@"
	bpf_objects map >"$OUT/maps.json"
	trace_stop
}

@test "the default stages use at most 48 MiB of maps" {
	guest lab_measure_maps --by queue
	assert_trace 'topology | [.drives[] | select(.state == "traced").queues | length] == [range(24) | 128]
		and [.arrays[].state] == ["traced", "traced"] and .gaps == []'
	assert_query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576 | . > 39 and . <= 48'
	echo "# MiB: $(query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576')" >&3
}

@test "all stages use at most 128 MiB of maps" {
	guest lab_measure_maps --stages all
	assert_query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576 | . > 100 and . <= 128'
	echo "# MiB: $(query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576')" >&3
}

lab_measure_diagnose() {
	wait_for no_disk_maps
	build/nvmescope diagnose --duration 10m -o "$OUT/findings" 2>"$OUT/trace.err" 3>&- &
	# shellcheck disable=SC2034 # scenario.bash uses it
	tracer=$!
	wait_for trace_is_attached
	bpf_objects map >"$OUT/maps.json"
	trace_stop || (($? == 3))
}

@test "diagnose, with its two traces and why, uses at most 192 MiB of maps" {
	guest lab_measure_diagnose
	assert_query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576 | . > 150 and . <= 192'
	echo "# MiB: $(query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576')" >&3
}

@test "one disk alone, even with 128 queues, uses at most 8 MiB of maps" {
	guest lab_measure_maps -d /dev/lab/0
	assert_query "$OUT/maps.json" 'total(.[0][].bytes_memlock) / 1048576 | . > 2 and . <= 8'
}

lab_trace_as_text() {
	build/nvmescope trace -o "$OUT/table" -- fio --direct=1 --rw=randrw --bs=4k --number_ios=600 --output=/dev/null \
		--name=a --filename=/dev/md0 --name=b --filename=/dev/md1
}

@test "the table for 24 drives fits 60 lines of 80 columns, in natural order" {
	guest lab_trace_as_text
	run -0 wc --lines --max-line-length <"$OUT/table"
	read -r height width <<<"$output"
	assert [ "$height" -le 60 ]
	assert [ "$width" -le 80 ]
	assert_equal "$(awk '/^nvme/ && !seen[$1]++ { printf "%s ", $1 }' "$OUT/table")" "$(printf 'nvme%dn1 ' {0..23})"
}

lab_scrape_compact() {
	build/nvmescope export --config /dev/null --compact --with mirror,errors 2>"$OUT/export.err" &
	wait_for grep -q serving "$OUT/export.err"
	fio --direct=1 --rw=randrw --bs=4k --number_ios=200 --fsync=50 --output=/dev/null --name=a --filename=/dev/md0 --name=b --filename=/dev/md1
	curl --silent --show-error --noproxy '*' --output "$OUT/metrics" http://127.0.0.1:10164/metrics
}

@test "export --compact stays under 5,000 classic series, even with flushes, mirrors and errors" {
	guest lab_scrape_compact
	promtool check metrics <"$OUT/metrics"
	assert_equal "$(grep -c '^nvmescope_device_info{.*array="md[01]"' "$OUT/metrics")" 24
	assert [ "$(grep -vc '^#' "$OUT/metrics")" -lt 5000 ]
}
