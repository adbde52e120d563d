#!/usr/bin/env bats
# The exporter as a hardened service, scraped by two real Prometheus servers on this machine: one
# keeps classic histograms and one native. The tests build on one another.
# They are of version 3 with the newest kernel and of version 2 with the others, unless PROMETHEUS says which.
# shellcheck disable=SC2153 # ROOT is common.bash's
load ../lib/guest
load ../lib/prometheus
load ../lib/dashboards

FORMS=(classic native)

setup_file() {
	local pid form
	# The guest can reach nothing. One port of this machine's loopback leads to it.
	LAB_SYSTEMD=1 LAB_FAULTS=1 LAB_QEMU_ARGS='-device virtio-net-pci,netdev=scrapes,romfile= -netdev user,id=scrapes,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:0-:10164' guest_start -d 4
	guest lab_start_service
	pid=$(pgrep -P "$(<"$BATS_FILE_TMPDIR/vm.pid")" timeout)
	TARGET=127.0.0.1:$(port_of "$(pgrep -P "$pid")")
	PROMETHEUS=${PROMETHEUS:-$([[ $LAB_KERNEL == newest ]] && echo 3 || echo 2)}
	export TARGET PROMETHEUS START=$EPOCHSECONDS
	for form in "${FORMS[@]}"; do
		mkdir "$BATS_FILE_TMPDIR/$form"
		cat >"$BATS_FILE_TMPDIR/$form/prometheus.yml" <<-CONFIG
			# The interval is also the time limit of a scrape. An emulated scrape takes up to 0.6 s of CPU,
			# after which the exporter rests four times as long, and both servers must have their turn.
			global:
			  scrape_interval: 8s
			  evaluation_interval: 1s
			rule_files: ["$ROOT/dashboards/prometheus/recording.yml", "$ROOT/dashboards/prometheus/alerts.yml"]
			scrape_configs:
			- {job_name: nvmescope, static_configs: [{targets: ["$TARGET"], labels: {region: east, rack: r1}}]}
		CONFIG
		prometheus_start "$BATS_FILE_TMPDIR/$form" "$form" "$PROMETHEUS"
	done
}

teardown_file() {
	local form
	for form in "${FORMS[@]}"; do prometheus_stop "$BATS_FILE_TMPDIR/$form"; done
	guest_stop
}

lab_start_service() {
	local unit=nvmescope-export.service
	modprobe virtio_net
	ip addr add 10.0.2.15/24 dev eth0
	ip link set eth0 up
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	install -D build/nvmescope /usr/local/bin/nvmescope
	mkdir -p /etc/nvmescope "/run/systemd/system/$unit.d"
	printf '%s\n' 'listen = :10164' 'stages = all' 'with = all, why, health' 'health-interval = 5s' \
		'by = queue, size, cgroup, initiator' >/etc/nvmescope/export.conf
	cp "tools/systemd/$unit" /run/systemd/system
	# The lab's systemd reaches none of the usual targets.
	printf '[Unit]\nDefaultDependencies=no\n' >"/run/systemd/system/$unit.d/lab.conf"
	systemctl start --job-mode=ignore-dependencies $unit || {
		journalctl -u $unit --no-pager >&2
		return 1
	}
}

value() {
	prometheus_value "$BATS_FILE_TMPDIR/$1" "$2"
}

# await_scrape COMMAND...: until it succeeds. Under emulation, loading the hooks for new modules can keep the
# exporter from answering for over a minute.
await_scrape() {
	local deadline=$((SECONDS + 180))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.2
	done
}

has_value() {
	[[ $(value "$1" "$2") == "$3" ]]
}

# expect_in FORM QUERY VALUE
expect_in() {
	await_scrape has_value "$@" || fail "$1: $2 is '$(value "$1" "$2")', not '$3'"
}

# expect QUERY VALUE
expect() {
	expect_in classic "$@" && expect_in native "$@"
}

# expect_count HISTOGRAM MATCHERS COUNT
expect_count() {
	expect_in classic "sum($1_count{$2})" "$3" && expect_in native "sum(histogram_count($1{$2}))" "$3"
}

fetch() {
	curl --silent --show-error --fail-with-body --noproxy '*' "http://$TARGET$1"
}

# answer_all FORM [all]: into $OUT/answers. No query may fail or warn. With `all`, tables cover the whole run too.
answer_all() {
	local dashboard
	for dashboard in fleet node queues fabric; do
		ALL_AS_RANGES=${2:-} dashboard_answers "$BATS_FILE_TMPDIR/$1" "$START" 2 $dashboard '{"__rate_interval": "32s"}'
	done >"$OUT/answers"
	assert_equal "$1: $(answers_jq "$OUT/answers" faults)" "$1: "
	assert_query "$OUT/answers" 'length > 150'
}

assert_dashboards_are_calm() {
	local form title
	for form in "${FORMS[@]}"; do
		answer_all "$form"
		for title in 'Exporters down' 'Collectors broken or off' 'Stuck drives' 'Degraded arrays' 'Drives that warn' 'Drives not read'; do
			assert_equal "$form, $title: $(stat_shown "$BATS_FILE_TMPDIR/$form" fleet "$title")" "$form, $title: green 0"
		done
	done
}

lab_fabric() {
	# shellcheck source=tools/lab/fabric.sh
	. tools/lab/fabric.sh
	"fabric_$1" "${@:2}"
}

lab_describe_listener() {
	local pid
	pid=$(ss -Hltnp 'sport = 10164' | grep -oP 'pid=\K\d+')
	[[ $pid != "$(systemctl show -P MainPID nvmescope-export)" ]]
	grep -E '^(Uid|Cap|NoNewPrivs)' "/proc/$pid/status" | tr -s '\t' ' '
}

@test "the service is healthy, and only a process with no privilege listens" {
	run -0 fetch /health
	assert_line --index 0 ok
	run -0 guest lab_describe_listener
	assert_output "Uid: 65534 65534 65534 65534
$(printf 'Cap%s: 0000000000000000\n' Inh Prm Eff Bnd Amb)
NoNewPrivs: 1"
	expect 'count(nvmescope_device_info{transport="pcie", serial=~"LAB.", model=~"QEMU.*", address=~"0000:.*", firmware!=""})' 4
	expect 'count(nvmescope_filter_info{state="detached"}) + sum(nvmescope_collector_active{collector=~"array|target|filter"})' 1
}

@test "the dashboards of an idle node" {
	expect 'count(nvmescope_drive_health_readable == 1) + sum(instance:nvmescope_up) + count(count(rate(nvmescope_class_io_bytes_total[32s])))' 6
	expect 'count(nvmescope_device_class_info{device_class="cloud"})' 4
	assert_dashboards_are_calm
}

@test "counts and bytes equal fio's, and the native quantiles are within a bucket of trace's" {
	local name op quantile
	name=$(guest drive 3)
	guest traced_fio "-d $name -i 1h" /dev/lab/3 --rw=randrw --rwmixread=90 --ioengine=libaio --iodepth=4 --number_ios=5000
	for op in read write; do
		expect_count nvmescope_io_latency_seconds "stage=\"device\", device=\"$name\", op=\"$op\"" \
			"$(query "$OUT/fio.json" "fio_totals(\"$op\").count")"
		expect "nvmescope_io_bytes_total{stage=\"device\", device=\"$name\", op=\"$op\"}" \
			"$(query "$OUT/fio.json" "fio_totals(\"$op\").bytes")"
	done
	expect "sum(nvmescope_queue_ios_total{device=\"$name\"})" 5000
	for quantile in 50 90; do
		assert_trace 'rows("device"; $name; "read") | .count as $count
			| first(foreach .buckets[] as $bucket (0; . + $bucket[1]; select(. >= $count * $q / 100) | $bucket[0]))
			| $seconds * 1e9 / . | . > 1 / 1.0906 / 1.0906 and . < 1.0906' --arg name "$name" --argjson q $quantile --argjson seconds \
			"$(value native "histogram_quantile(0.$quantile, nvmescope_io_latency_seconds{stage=\"device\", device=\"$name\", op=\"read\"})")"
	done
	expect 'count(instance:nvmescope_drive_latency_seconds:p99_rate5m{op="read", rack="r1"} > 0)' 1
}

lab_bring_up() {
	make_array md0 1 /dev/lab/{0,1}
	lab_fabric link 1500
	build/nvmescope filter attach t0 --allow 192.0.2.2 --enforce --accounting >/dev/null 2>&1
	lab_fabric export /dev/md0 192.0.2.1
	printf 'a"b\\c} 1' >/sys/kernel/config/nvmet/subsystems/nqn.2026-01.example:lab/attr_model
	lab_fabric connect 192.0.2.1
	build/nvmescope filter status --json -o "$OUT/status.json"
}

lab_load_fabric() {
	local cgroup=/sys/fs/cgroup/$'q"\\ \e\xff'
	echo +io >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "$cgroup"
	echo $BASHPID >"$cgroup/cgroup.procs"
	fio_job /dev/lab/fabric --rw=randrw --ioengine=libaio --iodepth=4 --number_ios=300
}

@test "an array, a target, a path and a filter that appear later are picked up, and odd names stay text" {
	local writes
	guest lab_bring_up
	expect 'sum(nvmescope_collector_active{collector=~"array|mirror|target|filter"}) + count(nvmescope_device_traced{path!=""} == 1)' 5
	expect "count(nvmescope_filter_info{mode=\"enforce\", policy_hash=\"$(query "$OUT/status.json" '.[0].policy_hash')\"}) + sum(nvmescope_filter_drifted)" 1
	expect 'count(nvmescope_device_info{array="md0"}) + count(nvmescope_array_member_info{role="active"})' 4
	expect 'count(nvmescope_device_info{transport="tcp", model="a\"b\\c} 1"})' 1

	# Twice, so that every series has a value to rise from.
	guest lab_load_fabric
	writes=$(query "$OUT/fio.json" 'fio_totals("write").count')
	expect_count nvmescope_io_latency_seconds 'stage="target", op="write"' "$writes"
	guest lab_load_fabric
	writes=$((writes + $(query "$OUT/fio.json" 'fio_totals("write").count')))
	expect_count nvmescope_io_latency_seconds 'stage="array", device="md0", op="write"' $writes
	expect_count nvmescope_initiator_io_latency_seconds 'initiator="nqn.2026-01.example:host1", op="write"' $writes
	expect_count nvmescope_cgroup_io_latency_seconds 'stage="device", path!="", cgroup="/q\"\\ \\x1b\\xff"' 600
	expect 'sum(nvmescope_mirror_writes_total{array="md0"})' $((2 * writes))
	expect 'sum(nvmescope_filter_commands_total{address="192.0.2.2", queue_kind="io", opcode="write"})' $writes
	fetch /metrics | promtool check metrics
}

@test "the dashboards of a node that has been busy, and its classes of device" {
	expect 'count(nvmescope_device_class_info{device="md0", device_class="cloud"} or nvmescope_device_class_info{path!="", device_class="fabric"})' 2
	expect 'count(sum by (stage, op) (nvmescope_class_io_bytes_total) != sum by (stage, op) (nvmescope_io_bytes_total)) or vector(0)' 0
	assert_dashboards_are_calm
}

lab_has_dropped() {
	[[ $(build/nvmescope filter status --json) != *'"dropped":0'* ]]
}

lab_cause_faults() {
	use_faults
	drive_break 3 read 0 1
	if read_blocks /dev/lab/3 1 2>/dev/null; then return 1; fi
	drive_mend 3
	echo 1 | tee /sys/block/md0/md/sync_speed_{min,max} >/dev/null
	mdadm --quiet /dev/md0 --fail "$(readlink -f /dev/lab/1)" --add /dev/lab/2
	ip -n host addr add 192.0.2.66/24 dev h0
	ip -n host route add 192.0.2.1 dev h0 src 192.0.2.66
	ip netns exec host bash -c ': </dev/tcp/192.0.2.1/4420' &
	wait_for lab_has_dropped
}

# The driver gives up after 30 s, and resetting a frozen drive hangs the emulator.
lab_hang_until_seen() {
	local tries
	use_faults
	hang_read 3
	for ((tries = 0; tries < 200; tries++)); do
		[[ ! -e $OUT/seen ]] || break
		sleep 0.1
	done
	release_read 3
}

@test "errors, a rebuild, refused frames and a hung drive show, and raise their alerts" {
	local name hanging
	name=$(guest drive 3)
	guest lab_cause_faults
	guest lab_hang_until_seen 3>&- &
	hanging=$!
	expect "count(ALERTS{alertname=\"NvmescopeStuckIO\", device=\"$name\"})" 1
	touch "$OUT/seen"
	wait $hanging
	expect "count(max_over_time(nvmescope_queue_oldest_request_age_seconds{device=\"$name\", queue=\"1\"}[1m]))" 1
	expect "nvmescope_nvme_statuses_total{device=\"$name\", code=\"0x281\", status=\"Unrecovered Read Error\"} > bool 0" 1
	expect "count(ALERTS{alertname=\"NvmescopeIOErrors\", device=\"$name\"})" 1
	expect 'count(ALERTS{alertname="NvmescopeArrayDegraded", device="md0"})' 1
	expect 'count(ALERTS{alertname="NvmescopeFilterDropping", reason="not_allowed"})' 1
	expect 'count(nvmescope_array_member_info{role=~"faulty|rebuilding"}) + count(nvmescope_array_sync_progress_ratio < 1)' 3
	expect 'sum(nvmescope_io_bytes_total{stage="device", class="background", op="write"}) > bool 0' 1
}

lab_warn() {
	# shellcheck source=tests/lib/history.bash
	. tests/lib/history.bash
	use_faults
	set_warning "$@"
}

# annotation ALERT LABEL VALUE NAME: of the alerts that have this label.
annotation() {
	prometheus_api "$BATS_FILE_TMPDIR/classic" api/v1/alerts |
		jq -r --arg alert "$1" --arg key "$2" --arg value "$3" --arg name "$4" \
			'first(.data.alerts[] | select(.labels.alertname == $alert and .labels[$key] == $value)).annotations[$name]'
}

# has_hung_exemplar FORM DEVICE: leaves those of its reads in $OUT/exemplars.json.
has_hung_exemplar() {
	prometheus_api "$BATS_FILE_TMPDIR/$1" api/v1/query_exemplars "start=$START" \
		"query={__name__=~\"nvmescope_io_latency_seconds.*\", stage=\"device\", device=\"$2\", op=\"read\"}" >"$OUT/exemplars.json"
	[[ $(query "$OUT/exemplars.json" 'any(.[0].data[].exemplars[]; .value | tonumber > 5)') == true ]]
}

@test "a finding's alert has the command that shows it, and an exemplar the command that lists its request" {
	local name form command
	name=$(guest drive 3)
	expect "count(count by (subject) (ALERTS{alertname=\"NvmescopeFinding\", id=\"stuck-io\", subject=\"$name\", alertstate=\"firing\"}))" 1
	read -ra command < <(annotation NvmescopeFinding id stuck-io command)
	run -3 guest "${command[@]}" --json -o "$OUT/past.json"
	assert_query "$OUT/past.json" '.[0] | any(.incidents[]; .id == "stuck-io" and .subject == $name)' --arg name "$name"
	for form in "${FORMS[@]}"; do
		# Prometheus 3.5 keeps only the first native exemplar of a metric, which is another device's.
		[[ $PROMETHEUS-$form != 3-native ]] || continue
		# The alerts are from a scrape during the hang, and the read's end is in a later one.
		await_scrape has_hung_exemplar "$form" "$name" || fail "$form: no read of $name has an exemplar over 5 s"
		read -ra command < <(query "$OUT/exemplars.json" '[.[0].data[].exemplars[]] | max_by(.value | tonumber) | "\(.value) \(.labels.command)"')
		guest "${command[@]:1}" --json -o "$OUT/slow.json"
		assert_query "$OUT/slow.json" 'any(.device_ns and (.device_ns - $seconds * 1e9 | fabs < 2))' --argjson seconds "${command[0]}"
	done
	assert_equal "$(guest stat -c %a /var/lib/nvmescope{,/history,/history/history.db} | xargs)" '700 700 600'
}

@test "a drive's critical warning reaches the metrics and the alerts" {
	local name
	name=$(guest drive 0)
	guest lab_warn 0 4
	expect "nvmescope_drive_critical_warning{device=\"$name\"}" 4
	expect 'count(ALERTS{alertname="NvmescopeDriveFailing", serial="LAB0", alertstate="firing"})' 1
	expect 'count(nvmescope_finding{id="array-at-risk", severity="critical", subject="md0"} == 1)' 1
	expect 'count(ALERTS{alertname="NvmescopeArrayNoRedundancy", device="md0"})' 1
}

@test "each fault is in a table of the fleet, whose link selects its drive or array" {
	local form
	for form in "${FORMS[@]}"; do
		assert_equal "$(stat_shown "$BATS_FILE_TMPDIR/$form" fleet 'Degraded arrays')" 'red 1'
		assert_equal "$(first_row_leads_to "$BATS_FILE_TMPDIR/$form" fleet 'Degraded arrays')" "node {\"instance\":\"$TARGET\",\"array\":\"md0\"}"
		assert_equal "$(table_rows "$BATS_FILE_TMPDIR/$form" fleet 'Arrays without redundancy' device)" md0
		assert_equal "$(table_rows "$BATS_FILE_TMPDIR/$form" fleet 'Drives that warn' serial)" LAB0
		assert_equal "$(first_row_leads_to "$BATS_FILE_TMPDIR/$form" fleet 'Drives that warn')" \
			"node {\"instance\":\"$TARGET\",\"device\":\"$(guest drive 0)\"}"
	done
}

# For faults that this guest need not have. tests/rules/faults.series has them.
NO_ROWS='["Exporters down", "Collectors broken or off", "Objectives missed", "Drives not read", "Drifted nodes", "Observing nodes", "Paths down",
	"Unfiltered interfaces", "Resets"]'

@test "every dashboard query has had data and every rule evaluates, from classic and from native histograms" {
	local form
	expect 'count(class:nvmescope_budget_used:ratio_30d) > bool 0' 1
	expect 'count(nvmescope_finding{severity=~"warning|critical"} == 0) > bool 0' 1
	for form in "${FORMS[@]}"; do
		answer_all "$form" all
		# No driver in the lab counts pause frames.
		assert_equal "$form: $(answers_jq "$OUT/answers" '.[] | select(has_data or (.expr | contains("pause_frames")) | not)
			| select(.type == "stat" or (.title | IN($none[]) | not)) | "\(.dashboard), \(.title)"' --argjson none "$NO_ROWS")" "$form: "
		prometheus_api "$BATS_FILE_TMPDIR/$form" api/v1/rules >"$OUT/rules.json"
		assert_equal "$form $(query "$OUT/rules.json" '[.[0].data.groups[].rules[] | .lastError // .health] | unique[]')" "$form ok"
		run -1 grep -iE 'level=(warn|error).*(ingest|append)' "$BATS_FILE_TMPDIR/$form/log"
	done
	assert_equal "$(value classic 'count(nvmescope_io_latency_seconds)')$(value native 'count(nvmescope_io_latency_seconds_bucket)')" ''
}

# Neither is an array, and neither ever runs.
lab_make_idle_mds() {
	echo md8 >/sys/module/md_mod/parameters/new_array
	mdadm --quiet /dev/md0 --remove failed
	mdadm --quiet --create /dev/md9 --run --force --metadata=ddf --raid-devices=1 /dev/lab/1
	cat /sys/block/md[89]/md/array_state
}

@test "an empty md device and a container are not taken for arrays that have stopped" {
	local deadline=$((SECONDS + 60))
	run -0 guest lab_make_idle_mds
	assert_output --partial $'clear\ninactive'
	until fetch /metrics >"$OUT/text" && grep -q '^nvmescope_device_traced.*md9' "$OUT/text"; do
		((SECONDS < deadline)) || fail 'md9 was not picked up'
	done
	assert_equal "$(grep -E '^nvmescope_array_running|array="md9"' "$OUT/text")" 'nvmescope_array_running{device="md0"} 1'
}

lab_lose_things() {
	rm -r /sys/fs/bpf/nvmescope-filter
	wait_for eval '! ip link show t0 | grep xdp >/dev/null'
	echo 1 >"/sys/block/$1/device/device/remove"
}

@test "a lost filter and a pulled drive show as such, the drive keeps its counts, and the service stops cleanly" {
	local name
	name=$(guest drive 3)
	guest lab_lose_things "$name"
	expect 'count(nvmescope_filter_info{state="detached", saved_mode="enforce"}) + count(ALERTS{alertname="NvmescopeFilterMissing"})' 2
	expect "nvmescope_device_traced{device=\"$name\"}" 0
	expect "sum(nvmescope_queue_ios_total{device=\"$name\"}) > bool 5000" 1
	expect 'count(sum by (stage, op) (nvmescope_io_bytes_total) != sum by (stage, op) (nvmescope_node_io_bytes_total)) or vector(0)' 0
	expect 'min(min_over_time(nvmescope_collector_up[1h]))' 1
	expect 'sum(resets(nvmescope_class_io_bytes_total[1h]))' 0
	expect 'sum(resets(nvmescope_io_bytes_total[1h])) + sum(resets(nvmescope_node_io_bytes_total[1h])) + sum(resets(nvmescope_lost_events_total[1h]))' 0
	guest systemctl stop --job-mode=ignore-dependencies nvmescope-export
	run -0 guest systemctl show -P Result nvmescope-export
	assert_output success
}
