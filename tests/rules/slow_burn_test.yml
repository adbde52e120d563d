# Hours of the latency objectives. The counts rise by the minute.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
group_eval_order: [nvmescope-settings, nvmescope-coverage, nvmescope-objectives, nvmescope-budget, nvmescope-recording,
  nvmescope-latency, nvmescope-storage, nvmescope-findings, nvmescope-health, nvmescope-network, nvmescope-filter, nvmescope-self]
evaluation_interval: 1m

tests:
  - name: a slow burn, with 13% of the reads slow, pages in the third hour, and one with 4% does not
    interval: 1m
    input_series:
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+5220x170}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="local",op="read"}', values: 0+6000x170}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="b",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+5760x170}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="b",stage="device",device_class="local",op="read"}', values: 0+6000x170}
    alert_rule_test:
      - {eval_time: 160m, alertname: NvmescopeLatencyBurn}
      - eval_time: 170m
        alertname: NvmescopeLatencyBurn
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: a, stage: device, device_class: local, op: read}
            exp_annotations: {summary: "Slow reads of the local devices on a use the error budget at 6 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-stage=device"}
    promql_expr_test:
      # Two whole hours at 13 times the rate, of 720.
      - expr: round(720 * class:nvmescope_budget_used:ratio_30d{instance="a"})
        eval_time: 170m
        exp_samples: [{labels: '{job="j",instance="a",stage="device",device_class="local",op="read"}', value: 26}]
