# What to add to Prometheus' configuration. The two files come from /var/lib/rdmawatch/analyzer/.
rule_files: [rdmawatch-rules.yml]

scrape_configs:
  # The rules and the dashboard take any job that begins with rdmawatch, and tell clusters apart by this label.
  # A standby has a token of its own, so it needs a job of its own, with the same cluster.
  - job_name: rdmawatch
    scheme: https
    tls_config: {ca_file: /etc/prometheus/rdmawatch/ca.pem}
    authorization: {credentials_file: /etc/prometheus/rdmawatch/read.token}
    static_configs:
      - targets: ["head:9477"]
        labels: {cluster: default}
