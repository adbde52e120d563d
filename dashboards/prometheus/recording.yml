# The dashboards and the alerts read these. The first group has the settings; docs/monitoring.md explains them.
groups:
  - name: nvmescope-settings
    rules:
      # Where a browser finds your copy of the project's docs/runbooks.md, and Grafana. Neither ends in "/".
      - record: nvmescope:addresses
        expr: vector(1)
        labels:
          runbooks: https://git.example/nvmescope/docs/runbooks.md
          grafana: http://localhost:3000

      # The latency objective of each class of device, in seconds. A class without one is not judged.
      - {record: "device_class:nvmescope_objective:seconds", expr: vector(0.0002), labels: {device_class: local}}
      - {record: "device_class:nvmescope_objective:seconds", expr: vector(0.0005), labels: {device_class: array}}
      - {record: "device_class:nvmescope_objective:seconds", expr: vector(0.001), labels: {device_class: fabric}}
      - {record: "device_class:nvmescope_objective:seconds", expr: vector(0.016), labels: {device_class: cloud}}

      # The error budget: the share of reads, and of writes, that may take longer.
      - record: nvmescope:error_budget:ratio
        expr: vector(0.01)

      # The collectors that every node must have on. Add errors and health if your nodes use them.
      - record: collector:nvmescope_required
        expr: group by (collector) (nvmescope_collector_enabled{collector=~"device|array|in_flight"})

      # The rest of this file is not meant to be changed.
      # An objective is moved to the nearest edge of the classic buckets, so that nothing is interpolated.
      # sqrt() gives the same digits as the label `le` has, which ^ with a fraction need not.
      - record: device_class:nvmescope_objective_edge:seconds
        expr: |
          (device_class:nvmescope_objective:seconds > 0.000188 < 0.000224) * 0 + 0.0002052969763803014
          or sqrt(2 ^ round(2 * log2(clamp_min(device_class:nvmescope_objective:seconds < 0.001, 2 ^ -13))))
          or 2 ^ round(log2(clamp_max(device_class:nvmescope_objective:seconds, 0.25)))

      - record: nvmescope:latency_objective_seconds
        expr: sum(device_class:nvmescope_objective:seconds{device_class="local"})

  - name: nvmescope-coverage
    rules:
      # In a job with another name, a target counts once it has answered as nvmescope, and then for as long as it is down.
      - record: instance:nvmescope_up
        expr: |
          up{job=~".*nvmescope.*"}
          or (up and on (job, instance) nvmescope_build_info)
          or (up == 0 and on (job, instance) (
            last_over_time(nvmescope_build_info[1d]) or last_over_time(instance:nvmescope_up[2h]) == 0))

      # A node that service discovery has dropped has no `up` at all.
      - record: instance:nvmescope_gone
        expr: 0 * last_over_time(instance:nvmescope_up[1h]) + 1 unless on (job, instance) up

      # Those that are off although they are required, or are on at most nodes of the job.
      - record: instance:nvmescope_collector_off
        expr: |
          1 - nvmescope_collector_enabled == 1 and on (collector) collector:nvmescope_required
          or 1 - nvmescope_collector_enabled == 1
            and on (job, collector) avg by (job, collector) (nvmescope_collector_enabled) > 0.5

  # A burn rate is the share of slow I/O over the error budget. Each minute weighs the same whatever its IOPS,
  # and one that was idle or not measured counts as 0. Otherwise a short burst on a quiet node, or in a new
  # Prometheus, would be all of a window's I/O. The divisors are the windows in minutes, so keep the interval.
  - name: nvmescope-objectives
    interval: 1m
    rules:
      - record: class:nvmescope_ios:rate2m
        expr: |
          histogram_count(rate(nvmescope_class_io_latency_seconds{stage=~"device|array", op=~"read|write", class!="background"}[2m]))
          or rate(nvmescope_class_io_latency_seconds_count{stage=~"device|array", op=~"read|write", class!="background"}[2m])

      # histogram_fraction() takes only a scalar, so each class is named.
      - record: class:nvmescope_slow_ios:ratio_rate2m
        expr: |
          clamp_min(1 - (
            histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="local"}),
              rate(nvmescope_class_io_latency_seconds{device_class="local"}[2m]))
            or histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="array"}),
              rate(nvmescope_class_io_latency_seconds{device_class="array"}[2m]))
            or histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="fabric"}),
              rate(nvmescope_class_io_latency_seconds{device_class="fabric"}[2m]))
            or histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="cloud"}),
              rate(nvmescope_class_io_latency_seconds{device_class="cloud"}[2m]))
            or histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="other"}),
              rate(nvmescope_class_io_latency_seconds{device_class="other"}[2m]))
            or histogram_fraction(0, scalar(device_class:nvmescope_objective_edge:seconds{device_class="boot"}),
              rate(nvmescope_class_io_latency_seconds{device_class="boot"}[2m]))
            or sum without (le) (
              rate(nvmescope_class_io_latency_seconds_bucket{stage=~"device|array"}[2m])
              and on (device_class, le) count_values by (device_class) ("le", device_class:nvmescope_objective_edge:seconds)
            ) / class:nvmescope_ios:rate2m
          ), 0)
          and class:nvmescope_ios:rate2m >= 10
          and on (device_class) device_class:nvmescope_objective_edge:seconds

      - record: class:nvmescope_burn:1m
        expr: |
          max without (class) (
            class:nvmescope_slow_ios:ratio_rate2m / scalar(nvmescope:error_budget:ratio)
            or (0 * class:nvmescope_ios:rate2m and on (device_class) device_class:nvmescope_objective_edge:seconds))

      - {record: "class:nvmescope_burn:5m", expr: "sum_over_time(class:nvmescope_burn:1m[5m]) / 5"}
      - {record: "class:nvmescope_burn:30m", expr: "sum_over_time(class:nvmescope_burn:1m[30m]) / 30"}
      - {record: "class:nvmescope_burn:1h", expr: "sum_over_time(class:nvmescope_burn:1m[1h]) / 60"}
      - {record: "class:nvmescope_burn:6h", expr: "sum_over_time(class:nvmescope_burn:1m[6h]) / 360"}
      - {record: "class:nvmescope_burn:3d", expr: "sum_over_time(class:nvmescope_burn:1m[3d]) / 4320"}

  - name: nvmescope-budget
    interval: 2m
    rules:
      # From one figure an hour, so it is up to an hour behind.
      - record: class:nvmescope_budget_used:ratio_30d
        expr: (sum_over_time(class:nvmescope_burn:1h[30d:1h]) / 720 and class:nvmescope_burn:1h) or 0 * class:nvmescope_burn:1h

  # Each works from classic and from native histograms, keeps the target's labels, and leaves out rebuilds and
  # checks where the exporter tells them apart.
  # None records a native histogram: Prometheus 2.42 rejects its own rates for rounding errors.
  - name: nvmescope-recording
    rules:
      - record: device:nvmescope_ios:rate5m
        expr: |
          sum without (class) (
            histogram_count(rate(nvmescope_io_latency_seconds{class!="background"}[5m]))
            or rate(nvmescope_io_latency_seconds_count{class!="background"}[5m]))

      - record: device:nvmescope_io_latency_seconds:p99_rate5m
        expr: |
          max without (class) (
            histogram_quantile(0.99, rate(nvmescope_io_latency_seconds{class!="background"}[5m]))
            or histogram_quantile(0.99, rate(nvmescope_io_latency_seconds_bucket{class!="background"}[5m]))
          ) > 0

      # A drive's summed latency in each second is its mean depth.
      - record: device:nvmescope_depth:rate5m
        expr: |
          sum without (op, class) (
            histogram_sum(rate(nvmescope_io_latency_seconds{stage="device", op=~"read|write", class!="background"}[5m]))
            or rate(nvmescope_io_latency_seconds_sum{stage="device", op=~"read|write", class!="background"}[5m]))

      - record: instance:nvmescope_ios:rate5m
        expr: sum without (device, path, subsystem, nsid) (device:nvmescope_ios:rate5m)

      - record: instance:nvmescope_io_latency_seconds:p99_rate5m
        expr: |
          max without (class) (
            histogram_quantile(0.99, rate(nvmescope_node_io_latency_seconds{class!="background"}[5m]))
            or histogram_quantile(0.99, rate(nvmescope_node_io_latency_seconds_bucket{class!="background"}[5m]))
          ) > 0

      # Local NVMe drives' reads and writes, where there are enough for a p99 to mean something.
      # After a label changes, a drive can have two info series for a while, which would fail the join.
      - record: drive:nvmescope_ios:rate5m
        expr: |
          (device:nvmescope_ios:rate5m{stage="device", op=~"read|write"} >= 10)
          * on (job, instance, device, path) group_left (model, serial)
            topk by (job, instance, device, path) (1, nvmescope_device_info{transport="pcie"})

      - record: drive:nvmescope_io_latency_seconds:p99_rate5m
        expr: |
          device:nvmescope_io_latency_seconds:p99_rate5m{stage="device"}
          * ignoring (model, serial) group_left (model, serial) (drive:nvmescope_ios:rate5m > bool 0)

      # Of the I/O of all local drives and cloud volumes together.
      - record: instance:nvmescope_drive_latency_seconds:p99_rate5m
        expr: |
          (
            histogram_quantile(0.99, sum without (device_class, class) (
              rate(nvmescope_class_io_latency_seconds{stage="device", device_class=~"local|cloud", op=~"read|write", class!="background"}[5m])))
            or histogram_quantile(0.99, sum without (device_class, class) (
              rate(nvmescope_class_io_latency_seconds_bucket{stage="device", device_class=~"local|cloud", op=~"read|write", class!="background"}[5m])))
          ) and on (job, instance, op) drive:nvmescope_ios:rate5m

      - record: class:nvmescope_io_latency_seconds:p99_rate5m
        expr: |
          max without (class) (
            histogram_quantile(0.99, rate(nvmescope_class_io_latency_seconds{class!="background"}[5m]))
            or histogram_quantile(0.99, rate(nvmescope_class_io_latency_seconds_bucket{class!="background"}[5m]))
          ) > 0

      # On an initiator, with the collector tcp: a controller's mean round trip, and the mean latency of its namespaces.
      - record: controller:nvmescope_round_trip_seconds:mean5m
        expr: rate(nvmescope_tcp_ping_seconds_total{side="initiator"}[5m]) / (rate(nvmescope_tcp_pings_total[5m]) > 0)

      - record: controller:nvmescope_io_latency_seconds:mean5m
        expr: |
          sum by (job, instance, controller) (
            device:nvmescope_depth:rate5m * on (job, instance, device, path) group_left (controller)
              topk by (job, instance, device, path) (1, nvmescope_controller_live * 0 + 1))
          / (sum by (job, instance, controller) (
            device:nvmescope_ios:rate5m{stage="device", op=~"read|write"} * on (job, instance, device, path) group_left (controller)
              topk by (job, instance, device, path) (1, nvmescope_controller_live * 0 + 1)) >= 1)
