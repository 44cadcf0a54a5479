-- pg_cron is only the clock. Its jobs are identical runners, each of which wakes once a minute and
-- makes whatever runs are due, so a slow command holds up only its own runner.

CREATE UNLOGGED TABLE notify_ext.cron_event (
    event text PRIMARY KEY,  -- tick, or prune
    at    timestamptz NOT NULL
);

CREATE FUNCTION notify_ext.session_role() RETURNS regrole
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_session_role';

-- Whether `event` was last noted longer ago than `period`; if so, it is noted now.
CREATE FUNCTION notify_ext.note_cron_event(event text, period interval) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
BEGIN
    IF EXISTS (SELECT FROM notify_ext.cron_event e WHERE e.event = $1 AND e.at > now() - period) THEN
        RETURN false;
    END IF;
    INSERT INTO notify_ext.cron_event VALUES ($1, now()) ON CONFLICT (event) DO UPDATE SET at = excluded.at;
    RETURN true;
END
$$;

-- An attempt is committed before it starts, so that a command that ends its session ends only one runner.
-- A procedure that commits can have no SET clause; the runner's job sets search_path.
CREATE PROCEDURE notify_ext.run_due_schedules() LANGUAGE plpgsql AS $$
DECLARE
    key text;
BEGIN
    PERFORM notify_ext.note_cron_event('tick', '10 seconds');
    PERFORM notify_ext.prune_run_log();
    WHILE NOT notify_ext.is_restored() LOOP
        UPDATE notify_ext.schedule SET tried_at = clock_timestamp()
        WHERE folded_name = (SELECT folded_name FROM notify_ext.schedule
                             WHERE next_run <= clock_timestamp()
                               AND (tried_at IS NULL OR tried_at < clock_timestamp() - interval '30 seconds')
                             ORDER BY tried_at NULLS FIRST, next_run LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING folded_name INTO key;
        EXIT WHEN NOT FOUND;
        COMMIT;
        PERFORM notify_ext.run_schedule(key, clock_timestamp(), true);
        COMMIT;
    END LOOP;
END
$$;

-- The job outlives DROP EXTENSION, and then removes itself if pg_cron's tables are within reach.
CREATE FUNCTION notify_ext.runner_command() RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN 'DO $$BEGIN SET search_path = pg_catalog, pg_temp; '
        || 'SET default_transaction_isolation = ''read committed''; COMMIT; '
        || 'IF EXISTS (SELECT FROM pg_extension WHERE extname = ''notify_ext'') THEN CALL notify_ext.run_due_schedules(); '
        || 'ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = ''pg_cron'') THEN '
        || 'DELETE FROM cron.job_run_details WHERE command = current_query() AND database = current_database(); '
        || 'DELETE FROM cron.job WHERE command = current_query() AND database = current_database(); END IF; END$$';

-- NULL unless pg_cron is loaded.
CREATE FUNCTION notify_ext.cron_database() RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN NOT 'NO_SHOW_ALL' = ANY (pg_settings_get_flags('cron.database_name'))
                THEN current_setting('cron.database_name', true) END;

CREATE FUNCTION notify_ext.has_cron_tables() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN notify_ext.cron_database() = current_database() AND EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_cron');

-- pg_cron's own default, TCP to localhost, asks for a password under a stock pg_hba.conf. The socket
-- lets in the role that initdb made, which is named after the server's account.
CREATE FUNCTION notify_ext.runner_login(OUT host text, OUT port integer, OUT role text)
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(nullif(current_setting('cron.host'), 'localhost'),
                    nullif(btrim(split_part(current_setting('unix_socket_directories'), ',', 1), ' "'), ''), 'localhost'),
           current_setting('port')::integer,
           (SELECT rolname::text FROM pg_roles WHERE rolsuper AND rolcanlogin ORDER BY oid LIMIT 1);
$$;

-- One runner for each schedule, up to eight. This also repairs jobs that came from another server's dump.
CREATE FUNCTION notify_ext.arrange_runners() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text[];
    login record;
    ours CONSTANT text := '^notify_ext runner \d$';
BEGIN
    IF notify_ext.has_cron_tables() IS NOT TRUE THEN
        RETURN;
    END IF;
    wanted := ARRAY(SELECT 'notify_ext runner ' || row_number() OVER () FROM notify_ext.schedule LIMIT 8);
    login := notify_ext.runner_login();
    PERFORM cron.unschedule(jobid) FROM cron.job
    WHERE jobname ~ ours AND username IN (SELECT rolname FROM pg_roles WHERE rolsuper)
      AND (jobname <> ALL (wanted) OR (command, database, username, nodename, nodeport) <>
           (notify_ext.runner_command(), current_database(), login.role, login.host, login.port));
    wanted := ARRAY(SELECT unnest(wanted) EXCEPT SELECT jobname::text FROM cron.job WHERE username = login.role ORDER BY 1);
    IF wanted <> '{}' THEN
        PERFORM cron.schedule_in_database(name, '* * * * *', notify_ext.runner_command(), current_database(), login.role)
        FROM unnest(wanted) AS name;
        UPDATE cron.job SET (nodename, nodeport) = (login.host, login.port)
        WHERE jobname = ANY (wanted) AND username = login.role;
    END IF;
END
$$;

-- What to run in pg_cron's database when that is another, whose tables cannot be reached from here.
CREATE FUNCTION notify_ext.remote_setup() RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(
        'CREATE EXTENSION IF NOT EXISTS pg_cron; '
        'SELECT cron.schedule_in_database(''notify_ext '' || n || %1$L, ''* * * * *'', $job$%2$s$job$, %3$L, %4$L) '
        'FROM generate_series(1, 4) n; '
        'SELECT cron.schedule_in_database(''notify_ext log'', ''0 * * * *'', $job$DELETE FROM cron.job_run_details '
        'WHERE command LIKE ''%%notify_ext.run_due_schedules%%'' '
        'AND coalesce(coalesce(end_time, start_time) < now() - interval ''1 day'', status = ''failed'')$job$, '
        'current_database(), %4$L); '
        'UPDATE cron.job SET nodename = %5$L WHERE jobname = ''notify_ext log'' OR (jobname LIKE ''notify_ext %%'' AND database = %3$L);',
        ' for ' || current_database(), notify_ext.runner_command(), current_database(), role, host)
    FROM notify_ext.runner_login();
$$;

CREATE FUNCTION notify_ext.cron_missing() RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN notify_ext.cron_database() IS NULL THEN
            format('Install pg_cron (on Debian, postgresql-%s-cron), add it to shared_preload_libraries, set '
                   'cron.database_name = %L, restart the server, and run CREATE EXTENSION pg_cron',
                   current_setting('server_version_num')::integer / 10000, current_database())
        WHEN notify_ext.cron_database() = current_database() AND NOT notify_ext.has_cron_tables() THEN
            'As a superuser, run CREATE EXTENSION pg_cron'
    END;
$$;

CREATE FUNCTION notify_ext.cron_elsewhere() RETURNS text
    LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('pg_cron lives in database "%s", and has not called this one lately. '
                  'Run this there once, as a superuser: %s', notify_ext.cron_database(), notify_ext.remote_setup())
    WHERE notify_ext.cron_database() <> current_database()
      AND NOT EXISTS (SELECT FROM notify_ext.cron_event WHERE event = 'tick' AND at > clock_timestamp() - interval '3 minutes');
$$;

CREATE FUNCTION notify_ext.require_cron() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF notify_ext.cron_missing() IS NOT NULL THEN
        RAISE EXCEPTION 'schedules need pg_cron'
            USING ERRCODE = 'object_not_in_prerequisite_state', HINT = notify_ext.cron_missing() || '.';
    ELSIF notify_ext.cron_elsewhere() IS NOT NULL THEN
        RAISE WARNING 'the schedule is saved, but pg_cron does not run it yet' USING HINT = notify_ext.cron_elsewhere();
    END IF;
    PERFORM notify_ext.arrange_runners();
END
$$;

-- Runners call this, as upkeep may not be running; and so does upkeep, as runners may fail to start.
CREATE FUNCTION notify_ext.prune_run_log() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$
BEGIN
    IF notify_ext.has_cron_tables() AND notify_ext.note_cron_event('prune', '1 hour') THEN
        DELETE FROM cron.job_run_details
        WHERE command = notify_ext.runner_command()
          AND coalesce(coalesce(end_time, start_time) < now() - interval '1 day', status = 'failed');  -- no time: never began
    END IF;
EXCEPTION WHEN OTHERS THEN
    NULL;  -- it must not stop the runs or the chores
END
$$;

-- A chore of tidy(). It keeps out of a restore, which brings jobs of its own.
CREATE FUNCTION notify_ext.tend_schedules() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = on AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM notify_ext.schedule) OR notify_ext.is_restored() THEN
        RETURN false;
    END IF;
    -- A dropped role's number could come to mean another role.
    UPDATE notify_ext.schedule SET creator = NULL
    WHERE folded_name IN (SELECT folded_name FROM notify_ext.schedule
                          WHERE creator::oid NOT IN (SELECT oid FROM pg_roles) FOR UPDATE SKIP LOCKED);
    BEGIN
        PERFORM notify_ext.arrange_runners();
    EXCEPTION WHEN OTHERS THEN
        NULL;  -- pg_cron's trouble must not stop the other chores; notify_health shows runs that are late
    END;
    PERFORM notify_ext.prune_run_log();
    RETURN false;
END
$$;

CREATE FUNCTION notify_ext.cron_problem() RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF notify_ext.cron_missing() IS NOT NULL THEN
        RETURN 'schedules need pg_cron. ' || notify_ext.cron_missing();
    ELSIF NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'pg_cron launcher') THEN
        RETURN 'pg_cron''s launcher is not running. Restart the server; before version 1.6.1 nothing else brings it back';
    ELSIF notify_ext.is_restored() THEN
        RETURN 'this database was restored from a dump, and runs no schedule until SELECT notify_resume(''*'')';
    ELSIF NOT notify_ext.has_cron_tables() THEN
        RETURN notify_ext.cron_elsewhere();
    END IF;
    RETURN (SELECT format('pg_cron cannot start its job (%s). Let role %I connect through %s without a password '
                          '(in pg_hba.conf: local all %2$I peer), or set cron.use_background_workers = on',
                          return_message, role, host)
            FROM (SELECT * FROM cron.job_run_details WHERE command = notify_ext.runner_command()
                    AND status IN ('succeeded', 'failed') ORDER BY runid DESC LIMIT 1) latest,
                 notify_ext.runner_login()
            WHERE return_message IN ('connection failed', 'job startup timeout'));
END
$$;

CREATE FUNCTION notify_ext.schedule_health(OUT component text, OUT ok boolean, OUT detail text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO' AS $$
DECLARE
    total bigint;
    problems text;
BEGIN
    SELECT count(*), string_agg(format('"%s" ', s.name) || CASE
        WHEN NOT notify_ext.role_exists(s.creator) THEN
            'was saved by a role that has been dropped. Save it again, or unschedule it'
        WHEN s.error_code IS NOT NULL THEN
            format('failed with SQLSTATE %s%s. Fix its command; see notify_schedules', s.error_code,
                   CASE WHEN pg_has_role(notify_ext.session_role(), s.creator, 'USAGE') THEN ': ' || s.error END)
        WHEN s.next_run < clock_timestamp() - interval '3 minutes' THEN
            format('has been due for %s. ', notify_ext.age_text(s.next_run)) || CASE
                WHEN s.tried_at IS NOT NULL THEN 'Its run began and has not finished; look for it in pg_stat_activity'
                ELSE 'No runner has come for it; see cron.job and cron.job_run_details'
            END
        WHEN s.last_missed > greatest(s.last_run, clock_timestamp() - interval '1 day') THEN
            format('missed its run of %s by more than catch_up. Run its command by hand if it still matters', s.last_missed)
        END, '; ' ORDER BY s.folded_name)
    INTO total, problems FROM notify_ext.schedule s;
    problems := nullif(concat_ws('; ', problems, CASE WHEN total > 0 THEN notify_ext.cron_problem() END), '');
    component := 'schedules';
    ok := problems IS NULL;
    detail := coalesce(problems, nullif(total, 0) || ' on time', 'there are no schedules');
END
$$;
