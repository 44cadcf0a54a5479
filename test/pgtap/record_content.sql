\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
SELECT notify_define_category('news', NULL);

SELECT notify_record(1, 'news', 'fits', 'Title', repeat('x', 3000)),
       notify_record(1, 'news', 'long body', 'Title', repeat('x', 100000)),
       notify_record(1, 'news', 'long title', repeat('x', 100000), 'Body'),
       notify_record(1, 'news', 'both long', repeat('x', 100000), repeat('y', 100000)),
       notify_record(1, 'news', 'quotes', 'Title', repeat('"', 3000)),
       notify_record(1, 'news', 'with data', 'Title', repeat('x', 3000), jsonb_build_object('a', repeat('d', 3000)));
SELECT is(body, repeat('x', 3000), 'text that fits is left alone') FROM recorded('fits');
SELECT ok(title = 'Title' AND body ~ '^x+…$' AND octet_length(body) BETWEEN 3500 AND 4000, 'a long body is cut')
FROM recorded('long body');
SELECT ok(body = 'Body' AND title ~ '^x+…$', 'a long title leaves room for the body') FROM recorded('long title');
SELECT ok(length(title) > 1500 AND length(body) > 1500 AND octet_length(title || body) < 4000, 'long texts share the room')
FROM recorded('both long');
SELECT cmp_ok(octet_length(to_json(body)::text), '<', 4000, 'escapes count') FROM recorded('quotes');
SELECT ok(length(data ->> 'a') = 3000 AND length(body) < 1000 AND status = 'PENDING', 'text gives way to data')
FROM recorded('with data');

-- Each padding puts the limit at another byte of the cluster.
CREATE TABLE cluster (name text, cluster text);
INSERT INTO cluster VALUES
    ('a family emoji', E'\U0001F468\u200D\U0001F469\u200D\U0001F467'), ('a flag', E'\U0001F1F0\U0001F1F7'),
    ('a letter with accents', E'e\u0301\u0323'), ('decomposed Hangul', E'\u1112\u1161\u11AB'), ('a CRLF', E'\r\n');
SELECT count(notify_record(1, 'news', name || pad, repeat('t', pad), repeat(cluster, 3000)))
FROM cluster, generate_series(1, 18) pad;
SELECT ok(bool_and(replace(o.body, c.cluster, '') = '…' AND octet_length(o.body) > 1500), 'a cut never splits ' || c.name)
FROM cluster c JOIN notify_outbox o ON starts_with(o.event_key, c.name) GROUP BY c.name;

SELECT notify_record(1, 'news', 'one cluster', 'Title', 'e' || repeat(E'\u0301', 100000));
SELECT gives($$SELECT status, title, body FROM recorded('one cluster')$$, '(PENDING,Title,…)',
             'a cluster longer than a push is dropped whole');

SELECT notify_record(1, 'news', 'body only', body => 'Body'), notify_record(1, 'news', 'silent', silent => true),
       notify_record(1, 'news', 'nulls', 'Title', data => 'null', options => '{"link": null, "image": ""}', silent => NULL),
       notify_record(1, 'news', 'collapse', 'Title', options => jsonb_build_object('collapse_key', repeat('k', 5000)));
SELECT is(status COLLATE "default", 'PENDING', 'a body needs no title') FROM recorded('body only');
SELECT is(status COLLATE "default", 'PENDING', 'a silent push needs no text') FROM recorded('silent');
SELECT gives($$SELECT status, data, options, silent FROM recorded('nulls')$$, '(PENDING,,,f)', 'JSON null is no value');
SELECT ok(status = 'PENDING' AND length(options ->> 'collapse_key') <= 32, 'a long collapse_key is hashed')
FROM recorded('collapse');

SELECT isnt(notify_record(1, 'news', 'no text', '', NULL), NULL, 'a push with no text is recorded');
SELECT ok(status = 'DEAD' AND last_error LIKE '%no title or body%', 'as DEAD, with the cause') FROM recorded('no text');
SELECT notify_record(1, 'news', 'big data', 'Title', data => jsonb_build_object('a', repeat('d', 5000))),
       notify_record(1, 'news', 'big link', 'Title', options => jsonb_build_object('link', repeat('l', 5000)));
SELECT ok(status = 'DEAD' AND last_error LIKE '%4096 bytes%' AND title = 'Title', event_key || ' leaves a DEAD row')
FROM notify_outbox WHERE event_key LIKE 'big %';
SELECT is(notify_record(1, 'news', 'big data', 'Title'), NULL, 'a DEAD row holds its key');
SELECT is(notify_retry('news'), 0::bigint, 'and is not retried, as it can never be sent');

SELECT finish();
