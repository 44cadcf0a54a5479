# For prometheus-sql-exporter. Each query becomes the gauge sql_<name>, with a column in the label col.
jobs:
  - name: notify_ext
    interval: 15s
    # A login that has only notify_monitor.
    connections:
      - postgres://prometheus@/app?host=/var/run/postgresql&sslmode=disable
    queries:
      # The exporter repeats its last answer while it gets no new one; read_at gives that away.
      - name: notify_health
        help: Whether a component is in order, and when that was read.
        labels: [component]
        values: [ok, read_at]
        query: |
          SELECT component, ok::int, extract(epoch FROM now())::float8 AS read_at FROM notify_health
      - name: notify_lanes
        help: Unfinished notifications, the longest wait in seconds, and those finished a second.
        labels: [lane]
        values: [due, sending, later, paused, longest_wait, rate]
        query: |
          SELECT lane, due, sending, later, paused, rate::float8,
                 coalesce(extract(epoch FROM longest_wait), 0)::float8 AS longest_wait
          FROM notify_lanes
      - name: notify_status
        help: Notifications by status. The finished ones count from the installation.
        labels: [status]
        values: [count]
        query: SELECT status, count FROM notify_status
      - name: notify_outcomes
        help: Outcomes of the last 24 hours.
        labels: [category]
        values: [sent, dead, opted_out, rate_limited, no_token, expired, cancelled, digested]
        allow_zero_rows: true
        query: |
          SELECT category, sum(sent) AS sent, sum(dead) AS dead, sum(opted_out) AS opted_out,
                 sum(rate_limited) AS rate_limited, sum(no_token) AS no_token, sum(expired) AS expired,
                 sum(cancelled) AS cancelled, sum(digested) AS digested
          FROM notify_stats WHERE hour > now() - interval '24 hours' GROUP BY category
      - name: notify_delay
        help: Seconds from due to sent, in the latest hour that has any.
        labels: [category]
        values: [mean, max]
        allow_zero_rows: true
        query: |
          SELECT DISTINCT ON (category) category, extract(epoch FROM mean_delay)::float8 AS mean,
                 extract(epoch FROM max_delay)::float8 AS max
          FROM notify_stats WHERE hour > now() - interval '2 hours' AND sent > 0 ORDER BY category, hour DESC
      - name: notify_campaigns
        help: Campaigns that are under way or ended in the last hour.
        labels: [campaign]
        values: [percent_done, unfinished]
        allow_zero_rows: true
        query: |
          SELECT campaign, percent_done::float8, unfinished FROM notify_campaigns
          WHERE unfinished > 0 OR finished_at > now() - interval '1 hour'
