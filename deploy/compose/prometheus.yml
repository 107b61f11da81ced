global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - ../monitoring/alerts.yaml

scrape_configs:
  - job_name: rollcall-hub
    static_configs: [{ targets: ['hub:8080'] }]
  - job_name: rollcall-agent
    static_configs: [{ targets: ['agent:8080'] }]
