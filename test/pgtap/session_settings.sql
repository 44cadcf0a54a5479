-- The same calls, made and read back under other settings, give the same results.
SELECT no_plan();
SET client_min_messages = error;

-- Look-alikes, for whatever would resolve a name by the caller's search_path.
CREATE SCHEMA trap;
CREATE FUNCTION trap.sprung(text, text) RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'sprung'; END$$;
CREATE OPERATOR trap.= (FUNCTION = trap.sprung, LEFTARG = text, RIGHTARG = text);
CREATE OPERATOR trap.<> (FUNCTION = trap.sprung, LEFTARG = text, RIGHTARG = text);
CREATE FUNCTION trap.now() RETURNS timestamptz LANGUAGE plpgsql AS $$BEGIN RAISE 'sprung'; END$$;
CREATE FUNCTION trap.clock_timestamp() RETURNS timestamptz LANGUAGE plpgsql AS $$BEGIN RAISE 'sprung'; END$$;
CREATE TEMP TABLE category ();
CREATE TEMP TABLE device ();
CREATE TEMP TABLE pg_extension ();

CREATE FUNCTION results_under(setting text, value text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    -- Already the next day in Seoul.
    moment CONSTANT timestamptz := '2999-03-09 16:30Z';
    calendar record;
    switches boolean[];
    results text;
BEGIN
    PERFORM set_config(setting, value, true);
    PERFORM public.notify_define_category('news', 1, ttl => '1 mon 1 day', keep => '36 hours'),
            public.notify_register_device(1, 'token', 'IOS'), public.notify_set_preference(1, 'NEWS', false),
            public.notify_set_user(1, time_zone => 'Asia/Seoul'),
            public.notify_record(1, 'news', 'a', 'A', data => '{"n": 1.50}', send_at => moment, expires_at => moment),
            public.notify_record(1, 'news', 'b', 'B', send_at => moment), public.notify_cancel(1, 'b'),
            public.notify_pause('news'), public.notify_resume('*'), public.notify_retry('*');
    PERFORM FROM public.notify_health;
    SELECT public.notify_day_key(moment) AS day, public.notify_week_key(moment) AS week,
           public.notify_day_key(moment, 'Asia/Seoul') AS local_day, public.notify_user_time(1, '2999-01-02 09:00') AS local_nine,
           public.notify_user_time(2, '2999-01-02 09:00') AS default_nine INTO calendar;
    switches := ARRAY(SELECT enabled FROM public.notify_preferences(1));
    PERFORM set_config(setting, NULL, true);

    results := concat_ws(E'\n', calendar, switches, ARRAY(SELECT c FROM notify_categories c),
                         ARRAY(SELECT (user_id, token, platform) FROM notify_devices),
                         ARRAY(SELECT (event_key, status, data, due_at, expires_at) FROM notify_outbox ORDER BY id));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN results;
END
$$;

SELECT results_under('TimeZone', 'UTC') AS usual \gset
SELECT alike(:'usual'::text, '(2999-03-09,2999-W10,2999-03-10,"2999-01-02 00:00:00+00","2999-01-02 09:00:00+00")%', 'the usual results');
SELECT is(results_under(setting, value), :'usual'::text, format('the same with %s = %s', setting, value))
FROM (VALUES ('TimeZone', 'Pacific/Kiritimati'), ('TimeZone', 'America/New_York'), ('DateStyle', 'SQL, DMY'),
             ('DateStyle', 'German'), ('IntervalStyle', 'sql_standard'), ('search_path', ''),
             ('search_path', 'trap, pg_temp, pg_catalog')) AS other (setting, value);

SELECT finish();
