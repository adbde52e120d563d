apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: nvmescope
  labels:
    app.kubernetes.io/name: nvmescope
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nvmescope
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # The dashboards and the rules select by these two.
        - action: replace
          targetLabel: job
          replacement: nvmescope
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        # The exporter's own pod and namespace would displace those of nvmescope_cgroup_info,
        # and would start every series anew when the pod is replaced.
        - action: labeldrop
          regex: namespace|pod|container|endpoint
