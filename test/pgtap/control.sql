\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
SELECT notify_define_category('news', NULL), notify_define_category('chat', NULL);
SELECT count(notify_record(n, 'news', 'n', 'T')) FROM generate_series(1, 3) n;
SELECT count(notify_record(n, 'chat', 'c', 'T')) FROM generate_series(1, 2) n;
CREATE VIEW paused AS SELECT name FROM notify_categories WHERE paused ORDER BY name;

SELECT refuses(format('SELECT %s(%s)', name, arguments), state, pattern, format('%s(%s) is refused', name, arguments))
FROM unnest('{notify_pause,notify_resume,notify_stop,notify_retry}'::text[]) AS name,
     (VALUES ('', '22023', 'name a category%'), ($$campaign => ' '$$, '22023', 'name a category%'),
             ($$campaign => '*'$$, '22023', 'name a category%'),
             ($$''$$, '22004', 'category %'), ($$'nwes'$$, '42704', '%"nwes"%')) AS mistake (arguments, state, pattern);

SELECT is(notify_pause(' NEWS '), 3::bigint, 'a pause says how many it holds');
SELECT is(notify_pause('news'), 3::bigint, 'and may be repeated');
SELECT gives('TABLE paused', '(news)', 'it covers one category');
SELECT ok(NOT ok AND detail LIKE '%category news%', 'notify_health names it') FROM notify_health WHERE component = 'pauses';
SELECT is(notify_resume('news'), 3::bigint, 'a resume says how many it lets go');
SELECT is_empty('TABLE paused', 'and one ends it');

SELECT is(notify_pause('*'), 5::bigint, '* is every category');
SELECT notify_define_category('offers', NULL);
SELECT gives('TABLE paused', '(chat) (news) (offers)', 'later ones too');
SELECT is(notify_resume('news'), 0::bigint, 'one category cannot leave that pause');
SELECT notify_pause('chat');
SELECT is(notify_resume('*'), 5::bigint, 'resuming * ends every pause');

SELECT is(notify_stop('News'), 3::bigint, 'a stop says how many it ends');
SELECT gives('SELECT DISTINCT category, status, reason FROM notify_outbox ORDER BY 1', '(chat,PENDING,) (news,SKIPPED,CANCELLED)',
             'they end CANCELLED');
SELECT is(notify_record(1, 'news', 'n', 'T'), NULL, 'and keep their keys');
SELECT notify_record(1, 'news', 'after', 'T'), notify_ext.tidy();
SELECT is(status COLLATE "default", 'PENDING', 'a stop does not cover what is recorded later') FROM recorded('after');

SELECT finish();
