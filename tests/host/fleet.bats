#!/usr/bin/env bats
# 141 simulated nodes with the example configuration, in Prometheus 2 and 3 with each form of histogram.
# node97 has a slow drive, and node5 is idle. The tests build on one another. tools/bench/fleet-cost has the times.
# bats file_tags=long
load ../lib/common
load ../lib/prometheus
load ../lib/dashboards
load ../lib/fleet

SERVERS=({2,3}-{classic,native})

setup_file() {
	local server
	((EUID == 0)) || skip 'the simulated nodes load BPF programs, which needs root'
	cd "$BATS_FILE_TMPDIR" || return
	export START=$EPOCHSECONDS
	node_start busy 4 busy compact
	node_start idle 4 idle compact
	node_start faulty 4 slow-drive
	for server in "${SERVERS[@]}"; do
		mkdir "$server"
		fleet_configuration busy 5=idle 97=faulty >"$server/prometheus.yml"
		prometheus_start "$server" "${server#*-}" "${server%-*}"
	done
}

teardown_file() {
	local each
	for each in "${SERVERS[@]}"; do prometheus_stop "$BATS_FILE_TMPDIR/$each"; done
	for each in busy idle faulty; do node_stop "$BATS_FILE_TMPDIR/$each"; done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# expect OUTPUT COMMAND [ARGUMENT]...: of each server, which is the command's first argument. It waits for the
# scrapes and the rules, which run once a minute.
expect() {
	local server deadline=$((SECONDS + 240))
	for server in "${SERVERS[@]}"; do
		until [[ $("$2" "$server" "${@:3}") == "$1" ]]; do
			((SECONDS < deadline)) || fail "$server: ${*:2} gives '$("$2" "$server" "${@:3}")', not '$1'" || return
			sleep 1
		done
	done
}

# labels_of SERVER QUERY LABEL
labels_of() {
	prometheus_api "$1" api/v1/query "query=$2" | jq -r --arg name "$3" '[.data.result[].metric[$name]] | unique | join(" ")'
}

# lines_of SERVER DASHBOARD TITLE LABEL VARIABLES
lines_of() {
	panel_result "$1" "$2" timeseries "$3" "$5" | jq -r --arg name "$4" '[.[].metric | .instance + ":" + .[$name]] | unique | join(" ")'
}

alerts_of() {
	prometheus_api "$1" api/v1/alerts | jq -r '.data.alerts[] | select(.state == "firing") | .annotations | .summary, .runbook_url, (.dashboard_url | sub("&from=[0-9]{13}&"; "&"))'
}

@test "each server has all nodes, in its own version and form, and none of their queues' series" {
	local server
	expect 141 prometheus_value 'sum(instance:nvmescope_up)'
	for server in "${SERVERS[@]}"; do
		assert_equal "$(prometheus_api "$server" api/v1/status/buildinfo | jq -r '.data.version[:1]')-$(labels_of "$server" \
			'label_replace(nvmescope_io_latency_seconds, "form", "native", "job", ".*") or label_replace(nvmescope_io_latency_seconds_count, "form", "classic", "job", ".*")' form)" "$server"
	done
	expect node97 labels_of 'scrape_samples_scraped > scrape_samples_post_metric_relabeling' instance
	expect '' prometheus_value 'nvmescope_queue_ios_total'
}

@test "the fleet's first table and an alert name the slow drive, and their links select that node and drive" {
	local variables='{"instance":"node97","device":"nvme2n1","array":"All"}'
	assert_equal "$(dashboard_jq fleet 'first(.panels[] | select(.type != "row")) | "\(.type) \(.title)"')" 'table Findings'
	expect 'node97 nvme2n1 warning slow-drive region2 rack9' table_rows fleet Findings 'instance subject severity id region rack'
	expect 'red 1' stat_shown fleet Findings
	expect "node $variables" first_row_leads_to fleet Findings
	expect node97:nvme2n1 lines_of node p99 device "$variables"
	expect 'node97 SIM0002 local' table_rows node Drives 'instance serial device_class' "$variables"
	expect 'slow-drive: nvme2n1 on node97
https://git.example/nvmescope/docs/runbooks.md#nvmescopefinding
http://localhost:3000/d/nvmescope-node?var-job=nvmescope&var-instance=node97&var-device=nvme2n1&to=now' alerts_of
}

@test "a region or a rack narrows the fleet" {
	expect 'green 0' stat_shown fleet Findings '{"region": "region0"}'
	expect 'red 1' stat_shown fleet Findings '{"rack": ["rack1", "rack9"]}'
	expect '' table_rows fleet Findings instance '{"rack": "rack1"}'
}

@test "one slow drive of four burns the budget at 25 times the rate, in both forms, and no other node burns it" {
	expect 2 prometheus_value 'count(class:nvmescope_burn:1m{instance="node97", device_class="local"} > 25 < 26)'
	expect node97 labels_of 'class:nvmescope_burn:1m > 1' instance
	# One in 200 of a healthy drive's is slow.
	expect $((139 * 2)) prometheus_value 'count(class:nvmescope_burn:1m{device_class="local"} > 0.4 < 0.6)'
	expect 0 prometheus_value 'sum(class:nvmescope_burn:1m{instance="node5"})'
}

p99_is_over_1ms() {
	panel_result "$1" fleet stat p99 "$2" | jq '.[0].value[1] | tonumber > 0.001'
}

worst_drives() {
	table_rows "$1" fleet 'Drives by p99' model "$2" | uniq
}

@test "the slow boot disks are in the fleet's figures only when they are chosen" {
	[[ $(stat -c %Hd /) != 0 ]] || skip "the simulated boot disk needs this machine's root to have a block device"
	expect nvme4n1 labels_of 'nvmescope_device_class_info{device_class="boot"}' device
	expect false p99_is_over_1ms '{}'
	expect true p99_is_over_1ms '{"device_class": "boot"}'
	expect 'Simulated drive' worst_drives '{}'
	expect 'Simulated boot disk' worst_drives '{"device_class": "boot"}'
}

@test "no query or rule fails or warns for an idle, a busy or the faulty node, and only the idle one has no latency" {
	local server node dashboard
	for server in "${SERVERS[@]}"; do
		for node in node5 node6 node97; do
			for dashboard in fleet node queues fabric; do
				dashboard_answers "$server" "$START" 15 $dashboard "{\"instance\": \"$node\"}"
			done >answers
			assert_equal "$server $node: $(answers_jq answers faults)" "$server $node: "
			assert_query answers 'length > 150'
			assert_equal "$server $node: $(answers_jq answers '[.[] | select(.title | IN("p99", "Percentiles")) | has_data] | unique')" \
				"$server $node: [$([[ $node == node5 ]] && echo false || echo true)]"
		done
		assert_equal "$server $(prometheus_api "$server" api/v1/rules | jq -r '.data.groups[].rules[].lastError // empty')" "$server "
	done
}

@test "a collector that is off, or a node that is down, is never green" {
	local title
	expect 'grey Not measured' stat_shown fleet 'Drives that warn'
	expect 'health off' collector_state health
	for title in 'Stuck drives' 'Degraded arrays' 'Exporters down'; do expect 'green 0' stat_shown fleet "$title"; done
	node_stop idle
	expect 'red 1' stat_shown fleet 'Exporters down'
	expect 'node5 down' table_rows fleet 'Exporters down' 'instance state'
	expect node5 labels_of 'ALERTS{alertname="NvmescopeExporterDown"}' instance
	expect 'grey 0 where measured' stat_shown fleet 'Stuck drives'
	expect 'green 0' stat_shown fleet 'Stuck drives' '{"region": "region1"}'
	node_stop busy
	node_stop faulty
	expect 'red 141' stat_shown fleet 'Exporters down'
	expect '' green_figures
	expect 'node97 nvme2n1' table_rows fleet 'Earlier findings' 'instance subject'
}

collector_state() {
	table_rows "$1" node Collectors 'collector state' '{"instance": "node6"}' | grep "^$2 "
}

green_figures() {
	local dashboard title
	for dashboard in fleet node fabric; do
		while read -r title; do
			echo "$dashboard, $title: $(stat_shown "$1" $dashboard "$title")"
		done < <(dashboard_jq $dashboard '.panels[] | select(.options.colorMode == "background").title')
	done | grep -vE ': (grey|red) '
}
