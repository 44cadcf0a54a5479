-- Outcomes by hour, by lane and by campaign, read from the tallies and never from the history itself.

CREATE VIEW notify_stats AS
SELECT c.name COLLATE notify_ext.any_case AS category, hours.hour, sent, skipped, dead,
       opted_out, rate_limited, no_token, expired, cancelled, digested,
       round(sent::numeric / nullif(sent + dead, 0), 4) AS success_rate,
       round(delay_sum_us / nullif(sent, 0)) * interval '1 microsecond' AS mean_delay,
       CASE WHEN sent > 0 THEN delay_max_us * interval '1 microsecond' END AS max_delay
FROM (SELECT category_id, hour, sum(delay_sum_us) AS delay_sum_us, max(delay_max_us) AS delay_max_us,
             sum(count * (status = 's')::integer)::bigint AS sent,
             sum(count * (status = 'k')::integer)::bigint AS skipped,
             sum(count * (status = 'd')::integer)::bigint AS dead,
             sum(count * (reason = 'o')::integer)::bigint AS opted_out,
             sum(count * (reason = 'r')::integer)::bigint AS rate_limited,
             sum(count * (reason = 'n')::integer)::bigint AS no_token,
             sum(count * (reason = 'e')::integer)::bigint AS expired,
             sum(count * (reason = 'c')::integer)::bigint AS cancelled,
             sum(count * (reason = 'g')::integer)::bigint AS digested
      FROM (SELECT hour, category_id, status, reason, count, delay_sum_us, delay_max_us FROM notify_ext.tally_hour
            UNION ALL
            SELECT date_trunc('hour', finished_at, 'UTC'), category_id, status, reason, count, delay_sum_us, delay_max_us
            FROM notify_ext.tally) tallies
      GROUP BY category_id, hour) hours
JOIN notify_ext.category c ON c.id = hours.category_id;

-- What delivery has finished in the last ten seconds. Cancelling and retrying are not delivery.
CREATE VIEW notify_ext.lane_rate AS
SELECT notify_ext.lane_of(category_id, campaign) AS lane, sum(count) / 10 AS rate
FROM (SELECT category_id, campaign, sum(count) AS count FROM notify_ext.tally
      WHERE finished_at > statement_timestamp() - interval '10 seconds' AND count > 0 AND reason <> 'c'
      GROUP BY category_id, campaign) streams
GROUP BY 1;

CREATE VIEW notify_lanes AS
WITH streams AS MATERIALIZED (
    SELECT notify_ext.lane_of(category_id, campaign) AS lane, count(*) AS count, min(due_at) AS due_at,
           CASE WHEN is_sending THEN 'sending' WHEN notify_ext.is_paused(category_id, campaign) THEN 'paused'
                WHEN is_due THEN 'due' ELSE 'later' END AS kind
    FROM (SELECT *, state = 'g' AS is_sending, due_at <= statement_timestamp() AS is_due FROM notify_ext.live) live
    GROUP BY category_id, campaign, is_sending, is_due
)
SELECT lanes.lane,
       coalesce(sum(count) FILTER (WHERE kind = 'due'), 0)::bigint AS due,
       coalesce(sum(count) FILTER (WHERE kind = 'sending'), 0)::bigint AS sending,
       coalesce(sum(count) FILTER (WHERE kind = 'later'), 0)::bigint AS later,
       coalesce(sum(count) FILTER (WHERE kind = 'paused'), 0)::bigint AS paused,
       statement_timestamp() - min(due_at) FILTER (WHERE kind = 'due') AS longest_wait,
       round(coalesce(min(recent.rate), 0), 1) AS rate
FROM (VALUES ('urgent'), ('bulk')) lanes (lane)
LEFT JOIN streams USING (lane)
LEFT JOIN notify_ext.lane_rate recent USING (lane)
GROUP BY lanes.lane
ORDER BY lanes.lane DESC;

CREATE VIEW notify_campaigns AS
WITH parts (campaign, unfinished, due, last_due_at, paused, status, finished, first_at, last_at) AS (
    SELECT campaign, count(*), count(*) FILTER (WHERE due_at <= (SELECT statement_timestamp())), max(due_at),
           notify_ext.is_paused(category_id, campaign), NULL::"char", 0, NULL::timestamptz, NULL::timestamptz
    FROM notify_ext.live WHERE campaign <> '' GROUP BY campaign, category_id
    UNION ALL
    SELECT campaign, 0, 0, NULL, false, status, count, first_at, last_at FROM notify_ext.finished WHERE campaign <> ''
), totals AS (
    SELECT campaign, sum(unfinished + finished)::bigint AS total, sum(unfinished)::bigint AS unfinished,
           coalesce(sum(finished) FILTER (WHERE status = 's'), 0)::bigint AS sent,
           coalesce(sum(finished) FILTER (WHERE status = 'k'), 0)::bigint AS skipped,
           coalesce(sum(finished) FILTER (WHERE status = 'd'), 0)::bigint AS dead,
           sum(due) AS due, max(last_due_at) AS last_due_at,
           bool_or(paused) AS paused, min(first_at) AS started_at, max(last_at) AS last_at
    FROM parts GROUP BY campaign
)
SELECT campaign, total, unfinished, sent, skipped, dead,
       trunc(100.0 * (total - unfinished) / nullif(total, 0), 1) AS percent_done, rate,
       -- Until the backlog is cleared or the last row comes due, whichever is later.
       CASE WHEN NOT paused AND (due = 0 OR rate > 0)
            THEN justify_hours(ceil(greatest(due / greatest(rate, 0.1),
                                             extract(epoch FROM last_due_at - statement_timestamp()))) * interval '1 second')
       END AS time_left,
       paused, started_at, CASE WHEN unfinished = 0 THEN last_at END AS finished_at
FROM totals,
     -- A second, over the last ten or as many as it has run.
     LATERAL (SELECT CASE WHEN last_at > statement_timestamp() - interval '10 seconds' THEN
                         (SELECT round(sum(t.count) / greatest(least(extract(epoch FROM statement_timestamp() - started_at), 10), 1), 1)
                          FROM notify_ext.tally t
                          WHERE t.campaign = totals.campaign AND t.finished_at > statement_timestamp() - interval '10 seconds')
                     ELSE 0 END AS rate OFFSET 0) recent;

GRANT EXECUTE ON FUNCTION notify_ext.lane_of TO notify_monitor, notify_admin;
GRANT SELECT ON notify_stats, notify_lanes, notify_campaigns TO notify_monitor, notify_admin;
