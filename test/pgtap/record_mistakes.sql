\ir helpers.psql
SELECT no_plan();
SELECT notify_define_category('news', NULL);

SELECT refuses(format('SELECT notify_record(1, %s)', arguments), state, pattern, description)
FROM (VALUES
    ($$'nwes', 'k', 'T'$$, '42704', '%"nwes" does not exist', 'an unknown category'),
    ($$NULL, 'k', 'T'$$, '22004', 'category must not be NULL%', 'a NULL category'),
    ($$'news', NULL, 'T'$$, '22004', 'event_key must not be NULL%', 'a NULL key'),
    ($$'news', '', 'T'$$, '22004', 'event_key must not be NULL or empty', 'an empty key'),
    ($$'news', 'k', 'T', data => '[1]'$$, '22023', 'data must be a JSON object', 'data that is an array'),
    ($$'news', 'k', 'T', data => '"{}"'$$, '22023', 'data must be a JSON object', 'data that is encoded twice'),
    ($$'news', 'k', 'T', options => '7'$$, '22023', 'options must be a JSON object', 'options that are a number'),
    ($$'news', 'k', 'T', options => '{"sound": "x"}'$$, '22023', 'unknown option "sound"', 'an unknown option'),
    ($$'news', 'k', 'T', options => '{"link": 7}'$$, '22023', '%"link" must be a JSON string', 'a link that is no string'),
    ($$'news', 'k', 'T', options => '{"apns": "x"}'$$, '22023', '%"apns" must be a JSON object', 'a block that is no object'),
    ($$'news', 'k', 'T', options => (repeat('{"apns":', 999) || '1' || repeat('}', 999))::jsonb$$,
     '22023', '%nested%', 'options nested without end'),
    ($$'news', 'k', 'T', campaign => repeat('c', 201)$$, '54000', 'campaign is longer%', 'a long campaign name'),
    ($$'news', 'k', repeat('x', 1 << 20)$$, '54000', '%1 MiB', 'a title of over 1 MiB'),
    ($$'news', repeat('x', 400000), repeat('x', 400000), data => jsonb_build_object('a', repeat('x', 400000))$$,
     '54000', '%1 MiB', 'arguments of over 1 MiB together')
) AS mistake (arguments, state, pattern, description);

SELECT refuses(format($$SELECT notify_record(1, 'news', 'k', 'T', data => %L)$$, jsonb_build_object(key, 'x')),
               '22023', format('data key "%s" is reserved', key), 'the reserved key ' || key)
FROM unnest('{from,message_type,notification,collapse_key,notify_id,google.x,gcm.x}'::text[]) AS key;

CREATE TABLE article AS SELECT repeat('x', 2 << 20) AS body;
SELECT refuses($$SELECT notify_record(1, 'news', 'k', 'T', body) FROM article$$, '54000', '%1 MiB',
               'a stored value counts at its size before compression');
SELECT refuses($$SELECT notify_record(NULL::int, 'nwes', 'k', 'T')$$, '42704', '%', 'a NULL user hides no mistake');
SELECT is_empty('SELECT FROM notify_outbox', 'none of these recorded anything');

SELECT isnt(notify_record(1, 'news', 'k', repeat('x', (1 << 20) - 5)), NULL, 'exactly 1 MiB is taken');

SET LOCAL transaction_read_only = on;
SELECT throws_ok($$SELECT notify_record(1, 'news', 'new', 'T')$$, '25006', NULL, 'a read-only transaction cannot record');
SELECT throws_ok($$SELECT notify_record(1, 'news', 'k', 'T')$$, '25006', NULL, 'not even a duplicate');
SELECT throws_ok($$SELECT notify_cancel(1, 'k')$$, '25006', NULL, 'nor cancel');

SELECT finish();
