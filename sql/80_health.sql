-- notify_health: a function for each stage, which says what is wrong and what to do.

CREATE TYPE notify_ext.finding AS (component text, ok boolean, detail text);

CREATE FUNCTION notify_ext.worker_state(OUT pid integer, OUT seen_at timestamptz, OUT problem text, OUT kafka_problem text)
    LANGUAGE c AS 'MODULE_PATHNAME', 'notify_worker_state';
CREATE FUNCTION notify_ext.oldest_due(lane text) RETURNS timestamptz
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_oldest_due';

CREATE FUNCTION notify_ext.age_text(since timestamptz) RETURNS text
    LANGUAGE sql
    RETURN (SELECT CASE WHEN s < 120 THEN s::text || ' s' WHEN s < 7200 THEN (s / 60)::text || ' min'
                        WHEN s < 172800 THEN (s / 3600)::text || ' h' ELSE (s / 86400)::text || ' days' END
            FROM (SELECT floor(extract(epoch FROM clock_timestamp()) - extract(epoch FROM since))::bigint) age (s));

-- A sender reports every two seconds.
CREATE VIEW notify_ext.live_sender AS
SELECT * FROM notify_ext.sender WHERE seen_at > clock_timestamp() - interval '10 seconds';

CREATE FUNCTION notify_ext.sender_problems(component text) RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(senders || ': ' || detail, '; ' ORDER BY senders, detail)
    FROM (SELECT problem ->> 'detail' AS detail, string_agg(s.name, ', ' ORDER BY s.name) AS senders
          FROM notify_ext.live_sender s, jsonb_path_query(s.status, 'lax $.problems[*]') AS problem
          WHERE problem ->> 'component' = component GROUP BY 1) problems;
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
    SELECT 'kafka', s.kafka_brokers = '' OR problem = '', CASE
               WHEN s.kafka_brokers = '' THEN 'no broker is in use; senders take rows straight from Postgres'
               WHEN problem <> '' THEN
                   problem || '. Check the brokers, notify_ext.kafka_brokers and notify_ext.kafka_config_file. '
                           || 'Meanwhile senders take rows from Postgres, a lease late'
               WHEN w.pid = 0 THEN 'nothing is published while the relay is down'
               ELSE 'connected to ' || s.kafka_brokers
           END
    FROM notify_ext.settings() s, notify_ext.worker_state() AS w (pid, seen_at, worker_problem, kafka_problem),
         concat_ws('; ', 'relay: ' || nullif(w.kafka_problem, ''), notify_ext.sender_problems('kafka')) AS problem;
$$;

CREATE FUNCTION notify_ext.sender_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'sender', running > 0 AND mismatched IS NULL, CASE
               WHEN running = 0 THEN
                   'no sender is running'
                   || coalesce('; the last was heard from ' || notify_ext.age_text((SELECT max(seen_at) FROM notify_ext.sender)) || ' ago', '')
                   || '. Start notify-sender; with --check it tests its set-up'
               WHEN s.version <> wanted THEN
                   format('senders wait, as the extension is version %s. Restart the server to load a newer library, '
                          'then run ALTER EXTENSION notify_ext UPDATE', wanted)
               WHEN mismatched IS NOT NULL THEN format('%s, and waits. Run a sender of version %s', mismatched, wanted)
               ELSE format('%s running; rows taken via Kafka: %s, via Postgres: %s', running, via_kafka, via_postgres)
           END
    FROM notify_ext.settings() s, notify_ext.version() AS wanted,
         LATERAL (SELECT count(*) AS running,
                         sum((status ->> 'via_kafka')::bigint) AS via_kafka,
                         sum((status ->> 'via_postgres')::bigint) AS via_postgres,
                         min(format('%s is version %s', name, status ->> 'version'))
                             FILTER (WHERE status ->> 'version' <> wanted) AS mismatched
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
    ELSIF EXISTS (SELECT FROM notify_ext.lane_rate recent WHERE recent.lane = lane_health.lane) THEN
        RETURN (lane || ' lane', lane = 'bulk',
                detail || ', and the backlog is moving. To go faster, add senders or raise their --max-rate');
    END IF;
    RETURN (lane || ' lane', false, detail || ', and nothing is finishing. See the other components, then the senders'' logs');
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

-- Whatever holds back the cleanup horizon keeps every dead row of the queue in place. A transaction
-- that has written does so from any database. Every snapshot taken since is as old, and not to blame.
CREATE FUNCTION notify_ext.horizon_holder() RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH holder (horizon, is_writer, since, remedy) AS (
        SELECT greatest(age(backend_xid), snapshot_age), age(backend_xid) >= coalesce(snapshot_age, 0), xact_start,
               CASE WHEN backend_type = 'walsender' THEN
                        format('the standby behind process %s. End its long queries, or turn off its hot_standby_feedback', pid)
                    ELSE format('process %s. End its transaction, or run SELECT pg_terminate_backend(%1$s)', pid) END
        FROM pg_stat_activity,
             LATERAL (SELECT CASE WHEN datname = current_database() OR datname IS NULL THEN age(backend_xmin) END) s (snapshot_age)
        WHERE pid <> pg_backend_pid() AND leader_pid IS NULL AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
        UNION ALL
        SELECT age(transaction), true, prepared, format('prepared transaction %L. Commit it or roll it back', gid)
        FROM pg_prepared_xacts
        UNION ALL
        SELECT age(xmin), NULL, NULL, format('replication slot %I. Let its standby catch up, or drop it', slot_name)
        FROM pg_replication_slots
    )
    SELECT remedy FROM holder
    WHERE horizon > 0 AND (since < clock_timestamp() - interval '5 minutes' OR horizon > 100000)
    ORDER BY horizon DESC, is_writer IS TRUE DESC, since LIMIT 1;
$$;

CREATE FUNCTION notify_ext.vacuum_health() RETURNS notify_ext.finding
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'vacuum', problem IS NULL, coalesce(problem, 'no old snapshot is bloating the queue')
    FROM pg_stat_get_dead_tuples('notify_ext.work'::regclass) AS dead,
         LATERAL (SELECT CASE
             WHEN dead < 100000 THEN NULL
             WHEN NOT current_setting('autovacuum')::boolean THEN
                 format('the queue has %s dead rows, and autovacuum is off. Turn it on, or run VACUUM notify_ext.work', dead)
             ELSE dead || ' dead rows of the queue cannot be vacuumed, because of ' || notify_ext.horizon_holder()
         END OFFSET 0) vacuum (problem);
$$;

-- It must answer when things are broken, so a check that fails or meets a lock spoils only its own row.
CREATE FUNCTION notify_ext.health() RETURNS SETOF notify_ext.finding
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' SET jit = off AS $$
DECLARE
    component text;
    checker text;
    hint text;
BEGIN
    IF pg_is_in_recovery() THEN
        RETURN NEXT ('standby'::text, true, 'this server is a standby. Delivery runs on the primary, and starts here on promotion'::text);
        RETURN;
    END IF;
    FOR component, checker IN VALUES
        ('gate', 'gate_health()'), ('relay', 'relay_health()'), ('kafka', 'kafka_health()'),
        ('sender', 'sender_health()'), ('fcm', 'fcm_health()'),
        ('urgent lane', 'lane_health(''urgent'')'), ('bulk lane', 'lane_health(''bulk'')'),
        ('pauses', 'pause_health()'), ('schedules', 'schedule_health()'), ('vacuum', 'vacuum_health()')
    LOOP
        BEGIN
            RETURN QUERY EXECUTE 'SELECT * FROM notify_ext.' || checker;
        EXCEPTION
            WHEN lock_not_available THEN
                RETURN NEXT (component, false, 'cannot be checked, as a table of notify_ext is locked. pg_locks shows by whom'::text);
            WHEN OTHERS THEN
                GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
                RETURN NEXT (component, false, concat_ws('. ', 'cannot be checked: ' || SQLERRM, nullif(hint, '')));
        END;
    END LOOP;
END
$$;

CREATE VIEW notify_health AS SELECT * FROM notify_ext.health();

GRANT EXECUTE ON FUNCTION notify_ext.health TO notify_monitor, notify_admin;
GRANT SELECT ON notify_health TO notify_monitor, notify_admin;
