global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - pipeline.rules.yml
  - agreement.rules.yml

scrape_configs:
  - job_name: neutrality
    # In docker-compose.yml every agent's container has this name, so it resolves to all workers.
    dns_sd_configs:
      - names: [neutrality-agents]
        type: A
        port: 8350
        refresh_interval: 15s

alerting:
  alertmanagers:
    - static_configs:
        - targets: []  # your Alertmanager, as host:port
  # Notices may stand for months. They show on the dashboard, and never leave Prometheus.
  alert_relabel_configs:
    - source_labels: [severity]
      regex: notice
      action: drop
