\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
SELECT notify_define_category('news', NULL);
CREATE DOMAIN account_id AS bigint;

SELECT isnt(notify_record(42, 'news', 'k', 'T'), NULL, 'an integer is a user id');
SELECT gives(format($$SELECT notify_record(%s, 'news', 'k', 'T')$$, id), '()', id || ' is the same user')
FROM unnest(ARRAY['42::smallint', '42::bigint', '42::numeric', '42.00', $$'42'$$, $$'42'::text$$, $$'42'::varchar(9)$$,
                  '42::account_id']) AS id;
SELECT isnt(notify_record(id, 'news', 'k', 'T'), NULL, format('%L is another user', id))
FROM unnest('{042," 42",-42,ann,Ann}'::text[]) AS id;

\set id 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
SELECT isnt(notify_record(:'id'::uuid, 'news', 'uuid', 'T'), NULL, 'a uuid is a user id');
SELECT is(notify_record(:'id', 'news', 'uuid', 'T'), NULL, 'the same as its text');
SELECT is(notify_record(upper(:'id'), 'news', 'uuid', 'T'), NULL, 'in either case');

SELECT notify_record(1e30, 'news', 'numeric', 'T'), notify_record(noise(1024), 'news', 'long', 'T');
SELECT is(user_id, '1' || repeat('0', 30), 'a numeric may be past bigint') FROM recorded('numeric');
SELECT is(user_id, noise(1024), 'an id may have 1,024 bytes') FROM recorded('long');
SELECT refuses($$SELECT notify_record(noise(1025), 'news', 'k', 'T')$$, '54000', 'user_id is longer%', 'but no more');

SELECT is(notify_record(NULL, 'news', 'nobody', 'T'), NULL, 'a NULL user is no error');
SELECT is(notify_record('', 'news', 'nobody', 'T'), NULL, 'nor is an empty one');
SELECT is((recorded('nobody')).id, NULL, 'and neither records anything');

SELECT refuses(format($$SELECT notify_record(%s, 'news', 'k', 'T')$$, id), '22023', '%whole number', id || ' is refused')
FROM unnest(ARRAY['4.2', $$'NaN'::numeric$$, $$'Infinity'::numeric$$]) AS id;
SELECT refuses(format($$SELECT notify_record(%s, 'news', 'k', 'T')$$, id), '42804', 'user_id cannot be of type %',
               id || ' is refused')
FROM unnest(ARRAY['42::float8', 'true', 'current_date', 'ARRAY[42]', 'ROW(42)', $$'42'::jsonb$$]) AS id;

-- A caller's cast would run with the rights of the function's owner.
CREATE TYPE badge AS ENUM ('42');
CREATE FUNCTION badge_text(badge) RETURNS text LANGUAGE plpgsql AS $$BEGIN RAISE 'the cast ran'; END$$;
CREATE CAST (badge AS text) WITH FUNCTION badge_text AS IMPLICIT;
SELECT refuses(format('SELECT ' || call, $$'42'::badge$$), '42804', 'user_id cannot be of type %badge',
               split_part(call, '(', 1) || ' runs no cast')
FROM unnest(ARRAY[$$notify_record(%s, 'news', 'k', 'T')$$, $$notify_cancel(%s, 'k')$$,
                  $$notify_register_device(%s, 't', 'ios')$$, $$notify_unregister_device(%s, 't')$$,
                  $$notify_set_preference(%s, 'news', true)$$, 'notify_preferences(%s)']) AS call;

SELECT notify_register_device(42::bigint, 'phone', 'ios'), notify_set_preference(42.0, 'news', false);
SELECT is(enabled, false, 'preferences take any spelling of an id') FROM notify_preferences('42');
SELECT ok(notify_unregister_device('42', 'phone'), 'so do devices');
SELECT ok(notify_cancel(upper(:'id'), 'uuid'), 'and cancel');

SELECT finish();
