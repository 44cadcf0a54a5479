-- Schedules: saving them and running them. 65_schedules_cron.sql has pg_cron's part.

CREATE TABLE notify_ext.schedule (
    folded_name text COLLATE "C" PRIMARY KEY,
    name        text NOT NULL,
    creator     regrole,  -- follows a rename, and is dumped by name; NULL once the role is dropped
    command     text NOT NULL,
    search_path text NOT NULL,
    at          time[],
    every       interval,
    days        bigint[],  -- 1 is Monday
    time_zone   text NOT NULL,
    catch_up    interval NOT NULL,
    next_run    timestamptz NOT NULL,  -- the earliest run not yet made
    last_run    timestamptz,
    last_missed timestamptz,
    tried_at    timestamptz,           -- of an attempt that has not succeeded
    error_code  text,
    error       text
);

CREATE FUNCTION notify_ext.schedule_zone(time_zone text) RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_schedule_zone';
CREATE FUNCTION notify_ext.next_run(at bigint[], every interval, days bigint[], time_zone text, after timestamptz)
    RETURNS timestamptz LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_next_run';
CREATE FUNCTION notify_ext.due_run(
    at bigint[], every interval, days bigint[], time_zone text, pending timestamptz, catch_up interval, now timestamptz,
    OUT run timestamptz, OUT missed timestamptz, OUT next timestamptz)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_due_run';
CREATE FUNCTION notify_ext.check_command(creator regrole, search_path text, time_zone text, command text, plan_for timestamptz)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'notify_check_command';
CREATE FUNCTION notify_ext.run_command(creator regrole, search_path text, time_zone text, command text, at timestamptz)
    RETURNS void LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_run_command';

CREATE FUNCTION notify_ext.microseconds(times time[]) RETURNS bigint[]
    LANGUAGE sql IMMUTABLE STRICT
    RETURN ARRAY(SELECT (extract(epoch FROM t) * 1000000)::bigint FROM unnest(times) AS t);

CREATE FUNCTION notify_ext.day_number(day text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names CONSTANT text[] := '{mon,tue,wed,thu,fri,sat,sun,monday,tuesday,wednesday,thursday,friday,saturday,sunday}'::text[];
BEGIN
    RETURN (array_position(names, notify_ext.one_of('a day', coalesce(day, ''), VARIADIC names)) - 1) % 7 + 1;
END
$$;

CREATE FUNCTION notify_ext.check_timetable(s notify_ext.schedule) RETURNS void
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mistake text[] := CASE
        WHEN (s.at IS NULL) = (s.every IS NULL) THEN
            ARRAY['a schedule needs either at or every', 'For example: at => ''{20:00}'', or every => ''10 minutes''.']
        WHEN s.at = '{}' OR (s.at IS NOT NULL AND ('24:00' > ALL (s.at)) IS NOT TRUE) THEN
            ARRAY['at must list times of day, from 00:00 to 23:59', 'For example: at => ''{20:00,21:00}''.']
        WHEN s.every < '1 minute' OR s.every > '366 days' OR date_trunc('month', s.every) <> '0' THEN
            ARRAY['every must be from 1 minute to 366 days, and not in months',
                  'For a monthly job, run daily and let the command look at the date of $1.']
        WHEN s.days = '{}' THEN
            ARRAY['days is empty', 'NULL is every day.']
        WHEN s.days IS NOT NULL AND s.every > '1 day' THEN
            ARRAY['days cannot go with an interval of more than a day', 'Use at with days.']
        WHEN s.catch_up < '0' OR s.catch_up > '366 days' THEN
            ARRAY['catch_up must be from 0 to 366 days', 'For example: ''1 hour''.']
    END;
BEGIN
    IF mistake IS NOT NULL THEN
        RAISE EXCEPTION USING MESSAGE = mistake[1], HINT = mistake[2], ERRCODE = 'invalid_parameter_value';
    END IF;
END
$$;

CREATE FUNCTION notify_ext.role_exists(role regrole) RETURNS boolean
    LANGUAGE sql STABLE RETURN EXISTS (SELECT FROM pg_roles r WHERE r.oid = role);

CREATE FUNCTION notify_ext.check_may_change(caller regrole, s notify_ext.schedule) RETURNS void
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF notify_ext.role_exists(s.creator) AND NOT pg_has_role(caller, s.creator, 'USAGE') THEN
        RAISE EXCEPTION 'schedule "%" belongs to role %', s.name, s.creator
            USING ERRCODE = 'insufficient_privilege', HINT = 'Act as that role, or choose another name.';
    END IF;
END
$$;

CREATE FUNCTION notify_ext.notify_schedule(
    caller regrole, path text, name text, command text, at time[], days text[], every interval, time_zone text,
    catch_up interval)
    RETURNS timestamptz LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    old notify_ext.schedule;
    new notify_ext.schedule;
    run_after timestamptz := clock_timestamp();
BEGIN
    new.name := notify_ext.label(name, 'name');
    IF new.name = '' OR command IS NULL THEN
        RAISE EXCEPTION 'a schedule needs a name and a command' USING ERRCODE = 'null_value_not_allowed';
    END IF;
    new.folded_name := notify_ext.fold(new.name);
    new.creator := caller;
    new.command := command;
    new.search_path := path;
    new.at := CASE WHEN at IS NOT NULL THEN ARRAY(SELECT DISTINCT unnest(at) ORDER BY 1) END;
    new.every := every;
    new.days := CASE WHEN days IS NOT NULL THEN ARRAY(SELECT DISTINCT notify_ext.day_number(unnest(days)) ORDER BY 1) END;
    new.time_zone := notify_ext.schedule_zone(time_zone);
    new.catch_up := coalesce(catch_up, '1 hour');
    PERFORM notify_ext.check_timetable(new);
    new.next_run := notify_ext.next_run(notify_ext.microseconds(new.at), every, new.days, new.time_zone, run_after);
    PERFORM notify_ext.check_command(caller, path, new.time_zone, command, NULL);
    BEGIN
        PERFORM notify_ext.check_command(caller, path, new.time_zone, command, new.next_run);
    EXCEPTION WHEN data_exception THEN
        NULL;  -- the planner worked out a value, and values are a matter for each run
    END;

    -- An unchanged schedule is not locked, so that a migration does not wait for a run.
    SELECT * INTO old FROM notify_ext.schedule s WHERE s.folded_name = new.folded_name;
    IF (old.creator, old.command, old.search_path, old.at, old.every, old.days, old.time_zone, old.catch_up)
       IS DISTINCT FROM (caller, command, path, new.at, every, new.days, new.time_zone, new.catch_up) THEN
        PERFORM notify_ext.check_may_change(caller, old);
        INSERT INTO notify_ext.schedule VALUES (new.*) ON CONFLICT DO NOTHING;
        SELECT * INTO STRICT old FROM notify_ext.schedule s WHERE s.folded_name = new.folded_name FOR UPDATE;
        PERFORM notify_ext.check_may_change(caller, old);
        -- A run that is due stays due if the new timetable has it too, and none that was made comes again.
        IF old.next_run > run_after OR old.next_run <> notify_ext.next_run(
               notify_ext.microseconds(new.at), every, new.days, new.time_zone, old.next_run - interval '1 microsecond') THEN
            old.next_run := notify_ext.next_run(
                notify_ext.microseconds(new.at), every, new.days, new.time_zone, greatest(run_after, old.last_run));
        END IF;
        UPDATE notify_ext.schedule s
        SET (creator, command, search_path, at, every, days, time_zone, catch_up, next_run, tried_at, error_code, error) =
            (caller, command, path, new.at, every, new.days, new.time_zone, new.catch_up, old.next_run, NULL, NULL, NULL)
        WHERE s.folded_name = new.folded_name;
    END IF;
    PERFORM notify_ext.require_cron();
    RETURN old.next_run;
END
$$;

CREATE FUNCTION notify_ext.notify_unschedule(caller regrole, path text, name text) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    old notify_ext.schedule;
BEGIN
    PERFORM path;  -- unused here, but notify_with_caller passes it to every body
    DELETE FROM notify_ext.schedule s WHERE s.folded_name = notify_ext.fold(name) RETURNING * INTO old;
    PERFORM notify_ext.check_may_change(caller, old);
    PERFORM notify_ext.arrange_runners();
    RETURN old.name IS NOT NULL;
END
$$;

-- Makes one run, if one is due. The command's work and the step to the next run commit together.
-- A cancel or a statement_timeout is the schedule's failure when `unattended`, and else the caller's.
CREATE FUNCTION notify_ext.run_schedule(
    key text, as_of timestamptz, unattended boolean, OUT scheduled_at timestamptz, OUT failure text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    s notify_ext.schedule;
    due record;
BEGIN
    SELECT * INTO s FROM notify_ext.schedule WHERE folded_name = key AND next_run <= as_of FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    due := notify_ext.due_run(notify_ext.microseconds(s.at), s.every, s.days, s.time_zone, s.next_run, s.catch_up, as_of);
    scheduled_at := due.run;
    UPDATE notify_ext.schedule
    SET next_run = coalesce(due.run, due.next), last_missed = coalesce(due.missed, last_missed), tried_at = NULL
    WHERE folded_name = key;
    IF due.run IS NULL THEN
        RETURN;
    END IF;
    BEGIN
        IF NOT notify_ext.role_exists(s.creator) THEN
            RAISE EXCEPTION 'the role that saved this schedule has been dropped' USING ERRCODE = 'undefined_object';
        END IF;
        UPDATE notify_ext.schedule SET (next_run, last_run, error_code, error) = (due.next, due.run, NULL, NULL)
        WHERE folded_name = key;
        PERFORM notify_ext.run_command(s.creator, s.search_path, s.time_zone, s.command, due.run);
    EXCEPTION WHEN OTHERS OR assert_failure OR query_canceled THEN
        IF SQLSTATE = '57014' AND NOT unattended THEN
            RAISE;
        END IF;
        failure := left(SQLERRM, 1000);
        UPDATE notify_ext.schedule SET (tried_at, error_code, error) = (clock_timestamp(), SQLSTATE, failure)
        WHERE folded_name = key;
        RAISE LOG 'notify_ext: schedule % failed with SQLSTATE %; see notify_schedules', to_json(s.name), SQLSTATE;
    END;
END
$$;

-- Only the caller's own schedules: a command must not run in a session that a lesser role has prepared.
CREATE FUNCTION notify_ext.notify_run_schedules(caller regrole, path text, only_name text, as_of timestamptz)
    RETURNS TABLE (name text, scheduled_at timestamptz, error text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys text[];
    key text;
    s notify_ext.schedule;
BEGIN
    PERFORM path;  -- as in notify_unschedule
    IF only_name IS NOT NULL THEN
        SELECT * INTO s FROM notify_ext.schedule WHERE folded_name = notify_ext.fold(only_name);
        IF NOT FOUND THEN
            RAISE EXCEPTION 'there is no schedule "%"', left(only_name, 80)
                USING ERRCODE = 'undefined_object', HINT = 'notify_schedules lists them.';
        END IF;
        PERFORM notify_ext.check_may_change(caller, s);
    END IF;
    as_of := coalesce(as_of, clock_timestamp());
    IF NOT isfinite(as_of) THEN
        RAISE EXCEPTION 'as_of must be finite' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    keys := ARRAY(SELECT folded_name FROM notify_ext.schedule
                  WHERE next_run <= as_of AND folded_name = coalesce(s.folded_name, folded_name)
                    AND pg_has_role(caller, coalesce(creator, caller), 'USAGE')
                  ORDER BY folded_name FOR UPDATE);
    LOOP
        SELECT folded_name, schedule.name INTO key, name FROM notify_ext.schedule
        WHERE folded_name = ANY (keys) AND next_run <= as_of ORDER BY next_run, folded_name LIMIT 1;
        EXIT WHEN NOT FOUND;
        SELECT * INTO scheduled_at, error FROM notify_ext.run_schedule(key, as_of, false);
        IF scheduled_at IS NOT NULL THEN
            RETURN NEXT;
        END IF;
        IF error IS NOT NULL THEN
            keys := array_remove(keys, key);
        END IF;
    END LOOP;
END
$$;

CREATE FUNCTION notify_schedule(
    name text, command text, at time[] DEFAULT NULL, days text[] DEFAULT NULL, every interval DEFAULT NULL,
    time_zone text DEFAULT NULL, catch_up interval DEFAULT '1 hour')
    RETURNS timestamptz LANGUAGE c AS 'MODULE_PATHNAME', 'notify_with_caller';
CREATE FUNCTION notify_unschedule(name text)
    RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'notify_with_caller';
CREATE FUNCTION notify_run_schedules(schedule text DEFAULT NULL, as_of timestamptz DEFAULT NULL)
    RETURNS TABLE (name text, scheduled_at timestamptz, error text)
    LANGUAGE c AS 'MODULE_PATHNAME', 'notify_with_caller';

-- A command and its errors may hold users' text, so they are for those who could have written it.
CREATE VIEW notify_schedules AS
SELECT s.name COLLATE notify_ext.any_case AS name, r.rolname::text COLLATE "default" AS creator,
       CASE WHEN is_own THEN s.command END AS command, s.at,
       (SELECT array_agg(('{mon,tue,wed,thu,fri,sat,sun}'::text[])[day] ORDER BY day) FROM unnest(s.days) AS day) AS days,
       s.every, s.time_zone, s.catch_up, s.search_path, s.last_run, s.next_run, s.last_missed,
       CASE WHEN is_own THEN s.error ELSE 'SQLSTATE ' || s.error_code END AS last_error
FROM notify_ext.schedule s
LEFT JOIN pg_roles r ON r.oid = s.creator,
pg_has_role(coalesce(s.creator::oid, 0), 'USAGE') AS is_own;

GRANT EXECUTE ON FUNCTION notify_schedule, notify_unschedule, notify_run_schedules TO notify_admin;
GRANT SELECT ON notify_schedules TO notify_monitor, notify_admin;
