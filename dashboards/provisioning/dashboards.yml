# For /etc/grafana/provisioning/dashboards/. Copy grafana/*.json to the folder named below.
apiVersion: 1
providers:
  - name: nvmescope
    folder: nvmescope
    type: file
    allowUiUpdates: false
    options:
      path: /var/lib/grafana/dashboards/nvmescope
