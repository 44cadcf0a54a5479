\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;

SELECT is_empty(format($$SELECT unnest(%L::name[]) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = %L::regclass$$,
                       columns, view), view || ' has its columns')
FROM (VALUES
    ('notify_outbox', '{id,user_id,category,event_key,title,body,data,status,reason,attempts,last_error,created_at,published_at,sent_at}'),
    ('notify_dead', '{id,user_id,category,event_key,title,body,data,status,reason,attempts,last_error,created_at,published_at,sent_at}'),
    ('notify_status', '{status,count}'), ('notify_devices', '{user_id,token,platform,refreshed_at}'),
    ('notify_health', '{component,ok,detail}')
) AS expected (view, columns);
SELECT is_empty($$SELECT table_name, column_name FROM information_schema.columns
                  WHERE (table_schema = 'notify_ext' OR table_name LIKE 'notify\_%') AND udt_name = 'timestamp'$$,
                'every time is a timestamptz');

SELECT gives('TABLE notify_status', '(PENDING,0) (PUBLISHED,0) (SENDING,0) (SENT,0) (SKIPPED,0) (DEAD,0)',
             'notify_status lists every status, in order');

SELECT notify_define_category('News', NULL);
SELECT count(notify_record(n, 'news', 'k', nullif(n, 1)::text)) FROM generate_series(1, 6) n;
SELECT notify_cancel(2, 'k'), notify_cancel(3, 'k');
SELECT gives('SELECT * FROM notify_status WHERE count > 0', '(PENDING,3) (SKIPPED,2) (DEAD,1)', 'it counts each');
SELECT gives('SELECT user_id FROM notify_dead', '(1)', 'notify_dead has the DEAD rows alone');
SELECT gives($$SELECT count FROM notify_status WHERE status = 'pending'$$, '(3)', 'a status matches in any case');
SELECT gives($$SELECT count(*) FROM notify_outbox WHERE status IN ('Skipped', 'dead') AND category = 'NEWS'$$, '(3)',
             'in the outbox too, as does a category');

UPDATE notify_ext.tally SET finished_at = finished_at - interval '1 hour';
SELECT notify_ext.tidy();
SELECT is_empty('TABLE notify_ext.tally', 'upkeep rolls the counts up');
SELECT gives('SELECT * FROM notify_status WHERE count > 0', '(PENDING,3) (SKIPPED,2) (DEAD,1)', 'and they stay the same');

SELECT gives('SELECT component FROM notify_health WHERE NOT ok', '(relay) (sender)', 'notify_health finds what is missing');
SELECT alike(detail, '%Set notify_ext.database = ''' || current_database() || '''%', 'and says what to do')
FROM notify_health WHERE component = 'relay';

SELECT finish();
