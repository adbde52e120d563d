#!/usr/bin/env bats
# The rules, and the dashboards' form. fleet.bats and tests/long/export.bats run them for real.
load ../lib/common
load ../lib/dashboards

setup() {
	cd "$ROOT" || return
}

# A unit test for promtool, of the queries that faults.rows names. JSON is YAML too.
panels_test() {
	jq -L tests/lib --slurp --rawfile series tests/rules/faults.series --rawfile rows tests/rules/faults.rows --arg root "$ROOT" 'include "dashboards";
		def lines: split("\n")[] | select(test("^[^#]"));
		[.[] | queries({__rate_interval: "2m"}) | select(.type != "stat")] as $queries
		| {rule_files: [$root + "/dashboards/prometheus/recording.yml"], evaluation_interval: "1m", tests: [{
			interval: "1m",
			input_series: [$series | lines | sub("{"; "{job=\"nvmescope\",") | capture("(?<series>.*}) (?<values>.*)")],
			promql_expr_test: [[$rows | lines | split("|")] | group_by(.[:2])[] | .[0] as [$dashboard, $title] | {
				expr: "(\($queries | map(select(.dashboard == $dashboard and .title == $title))[0].expr)) > bool -1",
				eval_time: "5m",
				exp_samples: map({labels: .[2], value: 1})}]}]}' dashboards/grafana/*.json >"$BATS_TEST_TMPDIR/panels_test.yml"
	echo "$BATS_TEST_TMPDIR/panels_test.yml"
}

@test "promtool passes the configuration and the rules, and each fault is in its alert and its table" {
	promtool check config dashboards/prometheus/prometheus.yml
	promtool test rules tests/rules/*_test.yml "$(panels_test)"
}

# bats test_tags=long
@test "so does the promtool of Prometheus 3" {
	local programs
	programs=$(tools/prometheus3)
	"$programs/promtool" check config dashboards/prometheus/prometheus.yml
	"$programs/promtool" test rules tests/rules/*_test.yml "$(panels_test)"
}

@test "every alert has a unit test in which it fires, and a runbook" {
	local alerts alert
	mapfile -t alerts < <(sed -n 's/.*- alert: //p' dashboards/prometheus/alerts.yml)
	assert [ ${#alerts[@]} -gt 10 ]
	for alert in "${alerts[@]}"; do
		grep -q "runbook_url: \"https://.*/runbooks.md#${alert,,}\"" tests/rules/*_test.yml || fail "$alert never fires"
		grep -qx "## $alert" docs/runbooks.md || fail "$alert has no runbook"
	done
}

@test "the manual has every metric" {
	local name
	while read -r name; do
		grep -qF "\`${name#nvmescope_}\`" docs/metrics.md || fail "$name is not in docs/metrics.md"
	done < <(grep -ohE 'nvmescope_[a-z_]+' user/export/families.c user/model/{device_fields,tcp_figures}.c)
}

@test "the dashboards keep the rules of Grafana's linter and can be provisioned from files" {
	local file
	for file in dashboards/grafana/{fleet,node,queues,fabric}.json; do
		assert_query "$file" '.[0] | .id == null and (.uid | test("^nvmescope-")) and .editable == false and (has("__inputs") | not)
			and [.templating.list[:5][] | [.name, .allValue]] == [["datasource", null], ["job", ".+"], ["region", ".*"], ["rack", ".*"], ["instance", ".+"]]
			and all(.templating.list[1:5][]; .multi and .refresh == 2)
			and ([.panels[].id] | length == (unique | length)) and all(.panels[].gridPos; .x + .w <= 24)'
		assert_query "$file" '[.[0].panels[] | select(.type != "row")] | length > 5 and all(
			.title != "" and .description != "" and .datasource.uid == "${datasource}" and (.targets | length > 0)
			and (.fieldConfig.defaults.unit | IN("s", "iops", "ops", "pps", "Bps", "short", "percentunit", "celsius", "none")))'
		assert_query "$file" '[.[0] | .panels[].targets[]?, .annotations.list[] | .expr | select(contains("objective_edge") | not)] | all(
			all(scan("nvmescope_[\\w:]+.{0,80}"); test("^[\\w:]+\\{job=~\"\\$job\", instance=~\"\\$instance\", region=~\"\\$region\", rack=~\"\\$rack\""))
			and all(scan("\\}\\[[^]]*]"); IN("}[$__rate_interval]", "}[$__range]"))
			and ([scan("_total\\{")] | length) == ([scan("(rate|increase)\\(\\w+_total\\{")] | length))'
		assert_query "$file" '.[0] | [.annotations.list[].name] == ["Rebuilds", "Resets", "Policy changes"] and all(.. | objects; has("placement") and .placement != "bottom" | not)'
	done
}

@test "every metric that a dashboard or a rule reads is exported or recorded" {
	local known name
	known=$(grep -ohE 'nvmescope_[a-z_]+' user/export/families.c user/model/{device_fields,tcp_figures}.c
		grep -oP 'record: "?\K[\w:]+' dashboards/prometheus/recording.yml)
	while read -r name; do
		grep -qx "$name" <<<"$known" || fail "nothing provides $name"
	done < <(grep -ohP '[\w:]*nvmescope[_:][\w:]*[a-z0-9](?![\w:.])' dashboards/grafana/*.json dashboards/prometheus/{alerts,recording}.yml |
		sed -E 's/_(bucket|count|sum)$//' | sort -u)
}

@test "every link has a dashboard, its variables, the columns or labels that it reads, the data source and the time range" {
	local dashboard
	jq --slurp 'map({key: .uid[10:], value: [.templating.list[].name]}) | from_entries' dashboards/grafana/*.json >"$BATS_TEST_TMPDIR/known"
	for dashboard in fleet node queues fabric; do
		run -0 dashboard_jq $dashboard '[.templating.list[].name] as $own | [.panels[] | {key: "\(.id)", value: .}] as $panels
			| (.links[] | {url: (.url + if .keepTime then "&${__url_time_range}" else "" end), panel: {title}}),
				(.panels[] | . as $panel | .fieldConfig.overrides[]?.properties[] | select(.id == "links") | {url: .value[].url, $panel})
			| .panel as $panel | .url | target as $target | $known[0][$target.dashboard] as $variables
			| [scan("\\$\\{(\\w+):queryparam")[]] as $carried
			| "\($panel.title): " + if
				$variables and ($carried - $own) + ($carried + ($target.variables | keys) - $variables) == []
				and contains("${__url_time_range}") and (contains("${__all_variables}") or ($carried | index("datasource")))
				and all(scan("__data\\.fields\\.(\\w+)")[]; . as $column | $panel.transformations[0].options
					| .indexByName[$column] and (.excludeByName[$column] | not))
				and all(scan("__field\\.labels\\.(\\w+)")[]; . as $name | all($panel.targets[]; .expr | test("by \\(\($name)")))
				and all(scan("viewPanel=(\\d+)")[]; ($panels | from_entries)[.] | .type == "table" and .title == $panel.title)
			then "good" else . end' --slurpfile known "$BATS_TEST_TMPDIR/known"
		assert [ ${#lines[@]} -gt 3 ]
		assert_equal "$(grep -v ': good$' <<<"$output")" ''
	done
	while read -r dashboard; do
		assert_query "$BATS_TEST_TMPDIR/known" '.[0][$url | capture("/d/nvmescope-(?<name>\\w+)").name] as $variables
			| $variables != null and [$url | scan("var-(\\w+)=")[]] - $variables == []' --arg url "$dashboard"
	done < <(grep "dashboard_url: .*'" dashboards/prometheus/alerts.yml)
}

@test "a node's dashboards pass the node and the drive to each other, and are never given all nodes" {
	run -0 dashboard_jq node '.links[] | select(.title == "Queues").url'
	assert_output --partial '${instance:queryparam}&${device:queryparam}'
	run -0 dashboard_jq fleet '.links[].url | select(test("-(node|queues)"))'
	refute_output --partial instance
}

@test "every count of bad things is grey without data, and has a table of the same rows that leads to their nodes" {
	local dashboard
	for dashboard in fleet node fabric; do
		run -0 dashboard_jq $dashboard '. as $dashboard | [.panels[] | select(.options.colorMode == "background") | . as $count
			| ($dashboard | panel("table"; $count.title)) as $table
			| [shown(null, "-1", "0", "1"), (.targets[0].expr | startswith("count(\($table.targets[0].expr)) or ")),
				($table | link_of("instance") | target.variables | has("instance"))]] | unique[]'
		assert_output '["grey Not measured","grey 0 where measured","green 0","red 1",true,true]'
	done
}
