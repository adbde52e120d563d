# An example for a fleet: it takes 141 nodes of 24 drives. docs/export.md says how to turn on native histograms.
global:
  scrape_interval: 15s
  evaluation_interval: 30s
rule_files:
  - recording.yml
  - alerts.yml
scrape_configs:
  - job_name: nvmescope
    static_configs:
      - targets: ["node1.example:10164", "node2.example:10164"]
        labels: {region: east, rack: r1}
    relabel_configs:
      # Without the port, `instance` joins with a node_exporter job that does the same.
      - source_labels: [__address__]
        regex: '(.+):\d+'
        target_label: instance
    # The series of each hardware queue are three quarters of a node's, and only the Queues dashboard reads them.
    # Set `compact = yes` in the nodes' export.conf, so that they are not sent. This drops them where it is not set.
    metric_relabel_configs:
      - source_labels: [__name__]
        regex: nvmescope_queue_.*
        action: drop
