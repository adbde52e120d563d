# What takes days. The rules are evaluated once an hour, so they are given their own input for each minute.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
group_eval_order: [nvmescope-settings, nvmescope-coverage, nvmescope-objectives, nvmescope-budget, nvmescope-recording,
  nvmescope-latency, nvmescope-storage, nvmescope-findings, nvmescope-health, nvmescope-network, nvmescope-filter, nvmescope-self]
evaluation_interval: 1h

tests:
  - name: one slow drive of 24 is a warning within a day, which ends six hours after it; half of the budget is none
    interval: 1m
    input_series:
      - {series: 'class:nvmescope_burn:1m{job="j",instance="a",stage="device",device_class="local",op="read"}', values: 4+0x1200 0+0x400}
      - {series: 'class:nvmescope_burn:1m{job="j",instance="b",stage="device",device_class="local",op="read"}', values: 0.5+0x1600}
    alert_rule_test:
      - {eval_time: 17h, alertname: NvmescopeLatencyObjective}
      - eval_time: 19h
        alertname: NvmescopeLatencyObjective
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, stage: device, device_class: local, op: read}
            exp_annotations: {summary: "Reads of the local devices on a have missed their latency objective over three days", runbook: "runbooks.md#nvmescopelatencyobjective",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyobjective",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-stage=device"}
      - {eval_time: 19h, alertname: NvmescopeLatencyBurn}
      - {eval_time: 26h, alertname: NvmescopeLatencyObjective}

  - name: a day of observing fires, but not on a node that began to enforce or has no filter
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_attached{instance="a"}', values: 1+0x1500}
      - {series: 'nvmescope_filter_enforcing{instance="a"}', values: 0+0x1500}
      - {series: 'nvmescope_filter_attached{instance="b"}', values: 1+0x1500}
      - {series: 'nvmescope_filter_enforcing{instance="b"}', values: 0+0x1400 1+0x99}
      - {series: 'nvmescope_filter_attached{instance="c"}', values: 0+0x1500}
      - {series: 'nvmescope_filter_enforcing{instance="c"}', values: 0+0x1500}
    alert_rule_test:
      - eval_time: 25h
        alertname: NvmescopeFilterLeftObserving
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The filter on a has only been observing for a day", runbook: "runbooks.md#nvmescopefilterleftobserving",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefilterleftobserving",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}

  - name: an exporter in a job of any name stays down for over a day
    interval: 1h
    input_series:
      - {series: 'nvmescope_build_info{job="j",instance="a"}', values: 1 stale}
      - {series: 'up{job="j",instance="a"}', values: 1 0+0x26}
    promql_expr_test:
      - expr: count(ALERTS{alertname="NvmescopeExporterDown", alertstate="firing"})
        eval_time: 26h
        exp_samples: [{labels: "{}", value: 1}]
