#!/usr/bin/env bats
# The rules, the dashboards' form and the unit's hardening. tests/long/export.bats runs them for real.
load ../lib/common

setup() {
	cd "$ROOT" || return
}

@test "promtool passes the configuration, the rules and the alerts' unit tests" {
	promtool check config dashboards/prometheus/prometheus.yml
	promtool test rules tests/rules/alerts_test.yml
}

@test "every alert has a unit test in which it fires, and a runbook" {
	local alerts alert
	mapfile -t alerts < <(sed -n 's/.*- alert: //p' dashboards/prometheus/alerts.yml)
	assert [ ${#alerts[@]} -gt 10 ]
	for alert in "${alerts[@]}"; do
		grep -q "runbook: \"runbooks.md#${alert,,}\"" tests/rules/alerts_test.yml || fail "$alert never fires"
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
			and [.templating.list[:3][] | [.name, .type]] == [["datasource", "datasource"], ["job", "query"], ["instance", "query"]]
			and all(.templating.list[1:3][]; .multi and .allValue == ".+" and .refresh == 2)
			and ([.panels[].id] | length == (unique | length)) and all(.panels[].gridPos; .x + .w <= 24)'
		assert_query "$file" '[.[0].panels[] | select(.type != "row")] | length > 5 and all(
			.title != "" and .description != "" and .datasource.uid == "${datasource}" and (.targets | length > 0)
			and (.fieldConfig.defaults.unit | IN("s", "iops", "ops", "pps", "Bps", "short", "percentunit", "celsius", "none")))'
		assert_query "$file" '[.[0].panels[].targets[]?.expr] | all(
			all(scan("nvmescope_[\\w:]+.{0,40}"); test("^[\\w:]+\\{job=~\"\\$job\", instance=~\"\\$instance\""))
			and all(scan("\\[[^]]*]"); . == "[$__rate_interval]")
			and ([scan("_total\\{")] | length) == ([scan("rate\\(\\w+_total\\{")] | length))'
	done
}
