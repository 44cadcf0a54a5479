-- Outcomes by hour and by campaign, read from the tallies and never from the history itself.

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

CREATE VIEW notify_campaigns AS
WITH parts (campaign, unfinished, paused, status, finished, first_at, last_at) AS (
    SELECT campaign, count(*), notify_ext.is_paused(category_id, campaign), NULL::"char", 0, NULL::timestamptz, NULL::timestamptz
    FROM notify_ext.work WHERE campaign <> '' GROUP BY campaign, category_id
    UNION ALL
    SELECT campaign, 0, false, status, count, first_at, last_at FROM notify_ext.finished WHERE campaign <> ''
), totals AS (
    SELECT campaign, sum(unfinished + finished)::bigint AS total, sum(unfinished)::bigint AS unfinished,
           coalesce(sum(finished) FILTER (WHERE status = 's'), 0)::bigint AS sent,
           coalesce(sum(finished) FILTER (WHERE status = 'k'), 0)::bigint AS skipped,
           coalesce(sum(finished) FILTER (WHERE status = 'd'), 0)::bigint AS dead,
           bool_or(paused) AS paused, min(first_at) AS started_at, max(last_at) AS last_at
    FROM parts GROUP BY campaign
)
SELECT campaign, total, unfinished, sent, skipped, dead,
       trunc(100.0 * (total - unfinished) / nullif(total, 0), 1) AS percent_done, rate,
       CASE WHEN unfinished = 0 OR (rate > 0 AND NOT paused)
            THEN ceil(unfinished / greatest(rate, 0.1)) * interval '1 second' END AS time_left,
       paused, started_at, CASE WHEN unfinished = 0 THEN last_at END AS finished_at
FROM totals,
     -- A second, over the last ten or as many as it has run.
     LATERAL (SELECT CASE WHEN last_at > statement_timestamp() - interval '10 seconds' THEN
                         (SELECT round(sum(t.count) / greatest(least(extract(epoch FROM statement_timestamp() - started_at), 10), 1), 1)
                          FROM notify_ext.tally t
                          WHERE t.campaign = totals.campaign AND t.finished_at > statement_timestamp() - interval '10 seconds')
                     ELSE 0 END AS rate OFFSET 0) recent;

GRANT SELECT ON notify_stats, notify_campaigns TO notify_monitor, notify_admin;
