# An example. docs/export.md says how to turn on native histograms.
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
