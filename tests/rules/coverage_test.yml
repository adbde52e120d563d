# What is not measured raises an alert of its own.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
group_eval_order: [nvmescope-settings, nvmescope-coverage, nvmescope-objectives, nvmescope-budget, nvmescope-recording,
  nvmescope-latency, nvmescope-storage, nvmescope-findings, nvmescope-health, nvmescope-network, nvmescope-filter, nvmescope-self]
evaluation_interval: 1m

tests:
  - name: an exporter that went down or never answered, and not another kind of exporter
    interval: 1m
    input_series:
      - {series: 'nvmescope_build_info{job="j",instance="b"}', values: 1 stale}
      - {series: 'up{job="j",instance="b"}', values: 1 0+0x10}
      - {series: 'up{job="j",instance="other"}', values: 1 0+0x10}
      - {series: 'up{job="node",instance="b"}', values: 1 0+0x10}
      - {series: 'up{job="nvmescope",instance="new:10164"}', values: 0+0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: "b"}
            exp_annotations: {summary: "nvmescope on b does not answer, so its other alerts are silent", runbook: "runbooks.md#nvmescopeexporterdown",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeexporterdown",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=b"}
          - exp_labels: {severity: warning, job: nvmescope, instance: "new:10164"}
            exp_annotations: {summary: "nvmescope on new:10164 does not answer, so its other alerts are silent", runbook: "runbooks.md#nvmescopeexporterdown",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeexporterdown",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=nvmescope&var-instance=new%3A10164"}

  - name: a node that left service discovery, and not one that moved to another rack
    interval: 1m
    input_series:
      - {series: 'up{job="nvmescope",instance="a"}', values: 1 1 stale}
      - {series: 'up{job="nvmescope",instance="b",rack="r1"}', values: 1 1 stale}
      - {series: 'up{job="nvmescope",instance="b",rack="r2"}', values: _ _ 1+0x15}
    alert_rule_test:
      - eval_time: 14m
        alertname: NvmescopeExporterGone
        exp_alerts:
          - exp_labels: {severity: warning, job: nvmescope, instance: a}
            exp_annotations: {summary: "a is no longer a target of Prometheus, so its other alerts are silent", runbook: "runbooks.md#nvmescopeexportergone",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeexportergone",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=nvmescope&var-instance=a"}
      - {eval_time: 14m, alertname: NvmescopeNoExporters}

  - name: no target at all
    interval: 1m
    input_series:
      - {series: 'up{job="node",instance="a"}', values: 1+0x12}
    alert_rule_test:
      - eval_time: 11m
        alertname: NvmescopeNoExporters
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Prometheus has no nvmescope target, or lacks recording.yml", runbook: "runbooks.md#nvmescopenoexporters",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopenoexporters",
              dashboard_url: "http://localhost:3000/d/nvmescope-fleet"}

  - name: a collector that is off where it is required or usual, and an exporter that is too old to say
    interval: 1m
    input_series:
      - {series: 'nvmescope_collector_enabled{job="j",instance="c",collector="in_flight"}', values: 0+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="a",collector="health"}', values: 1+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="b",collector="health"}', values: 1+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="c",collector="health"}', values: 0+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="a",collector="why"}', values: 1+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="b",collector="why"}', values: 0+0x16}
      - {series: 'nvmescope_collector_enabled{job="j",instance="c",collector="why"}', values: 0+0x16}
      - {series: 'up{job="nvmescope",instance="old"}', values: 1+0x16}
      - {series: 'up{job="j",instance="a"}', values: 1+0x16}
      - {series: 'nvmescope_build_info{job="j",instance="a"}', values: 1+0x16}
    alert_rule_test:
      - eval_time: 16m
        alertname: NvmescopeCollectorOff
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: c, collector: in_flight}
            exp_annotations: {summary: "The collector in_flight is off on c, so the alerts that need it are silent", runbook: "runbooks.md#nvmescopecollectoroff",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopecollectoroff",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=c"}
          - exp_labels: {severity: warning, job: j, instance: c, collector: health}
            exp_annotations: {summary: "The collector health is off on c, so the alerts that need it are silent", runbook: "runbooks.md#nvmescopecollectoroff",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopecollectoroff",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=c"}
      - eval_time: 16m
        alertname: NvmescopeMetricsMissing
        exp_alerts:
          - exp_labels: {severity: warning, job: nvmescope, instance: old}
            exp_annotations: {summary: "old answers without the metrics that the rules need", runbook: "runbooks.md#nvmescopemetricsmissing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopemetricsmissing",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=nvmescope&var-instance=old"}
