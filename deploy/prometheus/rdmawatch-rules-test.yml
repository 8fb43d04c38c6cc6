# promtool test rules rdmawatch-rules-test.yml
rule_files: [rdmawatch-rules.yml]

tests:
  - name: a healthy pair is quiet, through a takeover and a busy receiver
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x19 0 0 1x38}
      - {series: 'up{job="rdmawatch",cluster="c",instance="head2"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x19 stale _ 0x38}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head2"}', values: 0x20 1x39}
      - {series: 'rdmawatch_nats_connected{job="rdmawatch",cluster="c",instance="head2"}', values: 1x19 0 1x39}
      - {series: 'rdmawatch_ready{job="rdmawatch",cluster="c",instance="head2"}', values: 1x19 0 1x39}
      - {series: 'rdmawatch_stream_lag_messages{job="rdmawatch",cluster="c",instance="head2"}', values: 3x19 50000 3x39}
      - {series: 'rdmawatch_diverged{job="rdmawatch",cluster="c",instance="head"}', values: 0x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head2",status="silent"}', values: 0x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head2",status="up"}', values: 9x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head2",status="backlogged"}', values: 0x30 1 0x28}
      - {series: 'rdmawatch_lost_records_total{job="rdmawatch",cluster="c",instance="head2"}', values: 7x60}
      - {series: 'rdmawatch_malformed_total{job="rdmawatch",cluster="c",instance="head2"}', values: 0x22 1x37}
      - {series: 'rdmawatch_alerts_waiting{job="rdmawatch",cluster="c",instance="head",receiver="chat"}', values: 2x60}
      - {series: 'rdmawatch_alerts_delivered_total{job="rdmawatch",cluster="c",instance="head",receiver="chat"}', values: 0+1x19 0x40}
      - {series: 'rdmawatch_alerts_waiting{job="rdmawatch",cluster="c",instance="head2",receiver="chat"}', values: 1x60}
      - {series: 'rdmawatch_alerts_delivered_total{job="rdmawatch",cluster="c",instance="head2",receiver="chat"}', values: 0x20 1+1x39}
      - {series: 'rdmawatch_alerts_abandoned_total{job="rdmawatch",cluster="c",instance="head2",receiver="chat"}', values: 2x60}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: no job
    interval: 1m
    input_series: []
    promql_expr_test:
      - eval_time: 11m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchNotScraped"}', value: 1}

  - name: the only analyzer dies
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1 0x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1 stale}
    promql_expr_test:
      - eval_time: 7m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchDown"}', value: 1}
          - {labels: '{alertname="RdmawatchNoActiveAnalyzer"}', value: 1}

  - name: the standby dies
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'up{job="rdmawatch",cluster="c",instance="head2"}', values: 0x60}
    promql_expr_test:
      - eval_time: 7m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchDown"}', value: 1}

  - name: both are active
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head2"}', values: 1x60}
    promql_expr_test:
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchTwoActiveAnalyzers"}', value: 1}

  - name: NATS is away
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 0x60}
      - {series: 'rdmawatch_nats_connected{job="rdmawatch",cluster="c",instance="head"}', values: 0x60}
      - {series: 'rdmawatch_ready{job="rdmawatch",cluster="c",instance="head"}', values: 0x60}
    promql_expr_test:
      - eval_time: 11m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchNoActiveAnalyzer"}', value: 1}
          - {labels: '{alertname="RdmawatchWithoutNATS"}', value: 1}

  - name: the analyzer is stuck
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_nats_connected{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_ready{job="rdmawatch",cluster="c",instance="head"}', values: 0x60}
    promql_expr_test:
      - eval_time: 11m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchBehind"}', value: 1}

  - name: the analyzer is slow
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_nats_connected{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_ready{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_stream_lag_messages{job="rdmawatch",cluster="c",instance="head"}', values: 20000x60}
    promql_expr_test:
      - eval_time: 11m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchBehind"}', value: 1}

  - name: the standby has diverged
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_diverged{job="rdmawatch",cluster="c",instance="head2"}', values: 1x60}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchStandbyDiverged"}', value: 1}

  - name: all agents are silent
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head",status="up"}', values: 0x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head",status="silent"}', values: 9x60}
    promql_expr_test:
      - eval_time: 16m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchHearsNoAgent"}', value: 1}

  - name: agents cannot publish
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_nodes{job="rdmawatch",cluster="c",instance="head",status="backlogged"}', values: 9x60}
    promql_expr_test:
      - eval_time: 16m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchAgentsBacklogged"}', value: 1}

  - name: records are lost once
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_lost_records_total{job="rdmawatch",cluster="c",instance="head"}', values: 0 0 5x60}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchLostRecords"}', value: 1}
      - eval_time: 20m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: garbage keeps coming
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_malformed_total{job="rdmawatch",cluster="c",instance="head"}', values: 0+1x60}
    promql_expr_test:
      - eval_time: 32m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchMalformedMessages"}', value: 1}

  - name: a receiver is down
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_alerts_waiting{job="rdmawatch",cluster="c",instance="head",receiver="chat"}', values: 3x60}
      - {series: 'rdmawatch_alerts_delivered_total{job="rdmawatch",cluster="c",instance="head",receiver="chat"}', values: 5x60}
    promql_expr_test:
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchAlertsStuck"}', value: 1}

  - name: a webhook was deleted
    interval: 1m
    input_series:
      - {series: 'up{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_active{job="rdmawatch",cluster="c",instance="head"}', values: 1x60}
      - {series: 'rdmawatch_alerts_abandoned_total{job="rdmawatch",cluster="c",instance="head",receiver="chat"}', values: 0 0 1x60}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RdmawatchAlertsAbandoned"}', value: 1}
