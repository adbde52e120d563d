# For `promtool test rules`. Each alert has a case that fires and one like it that must not.
# promtool 2.42 cannot be given native histograms; tests/host/fleet.bats and tests/long/export.bats run the rules on those.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
group_eval_order: [nvmescope-settings, nvmescope-coverage, nvmescope-objectives, nvmescope-budget, nvmescope-recording,
  nvmescope-latency, nvmescope-storage, nvmescope-findings, nvmescope-health, nvmescope-network, nvmescope-filter, nvmescope-self]
evaluation_interval: 1m

tests:
  - name: a slow drive is named, and one that is busier or of another model is not
    interval: 1m
    input_series:
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme0n1",transport="pcie",model="A",serial="S0"}', values: 1+0x20}
      # It left its array while Prometheus was down, so nothing marked the old series as stale.
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme0n1",transport="pcie",model="A",serial="S0",array="md0"}', values: 1+0x3}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme0n1",stage="device",op="write"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme0n1",stage="device",op="write",le="0.0001"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme0n1",stage="device",op="write",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme1n1",transport="pcie",model="A",serial="S1"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme1n1",stage="device",op="write"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme1n1",stage="device",op="write",le="0.0001"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme1n1",stage="device",op="write",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme2n1",transport="pcie",model="A",serial="S2"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme2n1",stage="device",op="write"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme2n1",stage="device",op="write",le="0.0001"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme2n1",stage="device",op="write",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme3n1",transport="pcie",model="A",serial="S3"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme3n1",stage="device",op="write"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme3n1",stage="device",op="write",le="0.001"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme3n1",stage="device",op="write",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme4n1",transport="pcie",model="A",serial="S4"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme4n1",stage="device",op="write"}', values: 0+60000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme4n1",stage="device",op="write",le="0.001"}', values: 0+60000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme4n1",stage="device",op="write",le="+Inf"}', values: 0+60000x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme5n1",transport="pcie",model="B",serial="S5"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme5n1",stage="device",op="write"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme5n1",stage="device",op="write",le="0.001"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",device="nvme5n1",stage="device",op="write",le="+Inf"}', values: 0+6000x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmescopeSlowDrive
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, stage: device, op: write, device: nvme3n1, model: A, serial: S3}
            exp_annotations: {summary: "write p99 of nvme3n1 (S3) on a is 10 times that of its peers", runbook: "runbooks.md#nvmescopeslowdrive",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeslowdrive",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-device=nvme3n1"}

  - name: a capped drive is saturated, and not a quick one, a slow one without a queue, or a disk that is not NVMe
    interval: 1m
    input_series:
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme0n1",transport="pcie"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme0n1",stage="device",op="read"}', values: 0+18000x20}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme0n1",stage="device",op="read"}', values: 0+1920x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme1n1",transport="pcie"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme1n1",stage="device",op="read"}', values: 0+18000000x20}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme1n1",stage="device",op="read"}', values: 0+1920x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme2n1",transport="pcie"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme2n1",stage="device",op="read"}', values: 0+1800x20}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme2n1",stage="device",op="read"}', values: 0+60x20}
      - {series: 'nvmescope_device_info{job="j",instance="a",device="sda"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="sda",stage="device",op="read"}', values: 0+18000x20}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="sda",stage="device",op="read"}', values: 0+1920x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmescopeDriveSaturated
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, stage: device, device: nvme0n1}
            exp_annotations: {summary: "nvme0n1 on a is at its limit, with 32 requests in flight", runbook: "runbooks.md#nvmescopedrivesaturated",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivesaturated",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a&var-device=nvme0n1"}

  - name: stuck I/O fires at once, outlasts a timeout, and ends
    interval: 1m
    input_series:
      - {series: 'nvmescope_stuck_request_age_seconds{instance="a",device="nvme0n1"}', values: 0 20 1 0 0 0}
      - {series: 'nvmescope_stuck_request_age_seconds{instance="a",device="nvme1n1"}', values: 2+0x5}
      - {series: 'nvmescope_oldest_request_age_seconds{instance="a",device="nvme2n1"}', values: 8+0x5}
      - {series: 'nvmescope_stuck_request_age_seconds{instance="a",device="nvme2n1"}', values: 0+0x5}
    alert_rule_test:
      - eval_time: 1m
        alertname: NvmescopeStuckIO
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: nvme0n1}
            exp_annotations: {summary: "A request on nvme0n1 on a has waited 20s", runbook: "runbooks.md#nvmescopestuckio",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopestuckio",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
      - eval_time: 2m
        alertname: NvmescopeStuckIO
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: nvme0n1}
            exp_annotations: {summary: "A request on nvme0n1 on a has waited 20s", runbook: "runbooks.md#nvmescopestuckio",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopestuckio",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
      - {eval_time: 4m, alertname: NvmescopeStuckIO}

  - name: an array that lacks a member or does not run
    interval: 1m
    input_series:
      - {series: 'nvmescope_array_missing_slots{instance="a",device="md0"}', values: 1+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md0"}', values: 1+0x5}
      - {series: 'nvmescope_array_missing_slots{instance="a",device="md1"}', values: 0+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md1"}', values: 0+0x5}
      - {series: 'nvmescope_array_missing_slots{instance="a",device="md2"}', values: 0+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md2"}', values: 1+0x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: NvmescopeArrayDegraded
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: md0}
            exp_annotations: {summary: "md0 on a is degraded or not running", runbook: "runbooks.md#nvmescopearraydegraded",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopearraydegraded",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-array=md0"}
          - exp_labels: {severity: critical, instance: a, device: md1}
            exp_annotations: {summary: "md1 on a is degraded or not running", runbook: "runbooks.md#nvmescopearraydegraded",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopearraydegraded",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-array=md1"}

  - name: an array at risk
    interval: 1m
    input_series:
      - {series: 'nvmescope_array_condition{instance="a",device="md0",condition="at_risk"}', values: 1+0x9}
      - {series: 'nvmescope_array_condition{instance="a",device="md1",condition="whole"}', values: 1+0x9}
    alert_rule_test:
      - eval_time: 7m
        alertname: NvmescopeArrayAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: md0, condition: at_risk}
            exp_annotations: {summary: "md0 on a is less safe than its level promises", runbook: "runbooks.md#nvmescopearrayatrisk",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopearrayatrisk",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-array=md0"}

  - name: an array that has lost its redundancy, and not one that never had any or has stopped
    interval: 1m
    input_series:
      - {series: 'nvmescope_array_info{instance="a",device="md0",level="raid10"}', values: 1+0x5}
      - {series: 'nvmescope_array_tolerated_failures{instance="a",device="md0"}', values: 0+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md0"}', values: 1+0x5}
      - {series: 'nvmescope_array_info{instance="a",device="md1",level="raid0"}', values: 1+0x5}
      - {series: 'nvmescope_array_tolerated_failures{instance="a",device="md1"}', values: 0+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md1"}', values: 1+0x5}
      - {series: 'nvmescope_array_info{instance="a",device="md2",level="raid6"}', values: 1+0x5}
      - {series: 'nvmescope_array_tolerated_failures{instance="a",device="md2"}', values: 1+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md2"}', values: 1+0x5}
      - {series: 'nvmescope_array_info{instance="a",device="md3",level="raid1"}', values: 1+0x5}
      - {series: 'nvmescope_array_tolerated_failures{instance="a",device="md3"}', values: 0+0x5}
      - {series: 'nvmescope_array_running{instance="a",device="md3"}', values: 0+0x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: NvmescopeArrayNoRedundancy
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: md0}
            exp_annotations: {summary: "md0 on a may lose data if one more drive fails", runbook: "runbooks.md#nvmescopearraynoredundancy",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopearraynoredundancy",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-array=md0"}

  - name: a finding names its culprit and the command to run, and a note does not fire
    interval: 1m
    input_series:
      - {series: 'nvmescope_finding_start_time_seconds{instance="a",id="stuck-io",severity="critical",subject="nvme2n1"}', values: 1738293302+0x5}
      - {series: 'nvmescope_finding_start_time_seconds{instance="a",id="hot-queue",severity="info",subject="nvme1n1"}', values: 1738293302+0x5}
    alert_rule_test:
      - eval_time: 1m
        alertname: NvmescopeFinding
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, id: stuck-io, subject: nvme2n1}
            exp_annotations: {summary: "stuck-io: nvme2n1 on a", command: "nvmescope diagnose --since 2025-01-31T03:14:02Z", runbook: "runbooks.md#nvmescopefinding",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefinding",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme2n1&from=1738293242000&to=now"}

  - name: a failing drive is told from a hot one, and a drive that reports no spare at all is neither
    interval: 1m
    input_series:
      - {series: 'nvmescope_device_info{instance="a",device="nvme0n1",serial="S0"}', values: 1+0x9}
      - {series: 'nvmescope_device_info{instance="a",device="nvme1n1",serial="S1"}', values: 1+0x9}
      - {series: 'nvmescope_device_info{instance="a",device="nvme2n1",serial="S2"}', values: 1+0x9}
      - {series: 'nvmescope_device_info{instance="a",device="nvme3n1",serial="S3"}', values: 1+0x9}
      - {series: 'nvmescope_drive_critical_warning{instance="a",device="nvme0n1"}', values: 4+0x9}
      - {series: 'nvmescope_drive_critical_warning{instance="a",device="nvme1n1"}', values: 2+0x9}
      - {series: 'nvmescope_drive_critical_warning{instance="a",device="nvme2n1"}', values: 0+0x9}
      - {series: 'nvmescope_drive_critical_warning{instance="a",device="nvme3n1"}', values: 0+0x9}
      - {series: 'nvmescope_drive_spare_ratio{instance="a",device="nvme2n1"}', values: 0.05+0x9}
      - {series: 'nvmescope_drive_spare_threshold_ratio{instance="a",device="nvme2n1"}', values: 0.1+0x9}
      - {series: 'nvmescope_drive_spare_ratio{instance="a",device="nvme3n1"}', values: 0+0x9}
      - {series: 'nvmescope_drive_spare_threshold_ratio{instance="a",device="nvme3n1"}', values: 0+0x9}
      - {series: 'nvmescope_drive_temperature_celsius{instance="a",device="nvme3n1"}', values: 69+0x9}
      - {series: 'nvmescope_drive_warning_temperature_celsius{instance="a",device="nvme3n1"}', values: 70+0x9}
      - {series: 'nvmescope_drive_temperature_celsius{instance="a",device="nvme4n1"}', values: 70+0x9}
      - {series: 'nvmescope_drive_warning_temperature_celsius{instance="a",device="nvme4n1"}', values: 70+0x9}
      - {series: 'nvmescope_drive_throttled_seconds_total{instance="a",device="nvme3n1"}', values: 50+0x9}
      - {series: 'nvmescope_drive_throttled_seconds_total{instance="a",device="nvme5n1"}', values: 0+20x9}
    alert_rule_test:
      - eval_time: 1m
        alertname: NvmescopeDriveFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: nvme0n1, serial: S0}
            exp_annotations: {summary: "nvme0n1 (S0) on a reports that it is failing", runbook: "runbooks.md#nvmescopedrivefailing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivefailing",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
          - exp_labels: {severity: critical, instance: a, device: nvme2n1, serial: S2}
            exp_annotations: {summary: "nvme2n1 (S2) on a reports that it is failing", runbook: "runbooks.md#nvmescopedrivefailing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivefailing",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme2n1"}
      - eval_time: 5m
        alertname: NvmescopeDriveHot
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme1n1}
            exp_annotations: {summary: "nvme1n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivehot",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme1n1"}
          - exp_labels: {severity: warning, instance: a, device: nvme4n1}
            exp_annotations: {summary: "nvme4n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivehot",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme4n1"}
          - exp_labels: {severity: warning, instance: a, device: nvme5n1}
            exp_annotations: {summary: "nvme5n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedrivehot",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme5n1"}

  - name: new media errors, wear, an unreadable log and a history that drops; not old errors or a new drive
    interval: 1m
    input_series:
      - {series: 'nvmescope_drive_media_errors_total{instance="a",device="nvme0n1"}', values: 3+0x5 4+0x15}
      - {series: 'nvmescope_drive_media_errors_total{instance="a",device="nvme1n1"}', values: 9+0x20}
      - {series: 'nvmescope_drive_media_errors_total{instance="a",device="nvme2n1"}', values: 9+0x5 2+0x15}
      - {series: 'nvmescope_drive_wear_ratio{instance="a",device="nvme0n1"}', values: 0.85+0x20}
      - {series: 'nvmescope_drive_wear_ratio{instance="a",device="nvme1n1"}', values: 0.79+0x20}
      - {series: 'nvmescope_drive_health_readable{instance="a",device="nvme0n1"}', values: 0+0x20}
      - {series: 'nvmescope_drive_health_readable{instance="a",device="nvme1n1"}', values: 0+0x5 1+0x15}
      - {series: 'nvmescope_history_dropped_seconds_total{instance="a"}', values: 0+60x20}
      - {series: 'nvmescope_history_dropped_seconds_total{instance="b"}', values: 7+0x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: NvmescopeMediaErrors
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1}
            exp_annotations: {summary: "nvme0n1 on a has new media errors", runbook: "runbooks.md#nvmescopemediaerrors",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopemediaerrors",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
      - eval_time: 1m
        alertname: NvmescopeDriveWorn
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1}
            exp_annotations: {summary: "nvme0n1 on a has used 85% of its rated endurance", runbook: "runbooks.md#nvmescopedriveworn",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopedriveworn",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
      - eval_time: 16m
        alertname: NvmescopeHealthUnknown
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1}
            exp_annotations: {summary: "The SMART log of nvme0n1 on a cannot be read", runbook: "runbooks.md#nvmescopehealthunknown",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopehealthunknown",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme0n1"}
      - eval_time: 10m
        alertname: NvmescopeHistoryDropping
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a could not write some of its history", runbook: "runbooks.md#nvmescopehistorydropping",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopehistorydropping",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a"}

  - name: a failed reload fires, and a finding's alert names the pod
    interval: 1m
    input_series:
      - {series: 'nvmescope_exporter_reload_failed{instance="a"}', values: 1+0x3}
      - {series: 'nvmescope_exporter_reload_failed{instance="b"}', values: 0+0x3}
      - {series: 'nvmescope_finding_start_time_seconds{instance="a",id="noisy-cgroup",severity="warning",subject="/pods/a\\x2db"}', values: 1738293302+0x3}
      - {series: 'nvmescope_cgroup_info{instance="a",cgroup="/pods/a\\x2db",name="prod/db-0"}', values: 1+0x3}
    alert_rule_test:
      - eval_time: 1m
        alertname: NvmescopeReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The exporter on a still uses its old certificates and token", runbook: "runbooks.md#nvmescopereloadfailed",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopereloadfailed",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a"}
      - eval_time: 1m
        alertname: NvmescopeFinding
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, id: noisy-cgroup, subject: '/pods/a\x2db'}
            exp_annotations: {summary: "noisy-cgroup: prod/db-0 on a", command: "nvmescope diagnose --since 2025-01-31T03:14:02Z", runbook: "runbooks.md#nvmescopefinding",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefinding",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&from=1738293242000&to=now"}

  - name: one failed read fires, and a tool's failed probes do not
    interval: 1m
    input_series:
      - {series: 'nvmescope_io_errors_total{instance="a",stage="device",device="nvme0n1",op="read"}', values: 0 0 1+0x20}
      - {series: 'nvmescope_io_errors_total{instance="a",stage="device",device="nvme1n1",op="other"}', values: 0+5x20}
    alert_rule_test:
      - eval_time: 3m
        alertname: NvmescopeIOErrors
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, stage: device, device: nvme0n1}
            exp_annotations: {summary: "I/O is failing in the device stage of nvme0n1 on a", runbook: "runbooks.md#nvmescopeioerrors",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeioerrors",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-stage=device&var-device=nvme0n1"}
      - {eval_time: 15m, alertname: NvmescopeIOErrors}

  - name: a reset and a lost path fire, and retries do not
    interval: 1m
    input_series:
      - {series: 'nvmescope_nvme_events_total{instance="a",controller="nvme0",kind="reset"}', values: 0 1+0x5}
      - {series: 'nvmescope_controller_live{instance="a",controller="nvme0",device="nvme0n1",state="live"}', values: 1+0x5}
      - {series: 'nvmescope_controller_live{instance="a",controller="nvme1",device="nvme1n1",path="nvme1c1n1",state="connecting"}', values: 0+0x5}
      - {series: 'nvmescope_nvme_events_total{instance="a",controller="nvme2",device="nvme2n1",kind="retry"}', values: 0+9x5}
    alert_rule_test:
      - eval_time: 4m
        alertname: NvmescopeControllerTrouble
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, controller: nvme0}
            exp_annotations: {summary: "nvme0 on a is not live, has timed out or was reset", runbook: "runbooks.md#nvmescopecontrollertrouble",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopecontrollertrouble",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a"}
          - exp_labels: {severity: warning, instance: a, controller: nvme1}
            exp_annotations: {summary: "nvme1 on a is not live, has timed out or was reset", runbook: "runbooks.md#nvmescopecontrollertrouble",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopecontrollertrouble",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a"}

  - name: lasting drops fire, and one scan or an observing filter does not
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_frames_total{instance="a",verdict="dropped",reason="not_allowed"}', values: 0+3x10}
      - {series: 'nvmescope_filter_frames_total{instance="b",verdict="dropped",reason="not_allowed"}', values: 0 0 0 0 900+0x6}
      - {series: 'nvmescope_filter_frames_total{instance="c",verdict="would_drop",reason="not_allowed"}', values: 0+3x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeFilterDropping
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: not_allowed}
            exp_annotations: {summary: "The filter on a keeps dropping frames as not_allowed", runbook: "runbooks.md#nvmescopefilterdropping",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefilterdropping",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}

  - name: a filter that went or lacks an interface is missing, and one that never was is not
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_attached{instance="a"}', values: 1 0+0x10}
      - {series: 'nvmescope_filter_attached{instance="b"}', values: 1+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="b",device="eth0"}', values: 1+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="b",device="eth1"}', values: 0+0x10}
      - {series: 'nvmescope_filter_attached{instance="c"}', values: 0+0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeFilterMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefiltermissing",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefiltermissing",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=b"}

  - name: an interface that bypasses the filter fires one alert, and only while the filter enforces
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_enforcing{instance="a"}', values: 1+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="a",device="eth0"}', values: 1+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="a",device="vx0"}', values: 0+0x10}
      - {series: 'nvmescope_filter_unfiltered_info{instance="a",device="vx0",reason="tunnel"}', values: 1+0x10}
      - {series: 'nvmescope_filter_enforcing{instance="b"}', values: 0+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="b",device="eno1"}', values: 0+0x10}
      - {series: 'nvmescope_filter_unfiltered_info{instance="b",device="eno1",reason="other_interface"}', values: 1+0x10}
      - {series: 'nvmescope_filter_enforcing{instance="c"}', values: 1+0x10}
      - {series: 'nvmescope_filter_interface_attached{instance="c",device="eth1"}', values: 0+0x10}
      - {series: 'nvmescope_filter_unfiltered_info{instance="c",device="eth1",reason="saved"}', values: 1+0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeFilterBypassed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: vx0, reason: tunnel}
            exp_annotations: {summary: "The protected ports of a can be reached by vx0 without the filter", runbook: "runbooks.md#nvmescopefilterbypassed",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefilterbypassed",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}
      - eval_time: 8m
        alertname: NvmescopeFilterMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations: {summary: "c has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefiltermissing",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=c"}

  - name: a storm fires at once
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_source_storm{instance="a",address="192.0.2.66"}', values: _ _ 1 1}
    alert_rule_test:
      - eval_time: 2m
        alertname: NvmescopeConnectionStorm
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, address: 192.0.2.66}
            exp_annotations: {summary: "192.0.2.66 floods a with connections", runbook: "runbooks.md#nvmescopeconnectionstorm",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeconnectionstorm",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}

  - name: would_drop matters if a connected host is refused, and not for a stranger or a socket that is only left over
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_source_refused_connections{instance="a",address="192.0.2.7"}', values: 3+0x10}
      - {series: 'nvmescope_filter_frames_total{instance="a",verdict="would_drop",reason="not_allowed"}', values: 0+60x10}
      - {series: 'nvmescope_filter_frames_total{instance="b",verdict="would_drop",reason="not_allowed"}', values: 0+60x10}
      - {series: 'nvmescope_filter_source_refused_connections{instance="c",address="192.0.2.7"}', values: 3+0x10}
      - {series: 'nvmescope_filter_frames_total{instance="c",verdict="would_drop",reason="not_allowed"}', values: 5+0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeFilterWouldCutHost
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, address: 192.0.2.7}
            exp_annotations: {summary: "Enforcing the filter on a would cut off 192.0.2.7, which is connected", runbook: "runbooks.md#nvmescopefilterwouldcuthost",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefilterwouldcuthost",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}

  - name: loss and stalled workers, but not the filter's own drops or needless retransmissions
    interval: 1m
    input_series:
      - {series: 'nvmescope_tcp_sent_segments_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+60000x20}
      - {series: 'nvmescope_tcp_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+1200x20}
      - {series: 'nvmescope_tcp_spurious_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+300x20}
      - {series: 'nvmescope_tcp_recovering_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_stalled_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.2"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_sent_segments_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+60000x20}
      - {series: 'nvmescope_tcp_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_spurious_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+300x20}
      - {series: 'nvmescope_tcp_recovering_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+100x20}
      - {series: 'nvmescope_tcp_stalled_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.3"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_sent_segments_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+60000x20}
      - {series: 'nvmescope_tcp_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+1200x20}
      - {series: 'nvmescope_tcp_spurious_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+1200x20}
      - {series: 'nvmescope_tcp_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+300x20}
      - {series: 'nvmescope_tcp_recovering_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_stalled_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.4"}', values: 0+150x20}
      - {series: 'nvmescope_tcp_sent_segments_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+60000x20}
      - {series: 'nvmescope_tcp_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+1200x20}
      - {series: 'nvmescope_tcp_spurious_retransmits_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+0x20}
      - {series: 'nvmescope_tcp_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+300x20}
      - {series: 'nvmescope_tcp_recovering_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+300x20}
      - {series: 'nvmescope_tcp_stalled_polls_total{job="j",instance="a",side="target",controller="1",peer="192.0.2.5"}', values: 0+0x20}
      - {series: 'nvmescope_filter_source_refused_connections{job="j",instance="a",address="192.0.2.5"}', values: 3+0x20}
      - {series: 'nvmescope_filter_enforcing{job="j",instance="a"}', values: 1+0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmescopeNetworkLoss
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: target, controller: "1", peer: 192.0.2.2}
            exp_annotations: {summary: "NVMe/TCP between a and 192.0.2.2 loses frames", runbook: "runbooks.md#nvmescopenetworkloss",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopenetworkloss",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=j&var-instance=a"}
          - exp_labels: {severity: warning, job: j, instance: a, side: target, controller: "1", peer: 192.0.2.3}
            exp_annotations: {summary: "NVMe/TCP between a and 192.0.2.3 loses frames", runbook: "runbooks.md#nvmescopenetworkloss",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopenetworkloss",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=j&var-instance=a"}
      - eval_time: 15m
        alertname: NvmescopeWorkerStarved
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: target, controller: "1", peer: 192.0.2.4}
            exp_annotations: {summary: "The target's NVMe/TCP workers on a leave the I/O of 192.0.2.4 waiting", runbook: "runbooks.md#nvmescopeworkerstarved",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeworkerstarved",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=j&var-instance=a"}

  - name: a round trip is judged by its share of the latency, and the rest is the target's
    interval: 1m
    input_series:
      - {series: 'nvmescope_tcp_pings_total{job="j",instance="a",side="initiator",controller="nvme1",peer="192.0.2.1"}', values: 0+1000x25}
      - {series: 'nvmescope_tcp_ping_seconds_total{job="j",instance="a",side="initiator",controller="nvme1",peer="192.0.2.1"}', values: 0+4x25}
      - {series: 'nvmescope_controller_live{job="j",instance="a",device="nvme1n1",path="nvme1c1n1",controller="nvme1"}', values: 1+0x25}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme1n1",path="nvme1c1n1",stage="device",op="read"}', values: 0+6000x25}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme1n1",path="nvme1c1n1",stage="device",op="read"}', values: 0+30x25}
      - {series: 'nvmescope_tcp_pings_total{job="j",instance="a",side="initiator",controller="nvme2",peer="192.0.2.2"}', values: 0+1000x25}
      - {series: 'nvmescope_tcp_ping_seconds_total{job="j",instance="a",side="initiator",controller="nvme2",peer="192.0.2.2"}', values: 0+4x25}
      - {series: 'nvmescope_controller_live{job="j",instance="a",device="nvme2n1",path="nvme2c2n1",controller="nvme2"}', values: 1+0x25}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme2n1",path="nvme2c2n1",stage="device",op="read"}', values: 0+6000x25}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme2n1",path="nvme2c2n1",stage="device",op="read"}', values: 0+60x25}
      - {series: 'nvmescope_tcp_pings_total{job="j",instance="a",side="initiator",controller="nvme3",peer="192.0.2.3"}', values: 0+1000x25}
      - {series: 'nvmescope_tcp_ping_seconds_total{job="j",instance="a",side="initiator",controller="nvme3",peer="192.0.2.3"}', values: 0+0.09x25}
      - {series: 'nvmescope_controller_live{job="j",instance="a",device="nvme3n1",path="nvme3c3n1",controller="nvme3"}', values: 1+0x25}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme3n1",path="nvme3c3n1",stage="device",op="read"}', values: 0+6000x25}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme3n1",path="nvme3c3n1",stage="device",op="read"}', values: 0+0.6x25}
      - {series: 'nvmescope_tcp_pings_total{job="j",instance="a",side="initiator",controller="nvme4",peer="192.0.2.4"}', values: 0+1000x25}
      - {series: 'nvmescope_tcp_ping_seconds_total{job="j",instance="a",side="initiator",controller="nvme4",peer="192.0.2.4"}', values: 0+1x25}
      - {series: 'nvmescope_controller_live{job="j",instance="a",device="nvme4n1",path="nvme4c4n1",controller="nvme4"}', values: 1+0x25}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme4n1",path="nvme4c4n1",stage="device",op="read"}', values: 0+6000x25}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme4n1",path="nvme4c4n1",stage="device",op="read"}', values: 0+186x25}
      - {series: 'nvmescope_tcp_pings_total{job="j",instance="a",side="initiator",controller="nvme5",peer="192.0.2.5"}', values: 0+1000x25}
      - {series: 'nvmescope_tcp_ping_seconds_total{job="j",instance="a",side="initiator",controller="nvme5",peer="192.0.2.5"}', values: 0+2x25}
      - {series: 'nvmescope_controller_live{job="j",instance="a",device="nvme5n1",path="nvme5c5n1",controller="nvme5"}', values: 1+0x25}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",device="nvme5n1",path="nvme5c5n1",stage="device",op="read"}', values: 0+6000x25}
      - {series: 'nvmescope_io_latency_seconds_sum{job="j",instance="a",device="nvme5n1",path="nvme5c5n1",stage="device",op="read"}', values: 0+3.6x25}
    alert_rule_test:
      - eval_time: 22m
        alertname: NvmescopeNetworkLatency
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: initiator, controller: "nvme1", peer: 192.0.2.1}
            exp_annotations: {summary: "The round trip of 4ms to 192.0.2.1 is most of the latency of nvme1 on a", runbook: "runbooks.md#nvmescopenetworklatency",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopenetworklatency",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=j&var-instance=a"}
      - eval_time: 22m
        alertname: NvmescopeSlowTarget
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: initiator, controller: "nvme4", peer: 192.0.2.4}
            exp_annotations: {summary: "I/O of nvme4 on a takes 30ms more than the round trip to its target 192.0.2.4", runbook: "runbooks.md#nvmescopeslowtarget",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopeslowtarget",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=j&var-instance=a"}

  - name: drift fires only if it lasts
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_drifted{instance="a"}', values: 1+0x20}
      - {series: 'nvmescope_filter_drifted{instance="b"}', values: 0+0x10 1+0x10}
    alert_rule_test:
      - eval_time: 17m
        alertname: NvmescopeFilterDrifted
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The filter on a is not the one that a reboot would restore", runbook: "runbooks.md#nvmescopefilterdrifted",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopefilterdrifted",
              dashboard_url: "http://localhost:3000/d/nvmescope-fabric?var-job=&var-instance=a"}

  - name: the same losses matter on a quiet node and not on a busy one
    interval: 1m
    input_series:
      - {series: 'nvmescope_lost_events_total{job="j",instance="a",reason="no_slot"}', values: 0+600x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",stage="device",device="nvme0n1",op="read"}', values: 0+60000x20}
      - {series: 'nvmescope_lost_events_total{job="j",instance="b",reason="no_slot"}', values: 0+600x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="b",stage="device",device="nvme0n1",op="read"}', values: 0+60000000x20}
    alert_rule_test:
      - eval_time: 18m
        alertname: NvmescopeLostEvents
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, reason: no_slot}
            exp_annotations: {summary: "a fails to measure 10 I/Os a second: no_slot", runbook: "runbooks.md#nvmescopelostevents",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopelostevents",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=j&var-instance=a"}

  - name: a broken collector
    interval: 1m
    input_series:
      - {series: 'nvmescope_collector_up{instance="a",collector="mirror"}', values: 0+0x10}
      - {series: 'nvmescope_collector_up{instance="a",collector="device"}', values: 1+0x10}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeCollectorBroken
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, collector: mirror}
            exp_annotations: {summary: "The collector mirror on a is broken", runbook: "runbooks.md#nvmescopecollectorbroken",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopecollectorbroken",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a"}

  - name: a namespace needs one path that is both live and accessible
    interval: 1m
    input_series:
      - {series: 'nvmescope_controller_live{instance="a",device="nvme1n1",path="p1",ana_state="inaccessible"}', values: 1+0x5}
      - {series: 'nvmescope_controller_live{instance="a",device="nvme1n1",path="p2",ana_state="optimized"}', values: 0+0x5}
      - {series: 'nvmescope_controller_live{instance="a",device="nvme2n1",path="p3",ana_state="inaccessible"}', values: 1+0x5}
      - {series: 'nvmescope_controller_live{instance="a",device="nvme2n1",path="p4"}', values: 1+0x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: NvmescopeNoUsablePath
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: nvme1n1}
            exp_annotations: {summary: "No path to nvme1n1 on a can carry I/O", runbook: "runbooks.md#nvmescopenousablepath",
              runbook_url: "https://git.example/nvmescope/docs/runbooks.md#nvmescopenousablepath",
              dashboard_url: "http://localhost:3000/d/nvmescope-node?var-job=&var-instance=a&var-device=nvme1n1"}
