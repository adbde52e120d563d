# The latency objectives. The counts rise by the minute, and the labels `le` are the exporter's.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
group_eval_order: [nvmescope-settings, nvmescope-coverage, nvmescope-objectives, nvmescope-budget, nvmescope-recording,
  nvmescope-latency, nvmescope-storage, nvmescope-findings, nvmescope-health, nvmescope-network, nvmescope-filter, nvmescope-self]
evaluation_interval: 1m

tests:
  - name: a spike in which every read is slow for five minutes does not page, on a busy, an idle or a new node
    interval: 1m
    input_series:
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="busy",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+6000x10 60000+0x4 66000+6000x20}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="busy",stage="device",device_class="local",op="read"}', values: 0+6000x36}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="idle",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+0x36}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="idle",stage="device",device_class="local",op="read"}', values: 0+0x10 6000000+6000000x4 30000000+0x20}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="new",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+0x5 6000+6000x30}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="new",stage="device",device_class="local",op="read"}', values: 0+6000x36}
    promql_expr_test:
      - expr: sum by (instance) (max_over_time(class:nvmescope_burn:1m[35m]))
        eval_time: 35m
        exp_samples:
          - {labels: '{instance="busy"}', value: 100}
          - {labels: '{instance="idle"}', value: 100}
          - {labels: '{instance="new"}', value: 100}
      - {expr: 'count_over_time(ALERTS{alertname=~"NvmescopeLatency.*"}[1h])', eval_time: 35m, exp_samples: []}

  - name: a fast burn pages within ten minutes, and the page ends five minutes after it
    interval: 1m
    input_series:
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+0x17 6000+6000x10}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="local",op="read"}', values: 0+6000x28}
    alert_rule_test:
      - {eval_time: 7m, alertname: NvmescopeLatencyBurn}
      - eval_time: 10m
        alertname: NvmescopeLatencyBurn
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: a, stage: device, device_class: local, op: read}
            exp_annotations: {summary: "Slow reads of the local devices on a use the error budget at 17 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-stage=device"}
      - {eval_time: 25m, alertname: NvmescopeLatencyBurn}

  - name: each class has its own objective, and boot disks, rebuilds and a trickle of I/O have none
    interval: 1m
    input_series:
      # All of it takes 0.7 ms.
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.00048828125"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.0009765625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="local",op="read",le="0.015625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="local",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="array",device_class="array",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="array",device_class="array",op="read",le="0.00048828125"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="array",device_class="array",op="read",le="0.0009765625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="array",device_class="array",op="read",le="0.015625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="array",device_class="array",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="fabric",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="fabric",op="read",le="0.00048828125"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="fabric",op="read",le="0.0009765625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="fabric",op="read",le="0.015625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="fabric",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="cloud",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="cloud",op="read",le="0.00048828125"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="cloud",op="read",le="0.0009765625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="cloud",op="read",le="0.015625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="cloud",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="boot",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="boot",op="read",le="0.00048828125"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="boot",op="read",le="0.0009765625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="a",stage="device",device_class="boot",op="read",le="0.015625"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="a",stage="device",device_class="boot",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="b",stage="device",device_class="cloud",op="read",le="0.015625"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="b",stage="device",device_class="cloud",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="b",stage="device",device_class="fabric",op="read",le="0.0009765625"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="b",stage="device",device_class="fabric",op="read"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="rebuild",stage="device",device_class="local",op="read",class="background",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="rebuild",stage="device",device_class="local",op="read",class="background"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="rebuild",stage="device",device_class="local",op="read",class="foreground",le="0.0002052969763803014"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="rebuild",stage="device",device_class="local",op="read",class="foreground"}', values: 0+6000x12}
      - {series: 'nvmescope_class_io_latency_seconds_bucket{job="j",instance="trickle",stage="device",device_class="local",op="read",le="0.0002052969763803014"}', values: 0+0x12}
      - {series: 'nvmescope_class_io_latency_seconds_count{job="j",instance="trickle",stage="device",device_class="local",op="read"}', values: 0+60x12}
    alert_rule_test:
      - eval_time: 10m
        alertname: NvmescopeLatencyBurn
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: a, stage: device, device_class: local, op: read}
            exp_annotations: {summary: "Slow reads of the local devices on a use the error budget at 17 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-stage=device"}
          - exp_labels: {severity: critical, job: j, instance: a, stage: array, device_class: array, op: read}
            exp_annotations: {summary: "Slow reads of the array devices on a use the error budget at 17 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-stage=array"}
          - exp_labels: {severity: critical, job: j, instance: b, stage: device, device_class: cloud, op: read}
            exp_annotations: {summary: "Slow reads of the cloud devices on b use the error budget at 17 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=b&var-stage=device"}
          - exp_labels: {severity: critical, job: j, instance: b, stage: device, device_class: fabric, op: read}
            exp_annotations: {summary: "Slow reads of the fabric devices on b use the error budget at 17 times the rate allowed", runbook: "runbooks.md#nvmescopelatencyburn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelatencyburn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=b&var-stage=device"}

  - name: any objective is moved to an edge that the exporter has
    interval: 1m
    input_series:
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.00001"}', values: 0.00001 0.00001}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.00017"}', values: 0.00017 0.00017}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.00025"}', values: 0.00025 0.00025}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.0003"}', values: 0.0003 0.0003}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.0007"}', values: 0.0007 0.0007}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.0015"}', values: 0.0015 0.0015}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 0.01"}', values: 0.01 0.01}
      - {series: 'device_class:nvmescope_objective:seconds{device_class="at 5"}', values: 5 5}
    promql_expr_test:
      - expr: count_values by (device_class) ("le", device_class:nvmescope_objective_edge:seconds{device_class=~"at .*"})
        eval_time: 1m
        exp_samples:
          - {labels: '{device_class="at 0.00001",le="0.0001220703125"}', value: 1}
          - {labels: '{device_class="at 0.00017",le="0.00017263349150062197"}', value: 1}
          - {labels: '{device_class="at 0.00025",le="0.000244140625"}', value: 1}
          - {labels: '{device_class="at 0.0003",le="0.00034526698300124393"}', value: 1}
          - {labels: '{device_class="at 0.0007",le="0.0006905339660024879"}', value: 1}
          - {labels: '{device_class="at 0.0015",le="0.001953125"}', value: 1}
          - {labels: '{device_class="at 0.01",le="0.0078125"}', value: 1}
          - {labels: '{device_class="at 5",le="0.25"}', value: 1}
