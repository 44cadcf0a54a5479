-- notify_health: a function for each stage, which says what is wrong and what to do.

CREATE TYPE notify_ext.finding AS (component text, ok boolean, detail text);

CREATE FUNCTION notify_ext.worker_state(OUT pid integer, OUT seen_at timestamptz, OUT problem text, OUT kafka_problem text)
    LANGUAGE c AS 'MODULE_PATHNAME', 'notify_worker_state';
CREATE FUNCTION notify_ext.oldest_due(lane text) RETURNS timestamptz
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_oldest_due';

CREATE FUNCTION notify_ext.age_text(since timestamptz) RETURNS text
    LANGUAGE sql
    RETURN floor(extract(epoch FROM clock_timestamp() - since))::text || ' s';

-- A sender reports every two seconds.
CREATE VIEW notify_ext.live_sender AS
SELECT * FROM notify_ext.sender WHERE seen_at > clock_timestamp() - interval '10 seconds';

CREATE FUNCTION notify_ext.sender_problems(component text) RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(format('%s: %s', s.name, problem ->> 'detail'), '; ' ORDER BY s.name)
    FROM notify_ext.live_sender s, jsonb_path_query(s.status, 'lax $.problems[*]') AS problem
    WHERE problem ->> 'component' = component;
$$;

CREATE FUNCTION notify_ext.gate_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'gate', enabled,
           CASE WHEN enabled THEN 'delivery is on'
                ELSE 'delivery is off; notifications wait. Run ALTER SYSTEM SET notify_ext.enabled = on, then SELECT pg_reload_conf()'
           END
    FROM notify_ext.settings();
$$;

CREATE FUNCTION notify_ext.relay_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'relay', problem IS NULL, coalesce(problem, 'running as process ' || pid)
    FROM (SELECT w.pid, CASE
              WHEN NOT s.preloaded THEN
                  'the library is not preloaded. Add notify_ext to shared_preload_libraries and restart the server'
              WHEN s.database <> current_database() THEN
                  format('the worker serves database "%s". Set notify_ext.database = %L and restart the server',
                         s.database, current_database())
              WHEN w.pid = 0 THEN
                  'the worker is not running. See the server log; if it has no free slot, raise max_worker_processes'
              WHEN w.problem <> '' THEN w.problem
              WHEN w.seen_at < clock_timestamp() - interval '30 seconds' THEN
                  format('the worker has been stuck for %s. Run SELECT pg_terminate_backend(%s); it restarts',
                         notify_ext.age_text(w.seen_at), w.pid)
          END AS problem
          FROM notify_ext.settings() s, notify_ext.worker_state() w) relay;
$$;

CREATE FUNCTION notify_ext.kafka_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'kafka', problem = '', CASE
               WHEN problem <> '' THEN
                   problem || '. Check the brokers, notify_ext.kafka_brokers and notify_ext.kafka_config_file. '
                           || 'Meanwhile senders take rows from Postgres, a lease late'
               WHEN s.kafka_brokers = '' THEN 'no broker is in use; senders take rows straight from Postgres'
               ELSE 'connected to ' || s.kafka_brokers
           END
    FROM notify_ext.settings() s, (SELECT kafka_problem FROM notify_ext.worker_state()) w,
         concat_ws('; ', 'relay: ' || nullif(w.kafka_problem, ''), notify_ext.sender_problems('kafka')) AS problem;
$$;

CREATE FUNCTION notify_ext.sender_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'sender', running > 0 AND mismatched IS NULL, CASE
               WHEN mismatched IS NOT NULL THEN format('%s, and waits. Run a sender of version %s', mismatched, version)
               WHEN running = 0 THEN 'no sender is running. Start notify-sender; with --check it tests its set-up'
               ELSE format('%s running; rows taken via Kafka: %s, via Postgres: %s', running, via_kafka, via_postgres)
           END
    FROM notify_ext.settings(),
         LATERAL (SELECT count(*) AS running,
                         sum((status ->> 'via_kafka')::bigint) AS via_kafka,
                         sum((status ->> 'via_postgres')::bigint) AS via_postgres,
                         min(format('%s is version %s', name, status ->> 'version'))
                             FILTER (WHERE status ->> 'version' <> version) AS mismatched
                  FROM notify_ext.live_sender) senders;
$$;

CREATE FUNCTION notify_ext.fcm_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'fcm', problem IS NULL, coalesce(problem, 'no sender reports a problem')
    FROM notify_ext.sender_problems('fcm') AS problem;
$$;

-- A row is late after two leases, by when the path around Kafka should have taken it too.
-- A bulk backlog that is moving is what the lane is for.
CREATE FUNCTION notify_ext.lane_health(lane text) RETURNS notify_ext.finding
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    oldest timestamptz := notify_ext.oldest_due(lane);
    detail text := 'the oldest notification has been due for ' || notify_ext.age_text(oldest);
BEGIN
    IF oldest IS NULL OR oldest > clock_timestamp() THEN
        RETURN (lane || ' lane', true, 'nothing is due'::text);
    ELSIF oldest > clock_timestamp() - 2 * (notify_ext.settings()).lease THEN
        RETURN (lane || ' lane', true, detail);
    ELSIF EXISTS (SELECT FROM (SELECT DISTINCT category_id, campaign FROM notify_ext.tally) recent
                  WHERE notify_ext.lane_of(recent.category_id, recent.campaign) = lane) THEN
        RETURN (lane || ' lane', lane = 'bulk',
                detail || ', and the backlog is moving. To go faster, add senders or raise their --max-rate');
    END IF;
    RETURN (lane || ' lane', false, detail || ', and nothing is finishing. See the other components');
END
$$;

CREATE FUNCTION notify_ext.pause_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'pauses', count(*) = 0 AND NOT notify_ext.is_restored(), CASE
               WHEN notify_ext.is_restored() THEN
                   'this database was restored from a dump, and sends nothing. If it is to take over, run SELECT notify_resume(''*'')'
               WHEN count(*) = 0 THEN 'nothing is paused'
               ELSE 'paused: ' || string_agg(
                        concat_ws(' ', coalesce('category ' || c.name, 'every category'), 'in campaign ' || p.campaign,
                                  'for', notify_ext.age_text(p.since)), ', ' ORDER BY p.since)
                    || '. notify_resume() ends a pause'
           END
    FROM notify_ext.pause p
    LEFT JOIN notify_ext.category c ON c.id = p.category_id;
$$;

-- Whatever holds back the cleanup horizon keeps every dead row of the queue in place.
CREATE FUNCTION notify_ext.vacuum_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH holder (horizon, since, remedy) AS (
        SELECT greatest(age(backend_xmin), age(backend_xid)), xact_start,
               format('process %s (%s). End its transaction, or run SELECT pg_terminate_backend(%1$s)', pid, backend_type)
        FROM pg_stat_activity
        WHERE (datname = current_database() OR backend_type = 'walsender')
          AND backend_type <> 'autovacuum worker' AND pid <> pg_backend_pid()
        UNION ALL
        SELECT age(transaction), prepared, format('prepared transaction %L. Commit it or roll it back', gid)
        FROM pg_prepared_xacts WHERE database = current_database()
        UNION ALL
        SELECT age(xmin), NULL, format('replication slot %I. Let its standby catch up, or drop it', slot_name)
        FROM pg_replication_slots
    ), oldest AS (
        SELECT * FROM holder
        WHERE horizon > 0 AND (since < clock_timestamp() - interval '5 minutes' OR horizon > 100000)
        ORDER BY horizon DESC LIMIT 1
    )
    SELECT 'vacuum', oldest.remedy IS NULL OR dead < 100000,
           CASE WHEN oldest.remedy IS NULL OR dead < 100000 THEN 'no old snapshot is bloating the queue'
                ELSE format('%s dead rows of the queue cannot be vacuumed, because of %s', dead, oldest.remedy)
           END
    FROM pg_stat_get_dead_tuples('notify_ext.work'::regclass) AS dead
    LEFT JOIN oldest ON true;
$$;

CREATE FUNCTION notify_ext.health() RETURNS SETOF notify_ext.finding
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RETURN NEXT ('standby'::text, true, 'this server is a standby. Delivery runs on the primary, and starts here on promotion'::text);
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM unnest(ARRAY[
        notify_ext.gate_health(),
        notify_ext.relay_health(),
        notify_ext.kafka_health(),
        notify_ext.sender_health(),
        notify_ext.fcm_health(),
        notify_ext.lane_health('urgent'),
        notify_ext.lane_health('bulk'),
        notify_ext.pause_health(),
        (SELECT ROW(s.*)::notify_ext.finding FROM notify_ext.schedule_health() s),
        notify_ext.vacuum_health()]);
END
$$;

CREATE VIEW notify_health AS SELECT * FROM notify_ext.health();

GRANT EXECUTE ON FUNCTION notify_ext.health TO notify_monitor, notify_admin;
GRANT SELECT ON notify_health TO notify_monitor, notify_admin;
