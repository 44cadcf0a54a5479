\ir helpers.psql
SELECT no_plan();
SELECT notify_define_category('news', NULL), notify_define_category('chat', NULL);

SELECT notify_record(1, 'news', 'first', 'Title', 'Body', '{"order": 7}') AS first_id \gset
SELECT gives($$SELECT id, user_id, category, event_key, title, body, data ->> 'order', status, reason, attempts,
                      last_error, published_at, sent_at, silent FROM notify_outbox$$,
             format('(%s,1,news,first,Title,Body,7,PENDING,,0,,,,f)', :first_id), 'a new notification is PENDING');

SELECT is(notify_record(1, 'news', 'first', 'Again'), NULL, 'a duplicate returns NULL');
SELECT is(notify_record(1, 'chat', 'first', 'Again'), NULL, 'a key is one key in every category');
SELECT gives('SELECT title FROM notify_outbox', '(Title)', 'and a duplicate changes nothing');
SELECT isnt(notify_record(2, 'news', 'first', 'Title'), NULL, 'another user may have the same key');
SELECT isnt(notify_record(1, 'news', 'FIRST', 'Title'), NULL, 'keys differ by letter case');
SELECT isnt(notify_record(1, 'news', 'first ', 'Title'), NULL, 'keys differ by a space');
SELECT is(count(notify_record(3, 'news', 'repeat', 'Title')), 1::bigint, 'one statement cannot record a key twice')
FROM generate_series(1, 10);

SAVEPOINT before;
SELECT notify_record(1, 'news', 'undone', 'Title') AS undone_id \gset
ROLLBACK TO before;
SELECT is((recorded('undone')).id, NULL, 'a rollback takes the notification with it');
SELECT cmp_ok(notify_record(1, 'news', 'undone', 'Title'), '>', :undone_id::bigint, 'and frees its key');

SELECT isnt(notify_record(1, 'news', noise(500000) || 'a', 'Title'), NULL, 'a key may be long');
SELECT isnt(notify_record(1, 'news', noise(500000) || 'b', 'Title'), NULL, 'the whole of a long key counts');
SELECT is(notify_record(1, 'news', noise(500000) || 'a', 'Title'), NULL, 'a long key has duplicates too');
SELECT isnt((recorded(noise(500000) || 'a')).id, NULL, 'a long key is kept whole');

SELECT notify_record(1, 'news', 'later', 'Title', send_at => '2999-01-01 00:00Z', expires_at => '2999-01-02 00:00Z'),
       notify_record(1, 'news', 'earlier', 'Title', send_at => '2001-01-01 00:00Z'),
       notify_record(1, 'news', 'never', 'Title', send_at => 'infinity', expires_at => '-infinity');
SELECT ok(due_at = '2999-01-01 00:00Z' AND expires_at = '2999-01-02 00:00Z', 'send_at and expires_at are kept')
FROM recorded('later');
SELECT is(due_at, created_at, 'a send_at in the past is now') FROM recorded('earlier');
SELECT cmp_ok(due_at, '>', '9000-01-01 00:00Z'::timestamptz, 'infinite times are taken') FROM recorded('never');

SELECT isnt(notify_record(1, E'\uFEFF NEWS\r\n', 'spelt', 'Title', campaign => ' spring '), NULL,
            'a category matches in any case and with stray spaces');
SELECT gives($$SELECT category, campaign FROM recorded('spelt')$$, '(news,spring)', 'names are stored clean');

SELECT notify_record(1, 'news', $$'); DROP TABLE t; --$$, '%s %n {0} \', E'"\n\t');
SELECT ok(title = '%s %n {0} \' AND body = E'"\n\t', 'text stays text') FROM recorded($$'); DROP TABLE t; --$$);

SELECT finish();
