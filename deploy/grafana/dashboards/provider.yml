apiVersion: 1
providers:
  - name: neutrality
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
