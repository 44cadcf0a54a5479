\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
CREATE TABLE runs (at timestamptz, note text DEFAULT current_user);
CREATE TABLE secret (word text);
CREATE ROLE ann IN ROLE notify_admin;
CREATE ROLE bob IN ROLE notify_admin;
GRANT ALL ON runs TO ann, bob;

SELECT refuses(format('SELECT notify_schedule(''job'', ''SELECT 1'', %s)', arguments), '22023', pattern, arguments || ' is refused')
FROM (VALUES ($$days => '{mon}'$$, '%either at or every'),
             ($$at => '{20:00}', every => '1 hour'$$, '%either at or every'),
             ($$at => '{}'$$, 'at must%'),
             ($$at => '{20:00,NULL}'$$, 'at must%'),
             ($$at => '{24:00}'$$, 'at must%'),
             ($$every => '30 seconds'$$, 'every must%'),
             ($$every => '1 month'$$, 'every must%'),
             ($$every => '1 week', days => '{sun}'$$, 'days cannot%'),
             ($$at => '{20:00}', days => '{}'$$, 'days is empty'),
             ($$at => '{20:00}', days => '{sundy}'$$, '%"sundy"'),
             ($$at => '{20:00}', days => '{NULL}'$$, 'a day cannot%'),
             ($$at => '{20:00}', catch_up => '-1 hour'$$, 'catch_up must%'),
             ($$at => '{20:00}', time_zone => 'Asia/Soul'$$, '%"Asia/Soul"%'),
             ($$at => '{20:00}', time_zone => 'UTC+9'$$, '%"UTC+9"%')) AS mistake (arguments, pattern);
SET ROLE ann;
SELECT throws_ok(format('SELECT notify_schedule(''job'', %L, ''{20:00}'')', command), state, NULL,
                 format('the command %L is refused', command))
FROM (VALUES (NULL, '22004'), (' -- nothing', '22023'), ('SELEC 1', '42601'), ('SELECT nope()', '42883'), ('CALL nope($1)', '42883'),
             ('SELECT 1; TABLE nope', '42P01'), ('SELECT $2', '42P02'), ('DO $$BEGIN RETRUN; END;$$', '42601'),
             ('SELECT 1; COMMIT', '0A000'), ('VACUUM', '0A000'), ('RESET ROLE', '0A000'),
             ('SELECT 1; TABLE secret', '42501'), ('SELECT pg_reload_conf()', '42501')) AS mistake (command, state);
SET ROLE notify_app;
SELECT throws_ok($$SELECT notify_schedule('job', 'SELECT 1', '{20:00}')$$, '42501', NULL, 'an app role cannot schedule');
RESET ROLE;

SELECT EXISTS (SELECT FROM pg_settings WHERE name = 'cron.database_name') AS has_cron \gset
\if :has_cron

-- The runs made from one moment to another, by a look every half hour, as UTC.
CREATE FUNCTION made(first timestamptz, last timestamptz) RETURNS text LANGUAGE sql AS $$
    SELECT count(*) FROM notify_run_schedules('job', first - interval '1 second');
    SELECT string_agg(to_char(r.scheduled_at AT TIME ZONE 'UTC', 'DD HH24:MI'), ', ')
    FROM generate_series(first, last, '30 minutes') AS look, notify_run_schedules('job', look) r;
$$;
-- Saves a schedule, runs it once, removes it, and gives its error.
CREATE FUNCTION error_of(command text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    due timestamptz := notify_schedule('once', command, '{20:00}');
    result text := (SELECT coalesce(error, 'none') FROM notify_run_schedules('once', due));
BEGIN
    PERFORM notify_unschedule('once');
    RETURN result;
END
$$;

SELECT notify_schedule(' Job ', 'SELECT 1', '{21:00,20:00,21:00}', '{SUNDAY," Mon",sun}', time_zone => 'asia/seoul') \gset
SELECT gives('SELECT name, creator, at, days, time_zone, catch_up FROM notify_schedules',
             '(Job,postgres,"{20:00:00,21:00:00}","{mon,sun}",Asia/Seoul,01:00:00)', 'a schedule is stored in one spelling');
SELECT is(made('2040-03-01Z', '2040-03-08Z'), '04 11:00, 04 12:00, 05 11:00, 05 12:00', 'it runs on its local days and times');
SELECT notify_schedule('job', 'SELECT 1', '{01:30,02:30}', time_zone => 'America/New_York') \gset
SELECT is(made('2040-03-11Z', '2040-03-13Z'), '11 06:30, 11 07:00, 12 05:30, 12 06:30', 'a time that clocks skip runs at the jump');
SELECT is(made('2040-11-04Z', '2040-11-06Z'), '04 05:30, 04 07:30, 05 06:30, 05 07:30', 'a time that comes twice runs once');
SELECT notify_schedule('job', 'SELECT 1', every => '1 hour', time_zone => 'America/New_York') \gset
SELECT is(made('2041-11-03 04:00Z', '2041-11-03 07:00Z'), '03 04:00, 03 05:00, 03 06:00, 03 07:00', 'an hourly one keeps its pace');
SELECT ok(notify_unschedule('JOB'), 'unschedule removes it');
SELECT ok(NOT notify_unschedule('job'), 'and says when there was none');
SELECT refuses($$SELECT notify_run_schedules('job')$$, '42704', '%"job"', 'running an unknown schedule is refused');

SELECT notify_schedule('job', 'INSERT INTO runs VALUES ($1); SELECT 1 / count(*) FROM secret', '{20:00}') \gset
SELECT is_empty('SELECT * FROM notify_run_schedules()', 'nothing runs before its time');
SELECT gives($$SELECT error FROM notify_run_schedules(as_of => '2040-03-01 20:00Z')$$, '("division by zero")', 'a run can fail');
SELECT is_empty('TABLE runs', 'and then leaves nothing');
SELECT is(last_error, 'division by zero', 'but its error') FROM notify_schedules;
INSERT INTO secret VALUES ('x');
SELECT count(*) FROM notify_run_schedules(as_of => '2040-03-01 20:59Z') \gset
SELECT is(array_agg(at), '{2040-03-01 20:00Z}', 'it is tried again, for its scheduled time') FROM runs;
SELECT is(last_error, NULL, 'which clears the error') FROM notify_schedules;
SELECT is(notify_schedule('job', command, at), '2040-03-02 20:00Z', 'saving it again repeats nothing') FROM notify_schedules;

CREATE SCHEMA app;
CREATE VIEW app.place AS SELECT 'app' AS word;
SET search_path = app, public;
SELECT notify_schedule('job', $$INSERT INTO runs SELECT $1, word || ' ' || $1 FROM place$$, '{05:00}', time_zone => 'Asia/Seoul') \gset
RESET search_path;
CREATE TEMP VIEW place AS SELECT 'temp' AS word;
SET TimeZone = 'America/Los_Angeles';
SET DateStyle = 'German';
SELECT count(*) FROM notify_run_schedules(as_of => '2040-04-01 20:00Z') \gset
SELECT is(note, 'app 2040-04-02 05:00:00+09', 'a command has its own search_path, zone and date style') FROM runs ORDER BY at DESC LIMIT 1;
SELECT is(current_setting('TimeZone'), 'America/Los_Angeles', 'and the caller keeps its own');
RESET TimeZone;
RESET DateStyle;
SELECT notify_unschedule('job') \gset

TRUNCATE runs;
CREATE TABLE watched (n integer);
GRANT ALL ON watched TO ann;
CREATE FUNCTION note_role() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO runs DEFAULT VALUES; RETURN NULL; END';
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON watched INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_role();
SET ROLE ann;
SELECT is(error_of('INSERT INTO watched VALUES (1)'), 'none', 'a command may write to a table with a deferred trigger');
SELECT gives('SELECT note FROM runs', '(ann)', 'which has run by its end, as the creator');
SELECT alike(error_of(format('DO $$BEGIN %s; END$$', statement)), pattern, statement || ' fails in a command')
FROM (VALUES ('PERFORM FROM secret', 'permission denied%'),
             ('RESET ROLE', 'cannot set parameter "role"%'),
             ('SET ROLE postgres', 'cannot set parameter "role"%'),
             ('RESET SESSION AUTHORIZATION', 'cannot set parameter "session_authorization"%'),
             ('SET CONSTRAINTS ALL DEFERRED; INSERT INTO watched VALUES (2)', 'cannot fire deferred trigger%'),
             ('CREATE TEMP TABLE t ()', 'cannot create temporary table%'),
             ('CREATE DOMAIN pg_temp.d AS integer', '%temporary%'),
             ('CREATE COLLATION pg_temp.c FROM "C"', '%temporary%'),
             ('PREPARE p AS SELECT 1', 'cannot execute PREPARE%'),
             ('ASSERT false', 'assertion failed')) AS attempt (statement, pattern);
SELECT is(error_of($$SELECT set_config('application_name', 'left behind', false)$$), 'none', 'a command may change a setting');
SELECT isnt(current_setting('application_name'), 'left behind', 'for itself alone');
SELECT notify_schedule('parent', $$SELECT notify_schedule('child', 'SELECT 1', '{20:00}'), notify_unschedule('parent')$$, '{20:00}') \gset
RESET ROLE;
SELECT count(*) FROM notify_run_schedules('parent', '2040-03-01 20:00Z') \gset
SELECT gives('SELECT name, creator FROM notify_schedules', '(child,ann)', 'what a command schedules belongs to its creator');

SET ROLE ann;
SELECT notify_schedule('child', $$DO 'BEGIN RAISE ''private''; END'$$, '{20:00}') \gset
SELECT count(*) FROM notify_run_schedules(as_of => '2040-03-01 20:00Z') \gset
SELECT ok(command LIKE '%private%' AND last_error = 'private', 'a creator sees command and error') FROM notify_schedules;
SELECT alike(detail, '"child" failed with SQLSTATE P0001: private%', 'in notify_health too') FROM notify_health WHERE component = 'schedules';
SET ROLE notify_monitor;
SELECT gives('SELECT name, command, last_error FROM notify_schedules', '(child,,"SQLSTATE P0001")', 'a monitor sees neither');
SELECT ok(NOT ok AND detail NOT LIKE '%private%', 'nor in notify_health') FROM notify_health WHERE component = 'schedules';
SET ROLE bob;
SELECT gives('SELECT command, last_error FROM notify_schedules', '(,"SQLSTATE P0001")', 'nor does another admin');
SELECT refuses('SELECT ' || call, '42501', '%belongs to role ann', 'who is refused ' || call)
FROM unnest(ARRAY[$$notify_schedule('child', 'SELECT 1', '{20:00}')$$, $$notify_unschedule('child')$$,
                  $$notify_run_schedules('child')$$]) AS call;
SELECT is_empty($$SELECT * FROM notify_run_schedules(as_of => '2040-03-01 20:00Z')$$, 'and runs only schedules of its own');
RESET ROLE;

DROP OWNED BY ann;
DROP ROLE ann;
CREATE ROLE ann;
SELECT alike(error, '%has been dropped', 'a dropped creator''s schedule does not pass to a namesake')
FROM notify_run_schedules(as_of => '2040-03-01 20:00Z');
SET ROLE bob;
SELECT ok(notify_unschedule('child'), 'and any admin may remove it');
RESET ROLE;

\else
SELECT refuses($$SELECT notify_schedule('job', 'SELECT 1', '{20:00}')$$, '55000', '%pg_cron', 'a schedule needs pg_cron');
\endif
SELECT * FROM finish();
