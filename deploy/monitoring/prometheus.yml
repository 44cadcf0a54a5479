# What to add to Prometheus's own file. The alerts go by the name of the senders' job.
global:
  scrape_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: notify-sender
    static_configs:
      - targets: ["127.0.0.1:9464"]
  - job_name: notify-database
    static_configs:
      - targets: ["127.0.0.1:9237"]
