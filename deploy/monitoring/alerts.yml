# `runbook` is a heading of docs/runbook.md. To test: promtool test rules alerts_test.yml
groups:
  - name: notify_ext
    rules:
      - alert: NotifyDeliveryBroken
        expr: min by (instance, database, component) (sql_notify_health{col="ok", component=~"gate|sender|fcm"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.database }}: see the {{ $labels.component }} row of notify_health"
          runbook: Nothing is being sent

      - alert: NotifyUrgentLate
        expr: min by (instance, database) (sql_notify_health{col="ok", component="urgent lane"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.database }}: urgent notifications have waited over two leases"
          runbook: Pushes are late

      - alert: NotifyDegraded
        expr: min by (instance, database, component) (sql_notify_health{col="ok", component!~"gate|sender|fcm|urgent lane|pauses"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}: see the {{ $labels.component }} row of notify_health"
          runbook: Start here

      - alert: NotifyLeftPaused
        expr: min by (instance, database) (sql_notify_health{col="ok", component="pauses"}) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}: something has been paused for an hour"
          runbook: Nothing is being sent

      # Not increase(): notify_retry() lowers the count, which it would take for a restart.
      - alert: NotifyDeadNotifications
        expr: |
          sum by (instance, database) (delta(sql_notify_status{status="DEAD"}[30m]))
            > 0.01 * sum by (instance, database) (delta(sql_notify_status{status=~"SENT|DEAD"}[30m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}: over 1% of notifications end DEAD"
          runbook: Notifications end DEAD

      - alert: NotifyHealthUnknown
        expr: |
          max by (instance, database) (changes(sql_notify_health{col="read_at"}[3m])) == 0
            or absent(sql_notify_health)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: notify_health is not being read, so its alerts cannot fire
          runbook: Monitoring has gone quiet

      - alert: NotifySenderDown
        expr: up{job="notify-sender"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "sender {{ $labels.instance }} does not answer"
          runbook: A sender waits or exits

      - alert: NotifySenderWaiting
        expr: notify_sender_healthy{component="database"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "sender {{ $labels.instance }} cannot use the database; its /health says why"
          runbook: A sender waits or exits

      - alert: NotifyRequestsFailing
        expr: |
          sum by (job) (rate(notify_sender_requests_total{outcome=~"retry|rejected"}[10m]))
            / sum by (job) (rate(notify_sender_requests_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to FCM fail"
          runbook: Notifications end DEAD
