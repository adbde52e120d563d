#!/usr/bin/env bats
# The exporter and the trace while initiators, subsystems and paths come and go.
load ../lib/guest
load ../lib/exporter

setup_file() {
	guest_start -d 2
}

teardown_file() {
	guest_stop
}

lab_sources() {
	# shellcheck source=tests/lib/exporter.bash
	. tests/lib/exporter.bash
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
}

lab_lose_every_path() {
	local reader name
	lab_sources
	fabric_link 1500
	fabric_export /dev/lab/0 192.0.2.1
	fabric_connect 192.0.2.1 --reconnect-delay 1
	name=$(drive fabric)
	exporter_start -d "$name"
	scrape "$OUT/before"
	rm /sys/kernel/config/nvmet/ports/1/subsystems/*
	wait_for scrape_shows controller_live 0
	dd if="/dev/$name" of=/dev/null bs=4k count=1 iflag=direct status=none &
	reader=$!
	wait_for grep -q '^State:.D' /proc/$reader/status
	scrape "$OUT/waiting"
	"$NVMESCOPE" trace -d "$name" --json --duration 0.2 -o "$OUT/trace.json" 2>/dev/null
	ln -s "/sys/kernel/config/nvmet/subsystems/$NQN" /sys/kernel/config/nvmet/ports/1/subsystems/
	wait $reader
	scrape "$OUT/after"
	echo inaccessible >/sys/kernel/config/nvmet/ports/1/ana_groups/1/ana_state
	wait_for scrape_shows device_has_usable_path 0
	"$NVMESCOPE" trace -d "$name" --duration 0.2 -o "$OUT/trace.txt" 2>/dev/null
	exporter_stop
	nvme disconnect-all
	echo "$name"
}

@test "while a read waits for a path, the exporter and JSON say that there is none, and count the read" {
	local name file
	name=$(guest lab_lose_every_path)
	run -0 grep -E '^nvmescope_(device_has_usable_path|in_flight|oldest)' "$OUT/waiting"
	assert_line "nvmescope_device_has_usable_path{device=\"$name\"} 0"
	assert_line --regexp "^nvmescope_in_flight_requests.device=\"$name\".* 1$"
	assert_line --regexp "^nvmescope_oldest_request_age_seconds.device=\"$name\".* [0-9.]*[1-9][0-9]*$"
	for file in before after; do
		assert_equal "$(metric_sum device_has_usable_path "$OUT/$file") $(grep -cE '^nvmescope_(in_flight|oldest)' "$OUT/$file")" '1 2'
	done
	assert_trace '[.[0].health.drives[] | [.device, .no_usable_path]] == [[$name, true]]' --arg name "$name"
	assert_regex "$(<"$OUT/trace.txt")" "DOWN: it is inaccessible, and $name has no usable path"
}

# lab_visit NUMBER: a new host writes each of 9 sizes from each of two CPUs, and disconnects.
lab_visit() {
	local fabrics answer controller size cpu writes=()
	exec {fabrics}<>/dev/nvme-fabrics
	printf 'transport=tcp,traddr=127.0.0.1,trsvcid=4421,nqn=%s,hostnqn=nqn.2026-01.example:visitor%d,hostid=00000000-0000-4000-8001-%012d' "$NQN" "$1" "$1" >&$fabrics
	read -r answer <&$fabrics
	exec {fabrics}>&-
	controller=${answer%%,*} controller=nvme${controller#*=}
	for ((size = 512; size <= 131072; size *= 2)); do writes+=(-c "pwrite -q -b $size 0 $size"); done
	wait_for lab_find_namespace "$controller"
	for cpu in 0 1; do taskset -c $cpu xfs_io -d "${writes[@]}" "$namespace"; done
	echo 1 >"/sys/class/nvme/$controller/delete_controller"
}

lab_find_namespace() {
	local path=("/sys/class/nvme/$1"/nvme*c*n1)
	namespace=${path[0]##*/} namespace=/dev/${namespace%%c*}n1
	[[ -b $namespace ]]
}

lab_serve_visitors() {
	local port=/sys/kernel/config/nvmet/ports/9 visitor namespace
	lab_sources
	NQN=nqn.2026-01.example:visited
	modprobe -a nvmet-tcp nvme-tcp
	ip link set lo up
	fabric_subsystem /dev/lab/1
	mkdir $port
	echo tcp >$port/addr_trtype
	echo ipv4 >$port/addr_adrfam
	echo 127.0.0.1 >$port/addr_traddr
	echo 4421 >$port/addr_trsvcid
	ln -s "/sys/kernel/config/nvmet/subsystems/$NQN" $port/subsystems/
	exporter_start --stages target --by initiator,size --compact
	trace_start --stages target --by initiator,size -i 5
	for ((visitor = 1; visitor <= $1; visitor++)); do
		lab_visit $visitor
		((visitor % 50)) || scrape
	done
	# The first is back, after its rows were used for others.
	lab_visit 1
	scrape
	trace_stop
	exporter_stop
}

@test "initiators come and go past the number of rows: each has its name and its bytes, and totals are exact" {
	local visitors=200 bytes=$((2 * (262144 - 512)))
	guest lab_serve_visitors $visitors
	assert_equal "$(metric_sum 'io_bytes_total.*"write"') $(metric_sum 'node_io_bytes_total.*"write"') $(metric_sum 'lost_events_total.*no_row')" \
		"$(((visitors + 1) * bytes)) $(((visitors + 1) * bytes)) 0"
	assert_equal "$(metric_sum "initiator_io_bytes_total.*visitor$visitors\".*\"write\"")" $bytes
	run -1 grep -E 'initiator="(other|hash:)' "$OUT/metrics"
	assert_trace '[rows | select(.op == "write")] | group_by(.initiator) | map(totals(.[]).bytes)
		== [2 * $bytes] + [range($visitors - 1) | $bytes]' --argjson bytes $bytes --argjson visitors $visitors
}
