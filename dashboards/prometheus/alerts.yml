# These need recording.yml, which has the addresses in the links. Each runbook is a section of docs/runbooks.md.
groups:
  - name: nvmescope-latency
    rules:
      # 2% of 30 days' budget in an hour, or 5% in six. The short window ends the alert soon after the fault.
      - alert: NvmescopeLatencyBurn
        expr: |
          (class:nvmescope_burn:1h > 14.4 and class:nvmescope_burn:5m > 14.4)
          or (class:nvmescope_burn:6h > 6 and class:nvmescope_burn:30m > 6)
        labels: {severity: critical}
        annotations:
          summary: 'Slow {{ $labels.op }}s of the {{ $labels.device_class }} devices on {{ $labels.instance }} use the error budget at {{ $value | printf "%.0f" }} times the rate allowed'
          runbook: runbooks.md#nvmescopelatencyburn
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopelatencyburn'
          dashboard_url: &class '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}&var-stage={{ $labels.stage }}'

      # 10% of the budget in three days.
      - alert: NvmescopeLatencyObjective
        expr: class:nvmescope_burn:3d > 1 and class:nvmescope_burn:6h > 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.op | title }}s of the {{ $labels.device_class }} devices on {{ $labels.instance }} have missed their latency objective over three days"
          runbook: runbooks.md#nvmescopelatencyobjective
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopelatencyobjective'
          dashboard_url: *class

  - name: nvmescope-storage
    rules:
      # Peers are the node's drives of the same model, in the same op. One that is merely busier,
      # or that has fewer than two peers, is not judged.
      - alert: NvmescopeSlowDrive
        expr: |
          drive:nvmescope_io_latency_seconds:p99_rate5m
            / on (job, instance, model, op) group_left ()
              quantile by (job, instance, model, op) (0.5, drive:nvmescope_io_latency_seconds:p99_rate5m) > 3
          and drive:nvmescope_ios:rate5m
            / on (job, instance, model, op) group_left ()
              quantile by (job, instance, model, op) (0.5, drive:nvmescope_ios:rate5m) < 1.5
          and on (job, instance, model, op) count by (job, instance, model, op) (drive:nvmescope_ios:rate5m) >= 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.op }} p99 of {{ $labels.device }} ({{ $labels.serial }}) on {{ $labels.instance }} is {{ $value | printf "%.0f" }} times that of its peers'
          runbook: runbooks.md#nvmescopeslowdrive
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeslowdrive'
          dashboard_url: &drive '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}&var-device={{ $labels.device | urlquery }}'

      # Depth over IOPS is the mean latency. Only NVMe drives have a transport.
      - alert: NvmescopeDriveSaturated
        expr: |
          device:nvmescope_depth:rate5m > 4
          and device:nvmescope_depth:rate5m / sum without (op) (device:nvmescope_ios:rate5m{op=~"read|write"}) > 0.02
          and on (job, instance, device, path) nvmescope_device_info{transport!=""}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} is at its limit, with {{ $value | printf "%.0f" }} requests in flight'
          runbook: runbooks.md#nvmescopedrivesaturated
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopedrivesaturated'
          dashboard_url: *drive

      # The driver's timeout ends a request after 30 s, so the age of a hung drive's oldest comes and goes.
      - alert: NvmescopeStuckIO
        expr: max_over_time(nvmescope_stuck_request_age_seconds[2m]) > 5
        labels: {severity: critical}
        annotations:
          summary: "A request on {{ $labels.device }} on {{ $labels.instance }} has waited {{ $value | humanizeDuration }}"
          runbook: runbooks.md#nvmescopestuckio
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopestuckio'
          dashboard_url: *drive

      - alert: NvmescopeArrayDegraded
        expr: nvmescope_array_missing_slots > 0 or nvmescope_array_running == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is degraded or not running"
          runbook: runbooks.md#nvmescopearraydegraded
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopearraydegraded'
          dashboard_url: &array '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}&var-array={{ $labels.device | urlquery }}'

      - alert: NvmescopeArrayAtRisk
        expr: nvmescope_array_condition{condition="at_risk"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is less safe than its level promises"
          runbook: runbooks.md#nvmescopearrayatrisk
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopearrayatrisk'
          dashboard_url: *array

      # Tools probe drives with commands that fail, and those have the op "other".
      - alert: NvmescopeIOErrors
        expr: sum without (op, class) (increase(nvmescope_io_errors_total{op!="other"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "I/O is failing in the {{ $labels.stage }} stage of {{ $labels.device }} on {{ $labels.instance }}"
          runbook: runbooks.md#nvmescopeioerrors
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeioerrors'
          dashboard_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}{{ if match "^(device|array)$" $labels.stage }}&var-stage={{ $labels.stage }}&var-device={{ $labels.device | urlquery }}{{ end }}'

      - alert: NvmescopeControllerTrouble
        expr: |
          max without (device, path, kind, state, ana_state) (
            increase(nvmescope_nvme_events_total{kind=~"timeout|reset"}[10m]) or 1 - nvmescope_controller_live
          ) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} on {{ $labels.instance }} is not live, has timed out or was reset"
          runbook: runbooks.md#nvmescopecontrollertrouble
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopecontrollertrouble'
          dashboard_url: &node '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}'

      # Its I/O then waits above the paths, where it does not show as stuck.
      - alert: NvmescopeNoUsablePath
        expr: |
          count without (path, controller, state, ana_state) (nvmescope_controller_live{path!=""})
          unless count without (path, controller, state, ana_state) (
            nvmescope_controller_live{path!="", ana_state!~"inaccessible|persistent-loss|change"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No path to {{ $labels.device }} on {{ $labels.instance }} can carry I/O"
          runbook: runbooks.md#nvmescopenousablepath
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopenousablepath'
          dashboard_url: *drive

      # RAID-0 and linear arrays never had any.
      - alert: NvmescopeArrayNoRedundancy
        expr: |
          nvmescope_array_tolerated_failures == 0 and nvmescope_array_running == 1
          and ignoring (level, sync_action) nvmescope_array_info{level=~"raid(1|4|5|6|10)"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} may lose data if one more drive fails"
          runbook: runbooks.md#nvmescopearraynoredundancy
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopearraynoredundancy'
          dashboard_url: *array

  - name: nvmescope-findings
    rules:
      # The series outlasts its finding by five minutes, so a stall between two scrapes fires too.
      # The alert has the finding's own severity.
      - alert: NvmescopeFinding
        expr: nvmescope_finding_start_time_seconds{severity=~"warning|critical"} - 60
        annotations:
          summary: '{{ $labels.id }}: {{ with printf "nvmescope_cgroup_info{instance=%q, cgroup=%q, name!=\"\"}" $labels.instance $labels.subject | query }}{{ . | first | label "name" }}{{ else }}{{ $labels.subject }}{{ end }} on {{ $labels.instance }}'
          command: 'nvmescope diagnose --since {{ $value | humanizeTimestamp | reReplaceAll " ([0-9:]+) .*" "T${1}Z" }}'
          runbook: runbooks.md#nvmescopefinding
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefinding'
          dashboard_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-node?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}{{ if match "^(nvme[0-9]+n[0-9]+|(s|v|xv)d[a-z])$" $labels.subject }}&var-device={{ $labels.subject }}{{ else if match "^md[0-9]+$" $labels.subject }}&var-array={{ $labels.subject }}{{ end }}&from={{ $value | printf "%.0f" }}000&to=now'

  # These need --with health. Bit 1 of the critical warning is about temperature.
  - name: nvmescope-health
    rules:
      - alert: NvmescopeDriveFailing
        expr: |
          (
            nvmescope_drive_critical_warning > 0 != 2
            or nvmescope_drive_spare_ratio < nvmescope_drive_spare_threshold_ratio
          ) * on (job, instance, device, path) group_left (serial)
            topk by (job, instance, device, path) (1, nvmescope_device_info)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.device }} ({{ $labels.serial }}) on {{ $labels.instance }} reports that it is failing"
          runbook: runbooks.md#nvmescopedrivefailing
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopedrivefailing'
          dashboard_url: *drive

      - alert: NvmescopeDriveHot
        expr: |
          nvmescope_drive_temperature_celsius >= nvmescope_drive_warning_temperature_celsius
          or nvmescope_drive_critical_warning % 4 >= 2
          or increase(nvmescope_drive_throttled_seconds_total[5m]) > 0
          or nvmescope_drive_ocp_throttle_level > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is too hot, or throttles itself"
          runbook: runbooks.md#nvmescopedrivehot
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopedrivehot'
          dashboard_url: *drive

      - alert: NvmescopeMediaErrors
        expr: delta(nvmescope_drive_media_errors_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has new media errors"
          runbook: runbooks.md#nvmescopemediaerrors
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopemediaerrors'
          dashboard_url: *drive

      - alert: NvmescopeDriveWorn
        expr: nvmescope_drive_wear_ratio >= 0.8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has used {{ $value | humanizePercentage }} of its rated endurance"
          runbook: runbooks.md#nvmescopedriveworn
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopedriveworn'
          dashboard_url: *drive

      - alert: NvmescopeHealthUnknown
        expr: nvmescope_drive_health_readable == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The SMART log of {{ $labels.device }} on {{ $labels.instance }} cannot be read"
          runbook: runbooks.md#nvmescopehealthunknown
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopehealthunknown'
          dashboard_url: *drive

  # These need the collector tcp.
  - name: nvmescope-network
    rules:
      # The filter's drops of a connected host have an alert of their own.
      - alert: NvmescopeNetworkLoss
        expr: |
          (
            rate(nvmescope_tcp_retransmits_total[5m]) - rate(nvmescope_tcp_spurious_retransmits_total[5m])
              > 0.1 + 0.01 * rate(nvmescope_tcp_sent_segments_total[5m])
            or rate(nvmescope_tcp_recovering_polls_total[5m]) > 0.01 + 0.1 * rate(nvmescope_tcp_polls_total[5m])
          )
          unless on (job, instance, peer) label_replace(
            nvmescope_filter_source_refused_connections > 0 and on (job, instance) nvmescope_filter_enforcing == 1,
            "peer", "$1", "address", "(.*)")
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "NVMe/TCP between {{ $labels.instance }} and {{ $labels.peer }} loses frames"
          runbook: runbooks.md#nvmescopenetworkloss
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopenetworkloss'
          dashboard_url: &fabric '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-fabric?var-job={{ $labels.job | urlquery }}&var-instance={{ $labels.instance | urlquery }}'

      # Pings that are slower than the I/O take another route or queue.
      - alert: NvmescopeNetworkLatency
        expr: |
          (controller:nvmescope_round_trip_seconds:mean5m >= 0.0005)
          >= on (job, instance, controller) group_left () 0.75 * controller:nvmescope_io_latency_seconds:mean5m
          <= on (job, instance, controller) group_left () 1.25 * controller:nvmescope_io_latency_seconds:mean5m
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The round trip of {{ $value | humanizeDuration }} to {{ $labels.peer }} is most of the latency of {{ $labels.controller }} on {{ $labels.instance }}"
          runbook: runbooks.md#nvmescopenetworklatency
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopenetworklatency'
          dashboard_url: *fabric

      - alert: NvmescopeSlowTarget
        expr: |
          controller:nvmescope_io_latency_seconds:mean5m - on (job, instance, controller) group_right ()
            controller:nvmescope_round_trip_seconds:mean5m >= 0.02
          unless rate(nvmescope_tcp_recovering_polls_total[5m]) + rate(nvmescope_tcp_stalled_polls_total[5m])
            > 0.1 * rate(nvmescope_tcp_polls_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "I/O of {{ $labels.controller }} on {{ $labels.instance }} takes {{ $value | humanizeDuration }} more than the round trip to its target {{ $labels.peer }}"
          runbook: runbooks.md#nvmescopeslowtarget
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeslowtarget'
          dashboard_url: *fabric

      - alert: NvmescopeWorkerStarved
        expr: rate(nvmescope_tcp_stalled_polls_total[5m]) > 0.01 + 0.25 * rate(nvmescope_tcp_polls_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.side }}'s NVMe/TCP workers on {{ $labels.instance }} leave the I/O of {{ $labels.peer }} waiting"
          runbook: runbooks.md#nvmescopeworkerstarved
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeworkerstarved'
          dashboard_url: *fabric

  - name: nvmescope-filter
    rules:
      - alert: NvmescopeFilterDropping
        expr: sum without (verdict) (rate(nvmescope_filter_frames_total{verdict="dropped"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The filter on {{ $labels.instance }} keeps dropping frames as {{ $labels.reason }}"
          runbook: runbooks.md#nvmescopefilterdropping
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefilterdropping'
          dashboard_url: *fabric

      # A node that never had the filter is not missing it.
      - alert: NvmescopeFilterMissing
        expr: |
          min without (device) (
            nvmescope_filter_interface_attached
            unless ignoring (reason) nvmescope_filter_unfiltered_info{reason!~"saved|bond_member"}
          ) == 0
          or (nvmescope_filter_attached == 0 and max_over_time(nvmescope_filter_attached[1d]) == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has an interface that should have the filter and does not"
          runbook: runbooks.md#nvmescopefiltermissing
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefiltermissing'
          dashboard_url: *fabric

      # The interfaces that NvmescopeFilterMissing leaves out. They matter once the filter enforces.
      - alert: NvmescopeFilterBypassed
        expr: |
          nvmescope_filter_unfiltered_info{reason!~"saved|bond_member"}
          and ignoring (device, reason) nvmescope_filter_enforcing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The protected ports of {{ $labels.instance }} can be reached by {{ $labels.device }} without the filter"
          runbook: runbooks.md#nvmescopefilterbypassed
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefilterbypassed'
          dashboard_url: *fabric

      - alert: NvmescopeFilterDrifted
        expr: nvmescope_filter_drifted == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The filter on {{ $labels.instance }} is not the one that a reboot would restore"
          runbook: runbooks.md#nvmescopefilterdrifted
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefilterdrifted'
          dashboard_url: *fabric

      - alert: NvmescopeConnectionStorm
        expr: nvmescope_filter_source_storm == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.address }} floods {{ $labels.instance }} with connections"
          runbook: runbooks.md#nvmescopeconnectionstorm
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeconnectionstorm'
          dashboard_url: *fabric

      - alert: NvmescopeFilterWouldCutHost
        expr: |
          nvmescope_filter_source_refused_connections > 0
          and ignoring (address) sum without (verdict, reason) (rate(nvmescope_filter_frames_total{verdict="would_drop"}[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Enforcing the filter on {{ $labels.instance }} would cut off {{ $labels.address }}, which is connected"
          runbook: runbooks.md#nvmescopefilterwouldcuthost
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefilterwouldcuthost'
          dashboard_url: *fabric

      - alert: NvmescopeFilterLeftObserving
        expr: nvmescope_filter_attached == 1 and nvmescope_filter_enforcing == 0
        for: 24h
        labels: {severity: warning}
        annotations:
          summary: "The filter on {{ $labels.instance }} has only been observing for a day"
          runbook: runbooks.md#nvmescopefilterleftobserving
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopefilterleftobserving'
          dashboard_url: *fabric

  - name: nvmescope-self
    rules:
      # At one in a thousand, losses can hide the p99.9. The 1 keeps an idle node quiet.
      - alert: NvmescopeLostEvents
        expr: |
          rate(nvmescope_lost_events_total[5m])
          > on (job, instance) group_left () 1 + 0.001 * max by (job, instance) (sum without (op) (instance:nvmescope_ios:rate5m))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} fails to measure {{ $value | printf "%.0f" }} I/Os a second: {{ $labels.reason }}'
          runbook: runbooks.md#nvmescopelostevents
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopelostevents'
          dashboard_url: *node

      - alert: NvmescopeCollectorBroken
        expr: nvmescope_collector_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The collector {{ $labels.collector }} on {{ $labels.instance }} is broken"
          runbook: runbooks.md#nvmescopecollectorbroken
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopecollectorbroken'
          dashboard_url: *node

      - alert: NvmescopeHistoryDropping
        expr: increase(nvmescope_history_dropped_seconds_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not write some of its history"
          runbook: runbooks.md#nvmescopehistorydropping
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopehistorydropping'
          dashboard_url: *node

      - alert: NvmescopeReloadFailed
        expr: nvmescope_exporter_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "The exporter on {{ $labels.instance }} still uses its old certificates and token"
          runbook: runbooks.md#nvmescopereloadfailed
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopereloadfailed'
          dashboard_url: *node

      - alert: NvmescopeCollectorOff
        expr: instance:nvmescope_collector_off
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The collector {{ $labels.collector }} is off on {{ $labels.instance }}, so the alerts that need it are silent"
          runbook: runbooks.md#nvmescopecollectoroff
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopecollectoroff'
          dashboard_url: *node

      - alert: NvmescopeExporterDown
        expr: instance:nvmescope_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "nvmescope on {{ $labels.instance }} does not answer, so its other alerts are silent"
          runbook: runbooks.md#nvmescopeexporterdown
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeexporterdown'
          dashboard_url: *node

      - alert: NvmescopeExporterGone
        expr: instance:nvmescope_gone
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is no longer a target of Prometheus, so its other alerts are silent"
          runbook: runbooks.md#nvmescopeexportergone
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopeexportergone'
          dashboard_url: *node

      # An exporter from before the objectives has neither their series nor collector_enabled.
      - alert: NvmescopeMetricsMissing
        expr: instance:nvmescope_up == 1 unless on (job, instance) nvmescope_collector_enabled
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers without the metrics that the rules need"
          runbook: runbooks.md#nvmescopemetricsmissing
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopemetricsmissing'
          dashboard_url: *node

      - alert: NvmescopeNoExporters
        expr: absent(instance:nvmescope_up)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus has no nvmescope target, or lacks recording.yml"
          runbook: runbooks.md#nvmescopenoexporters
          runbook_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "runbooks" }}{{ end }}#nvmescopenoexporters'
          dashboard_url: '{{ with query "nvmescope:addresses" }}{{ . | first | label "grafana" }}{{ end }}/d/nvmescope-fleet'
