#!/usr/bin/env bats
# The query that docs/cgroups.md gives for kube-state-metrics.
load ../lib/common

@test "the documented join sums a pod's containers, finds a static pod, and leaves out services" {
	cat >"$BATS_TEST_TMPDIR/join.yml" <<-END
		tests:
		- interval: 1m
		  input_series:
		  - {series: 'nvmescope_cgroup_io_bytes_total{instance="a",stage="device",cgroup="/1"}', values: 0+60x5}
		  - {series: 'nvmescope_cgroup_io_bytes_total{instance="a",stage="device",cgroup="/2"}', values: 0+120x5}
		  - {series: 'nvmescope_cgroup_io_bytes_total{instance="b",stage="device",cgroup="/1"}', values: 0+240x5}
		  - {series: 'nvmescope_cgroup_io_bytes_total{instance="b",stage="device",cgroup="/db.service"}', values: 0+480x5}
		  - {series: 'nvmescope_cgroup_info{instance="a",cgroup="/1",namespace="prod",pod="db-0",pod_uid="u"}', values: 1x5}
		  - {series: 'nvmescope_cgroup_info{instance="a",cgroup="/2",namespace="prod",pod="db-0",pod_uid="u"}', values: 1x5}
		  - {series: 'nvmescope_cgroup_info{instance="b",cgroup="/1",namespace="kube-system",pod="etcd-b",pod_uid="hash"}', values: 1x5}
		  - {series: 'nvmescope_cgroup_info{instance="b",cgroup="/db.service",unit="db.service"}', values: 1x5}
		  - {series: 'kube_pod_info{namespace="prod",pod="db-0",uid="u",created_by_kind="StatefulSet",created_by_name="db"}', values: 1x5}
		  - {series: 'kube_pod_info{namespace="prod",pod="db-0",uid="earlier",created_by_kind="StatefulSet",created_by_name="db"}', values: 1x5}
		  - {series: 'kube_pod_info{namespace="kube-system",pod="etcd-b",uid="mirror",created_by_kind="Node",created_by_name="b"}', values: 1x5}
		  promql_expr_test:
		  - eval_time: 5m
		    expr: '$(sed -n '/^.\{3\}promql$/,/^.\{3\}$/p' "$ROOT/docs/cgroups.md" | sed '1d;$d' | tr '\n' ' ')'
		    exp_samples:
		    - {labels: '{namespace="prod",pod="db-0",created_by_kind="StatefulSet",created_by_name="db"}', value: 3}
		    - {labels: '{namespace="kube-system",pod="etcd-b",created_by_kind="Node",created_by_name="b"}', value: 4}
	END
	promtool test rules "$BATS_TEST_TMPDIR/join.yml"
}
