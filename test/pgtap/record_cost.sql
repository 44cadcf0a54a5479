SELECT no_plan();
SELECT notify_define_category('news', NULL), notify_record(0, 'news', 'first', 'Title');

CREATE VIEW held AS SELECT locktype FROM pg_locks WHERE pid = pg_backend_pid();
SELECT count(*) AS locks_before FROM held \gset
SELECT count(notify_record(n, 'news', 'many', 'Title')) AS recorded FROM generate_series(1, 100000) n \gset
SELECT count(*) AS locks_after FROM held \gset

SELECT is(:recorded, 100000, 'one transaction records 100,000');
SELECT is(:locks_after, :locks_before, 'with no more locks than one takes');
SELECT is_empty($$SELECT FROM held WHERE locktype = 'advisory'$$, 'none of them advisory');
SELECT is(count(DISTINCT xmin::text), 1::bigint, 'and one transaction id, so no subtransaction')
FROM (SELECT xmin FROM notify_ext.message UNION ALL SELECT xmin FROM notify_ext.work) written;
SELECT cmp_ok(sum(total_bytes), '<', 16e6, 'the session keeps no memory for each') FROM pg_backend_memory_contexts;
SELECT is_empty($$SELECT conname FROM pg_constraint WHERE contype = 'f' AND connamespace = 'notify_ext'::regnamespace$$,
                'no foreign key can make recording wait');

SELECT finish();
