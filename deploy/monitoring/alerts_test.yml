rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy system, a short outage, a few DEAD rows and a retry of them raise nothing
    interval: 1m
    input_series:
      - {series: 'sql_notify_health{database="app", col="read_at", component="gate"}', values: 0+60x60}
      - {series: 'sql_notify_health{database="app", col="ok", component="sender"}', values: 1x8 0 0 1x50}
      - {series: 'sql_notify_health{database="app", col="ok", component="kafka"}', values: 1 0x9 1x50}
      - {series: 'sql_notify_health{database="app", col="ok", component="pauses"}', values: 0x50 1x10}
      - {series: 'sql_notify_status{database="app", status="SENT"}', values: 0+1000x30 30000x30}
      - {series: 'sql_notify_status{database="app", status="DEAD"}', values: 900+1x30 5x30}
      - {series: 'up{job="notify-sender", instance="a"}', values: 1x7 0 0 0 1x50}
      - {series: 'up{job="another", instance="b"}', values: 0x60}
      - {series: 'notify_sender_healthy{instance="a", component="database"}', values: 1x60}
      - {series: 'notify_sender_requests_total{job="notify-sender", outcome="accepted"}', values: 0+1000x60}
      - {series: 'notify_sender_requests_total{job="notify-sender", outcome="retry"}', values: 0+20x60}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[2h])
        eval_time: 60m
        exp_samples: []

  - name: each component that stays broken raises its alert
    interval: 1m
    input_series:
      - {series: 'sql_notify_health{database="app", col="ok", component="fcm"}', values: 0x70}
      - {series: 'sql_notify_health{database="app", col="ok", component="gate"}', values: 1x70}
      - {series: 'sql_notify_health{database="app", col="ok", component="urgent lane"}', values: 0x70}
      - {series: 'sql_notify_health{database="app", col="ok", component="vacuum"}', values: 0x70}
      - {series: 'sql_notify_health{database="app", col="ok", component="pauses"}', values: 0x70}
    alert_rule_test:
      - alertname: NotifyDeliveryBroken
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, database: app, component: fcm}
            exp_annotations: {summary: "app: see the fcm row of notify_health", runbook: Nothing is being sent}
      - alertname: NotifyUrgentLate
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, database: app}
            exp_annotations: {summary: "app: urgent notifications have waited over two leases", runbook: Pushes are late}
      - alertname: NotifyDegraded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, database: app, component: vacuum}
            exp_annotations: {summary: "app: see the vacuum row of notify_health", runbook: Start here}
      - alertname: NotifyLeftPaused
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, database: app}
            exp_annotations: {summary: "app: something has been paused for an hour", runbook: Nothing is being sent}

  - name: failures
    interval: 1m
    input_series:
      - {series: 'sql_notify_status{database="app", status="SENT"}', values: 0+100x30}
      - {series: 'sql_notify_status{database="app", status="DEAD"}', values: 0+5x30}
      - {series: 'notify_sender_requests_total{job="notify-sender", outcome="accepted"}', values: 0+75x30}
      - {series: 'notify_sender_requests_total{job="notify-sender", outcome="retry"}', values: 0+25x30}
    alert_rule_test:
      - alertname: NotifyDeadNotifications
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, database: app}
            exp_annotations: {summary: "app: over 1% of notifications end DEAD", runbook: Notifications end DEAD}
      - alertname: NotifyRequestsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: notify-sender}
            exp_annotations: {summary: 25% of requests to FCM fail, runbook: Notifications end DEAD}

  - name: an exporter that repeats itself, and then goes
    interval: 1m
    input_series:
      - {series: 'sql_notify_health{database="app", col="read_at", component="gate"}', values: 0+60x5 300x10 stale}
    alert_rule_test:
      - alertname: NotifyHealthUnknown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, database: app}
            exp_annotations: &unknown
              summary: notify_health is not being read, so its alerts cannot fire
              runbook: Monitoring has gone quiet
      - alertname: NotifyHealthUnknown
        eval_time: 25m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: *unknown}

  - name: senders in trouble
    interval: 1m
    input_series:
      - {series: 'up{job="notify-sender", instance="a"}', values: 0x10}
      - {series: 'notify_sender_healthy{instance="b", component="database"}', values: 0x10}
    alert_rule_test:
      - alertname: NotifySenderDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: notify-sender, instance: a}
            exp_annotations: {summary: sender a does not answer, runbook: A sender waits or exits}
      - alertname: NotifySenderWaiting
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, component: database}
            exp_annotations: {summary: sender b cannot use the database; its /health says why, runbook: A sender waits or exits}
