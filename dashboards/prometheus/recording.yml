# The fleet dashboard and the alerts read these. Each works from classic and from native histograms,
# keeps the target's labels, and leaves out rebuilds and checks where the exporter tells them apart.
# None records a native histogram: Prometheus 2.42 rejects its own rates for rounding errors.
groups:
  - name: nvmescope-recording
    rules:
      # The p99 objective, in seconds. Change it here.
      - record: nvmescope:latency_objective_seconds
        expr: vector(0.0002)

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

      # Of all those drives' I/O together.
      - record: instance:nvmescope_drive_latency_seconds:p99_rate5m
        expr: |
          histogram_quantile(0.99, sum without (device, path, class) (
            rate(nvmescope_io_latency_seconds{stage="device", op=~"read|write", class!="background"}[5m])
            and on (job, instance, device, path, op) drive:nvmescope_ios:rate5m))
          or histogram_quantile(0.99, sum without (device, path, class) (
            rate(nvmescope_io_latency_seconds_bucket{stage="device", op=~"read|write", class!="background"}[5m])
            and on (job, instance, device, path, op) drive:nvmescope_ios:rate5m))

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
