# For `promtool test rules`. Each alert has a case that fires and one like it that must not.
# This promtool cannot be given native histograms; tests/long/export.bats runs the rules on those.
rule_files:
  - ../../dashboards/prometheus/recording.yml
  - ../../dashboards/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: the objective covers busy NVMe drives' foreground I/O
    interval: 1m
    input_series:
      # a: all between 173 and 244 us. b: all under 173 us, but for a rebuild and a SATA disk. c: nearly idle.
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme0n1",transport="pcie"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="a",stage="device",device="nvme0n1",op="read"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",stage="device",device="nvme0n1",op="read",le="0.000173"}', values: 0+0x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",stage="device",device="nvme0n1",op="read",le="0.000244"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="a",stage="device",device="nvme0n1",op="read",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="b",device="nvme0n1",transport="pcie"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="b",stage="device",device="nvme0n1",op="read",class="foreground"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="nvme0n1",op="read",class="foreground",le="0.000173"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="nvme0n1",op="read",class="foreground",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="nvme0n1",op="read",class="background",le="1"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="nvme0n1",op="read",class="background",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="b",device="sda"}', values: 1+0x20}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="b",stage="device",device="sda",op="read"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="sda",op="read",le="1"}', values: 0+6000x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="b",stage="device",device="sda",op="read",le="+Inf"}', values: 0+6000x20}
      - {series: 'nvmescope_device_info{job="j",instance="c",device="nvme0n1",transport="pcie"}', values: 1+0x20}
      # It left its array while Prometheus was down, so nothing marked the old series as stale.
      - {series: 'nvmescope_device_info{job="j",instance="c",device="nvme0n1",transport="pcie",array="md0"}', values: 1+0x3}
      - {series: 'nvmescope_io_latency_seconds_count{job="j",instance="c",stage="device",device="nvme0n1",op="read"}', values: 0+60x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="c",stage="device",device="nvme0n1",op="read",le="1"}', values: 0+60x20}
      - {series: 'nvmescope_io_latency_seconds_bucket{job="j",instance="c",stage="device",device="nvme0n1",op="read",le="+Inf"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 8m, alertname: NvmescopeLatencyObjective}
      - eval_time: 15m
        alertname: NvmescopeLatencyObjective
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, stage: device, op: read}
            exp_annotations: {summary: "read p99 of the NVMe drives on a is 243.3us", runbook: "runbooks.md#nvmescopelatencyobjective"}

  - name: a slow drive is named, and one that is busier or of another model is not
    interval: 1m
    input_series:
      - {series: 'nvmescope_device_info{job="j",instance="a",device="nvme0n1",transport="pcie",model="A",serial="S0"}', values: 1+0x20}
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
            exp_annotations: {summary: "write p99 of nvme3n1 (S3) on a is 10 times that of its peers", runbook: "runbooks.md#nvmescopeslowdrive"}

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
            exp_annotations: {summary: "nvme0n1 on a is at its limit, with 32 requests in flight", runbook: "runbooks.md#nvmescopedrivesaturated"}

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
            exp_annotations: {summary: "A request on nvme0n1 on a has waited 20s", runbook: "runbooks.md#nvmescopestuckio"}
      - eval_time: 2m
        alertname: NvmescopeStuckIO
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: nvme0n1}
            exp_annotations: {summary: "A request on nvme0n1 on a has waited 20s", runbook: "runbooks.md#nvmescopestuckio"}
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
            exp_annotations: {summary: "md0 on a is degraded or not running", runbook: "runbooks.md#nvmescopearraydegraded"}
          - exp_labels: {severity: critical, instance: a, device: md1}
            exp_annotations: {summary: "md1 on a is degraded or not running", runbook: "runbooks.md#nvmescopearraydegraded"}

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
            exp_annotations: {summary: "md0 on a is less safe than its level promises", runbook: "runbooks.md#nvmescopearrayatrisk"}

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
            exp_annotations: {summary: "md0 on a may lose data if one more drive fails", runbook: "runbooks.md#nvmescopearraynoredundancy"}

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
            exp_annotations: {summary: "stuck-io: nvme2n1 on a", command: "nvmescope diagnose --since 2025-01-31T03:14:02Z", runbook: "runbooks.md#nvmescopefinding"}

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
            exp_annotations: {summary: "nvme0n1 (S0) on a reports that it is failing", runbook: "runbooks.md#nvmescopedrivefailing"}
          - exp_labels: {severity: critical, instance: a, device: nvme2n1, serial: S2}
            exp_annotations: {summary: "nvme2n1 (S2) on a reports that it is failing", runbook: "runbooks.md#nvmescopedrivefailing"}
      - eval_time: 5m
        alertname: NvmescopeDriveHot
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme1n1}
            exp_annotations: {summary: "nvme1n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot"}
          - exp_labels: {severity: warning, instance: a, device: nvme4n1}
            exp_annotations: {summary: "nvme4n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot"}
          - exp_labels: {severity: warning, instance: a, device: nvme5n1}
            exp_annotations: {summary: "nvme5n1 on a is too hot, or throttles itself", runbook: "runbooks.md#nvmescopedrivehot"}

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
            exp_annotations: {summary: "nvme0n1 on a has new media errors", runbook: "runbooks.md#nvmescopemediaerrors"}
      - eval_time: 1m
        alertname: NvmescopeDriveWorn
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1}
            exp_annotations: {summary: "nvme0n1 on a has used 85% of its rated endurance", runbook: "runbooks.md#nvmescopedriveworn"}
      - eval_time: 16m
        alertname: NvmescopeHealthUnknown
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: nvme0n1}
            exp_annotations: {summary: "The SMART log of nvme0n1 on a cannot be read", runbook: "runbooks.md#nvmescopehealthunknown"}
      - eval_time: 10m
        alertname: NvmescopeHistoryDropping
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a could not write some of its history", runbook: "runbooks.md#nvmescopehistorydropping"}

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
            exp_annotations: {summary: "I/O is failing in the device stage of nvme0n1 on a", runbook: "runbooks.md#nvmescopeioerrors"}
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
            exp_annotations: {summary: "nvme0 on a is not live, has timed out or was reset", runbook: "runbooks.md#nvmescopecontrollertrouble"}
          - exp_labels: {severity: warning, instance: a, controller: nvme1}
            exp_annotations: {summary: "nvme1 on a is not live, has timed out or was reset", runbook: "runbooks.md#nvmescopecontrollertrouble"}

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
            exp_annotations: {summary: "The filter on a keeps dropping frames as not_allowed", runbook: "runbooks.md#nvmescopefilterdropping"}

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
            exp_annotations: {summary: "a has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing"}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing"}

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
            exp_annotations: {summary: "The protected ports of a can be reached by vx0 without the filter", runbook: "runbooks.md#nvmescopefilterbypassed"}
      - eval_time: 8m
        alertname: NvmescopeFilterMissing
        exp_alerts:
          - exp_labels: {severity: warning, instance: c}
            exp_annotations: {summary: "c has an interface that should have the filter and does not", runbook: "runbooks.md#nvmescopefiltermissing"}

  - name: a storm fires at once
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_source_storm{instance="a",address="192.0.2.66"}', values: _ _ 1 1}
    alert_rule_test:
      - eval_time: 2m
        alertname: NvmescopeConnectionStorm
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, address: 192.0.2.66}
            exp_annotations: {summary: "192.0.2.66 floods a with connections", runbook: "runbooks.md#nvmescopeconnectionstorm"}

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
            exp_annotations: {summary: "Enforcing the filter on a would cut off 192.0.2.7, which is connected", runbook: "runbooks.md#nvmescopefilterwouldcuthost"}

  - name: a day of observing fires, but not on a node that began to enforce or has no filter
    interval: 1m
    input_series:
      - {series: 'nvmescope_filter_attached{instance="a"}', values: 1+0x1450}
      - {series: 'nvmescope_filter_enforcing{instance="a"}', values: 0+0x1450}
      - {series: 'nvmescope_filter_attached{instance="b"}', values: 1+0x1450}
      - {series: 'nvmescope_filter_enforcing{instance="b"}', values: 0+0x1400 1+0x49}
      - {series: 'nvmescope_filter_attached{instance="c"}', values: 0+0x1450}
      - {series: 'nvmescope_filter_enforcing{instance="c"}', values: 0+0x1450}
    alert_rule_test:
      - eval_time: 1445m
        alertname: NvmescopeFilterLeftObserving
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The filter on a has only been observing for a day", runbook: "runbooks.md#nvmescopefilterleftobserving"}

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
            exp_annotations: {summary: "NVMe/TCP between a and 192.0.2.2 loses frames", runbook: "runbooks.md#nvmescopenetworkloss"}
          - exp_labels: {severity: warning, job: j, instance: a, side: target, controller: "1", peer: 192.0.2.3}
            exp_annotations: {summary: "NVMe/TCP between a and 192.0.2.3 loses frames", runbook: "runbooks.md#nvmescopenetworkloss"}
      - eval_time: 15m
        alertname: NvmescopeWorkerStarved
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: target, controller: "1", peer: 192.0.2.4}
            exp_annotations: {summary: "The target's NVMe/TCP workers on a leave the I/O of 192.0.2.4 waiting", runbook: "runbooks.md#nvmescopeworkerstarved"}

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
            exp_annotations: {summary: "The round trip of 4ms to 192.0.2.1 is most of the latency of nvme1 on a", runbook: "runbooks.md#nvmescopenetworklatency"}
      - eval_time: 22m
        alertname: NvmescopeSlowTarget
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a, side: initiator, controller: "nvme4", peer: 192.0.2.4}
            exp_annotations: {summary: "I/O of nvme4 on a takes 30ms more than the round trip to its target 192.0.2.4", runbook: "runbooks.md#nvmescopeslowtarget"}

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
            exp_annotations: {summary: "The filter on a is not the one that a reboot would restore", runbook: "runbooks.md#nvmescopefilterdrifted"}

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
            exp_annotations: {summary: "a fails to measure 10 I/Os a second: no_slot", runbook: "runbooks.md#nvmescopelostevents"}

  - name: a broken collector, and an exporter that is down
    interval: 1m
    input_series:
      - {series: 'nvmescope_collector_up{instance="a",collector="mirror"}', values: 0+0x10}
      - {series: 'nvmescope_collector_up{instance="a",collector="device"}', values: 1+0x10}
      - {series: 'nvmescope_build_info{job="j",instance="b"}', values: 1 stale}
      - {series: 'up{job="j",instance="b"}', values: 1 0+0x20}
      - {series: 'up{job="other",instance="b"}', values: 1 0+0x20}
    alert_rule_test:
      - eval_time: 8m
        alertname: NvmescopeCollectorBroken
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, collector: mirror}
            exp_annotations: {summary: "The collector mirror on a is broken", runbook: "runbooks.md#nvmescopecollectorbroken"}
      - eval_time: 15m
        alertname: NvmescopeExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: b}
            exp_annotations: {summary: "nvmescope on b does not answer, so its other alerts are silent", runbook: "runbooks.md#nvmescopeexporterdown"}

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
            exp_annotations: {summary: "No path to nvme1n1 on a can carry I/O", runbook: "runbooks.md#nvmescopenousablepath"}
