-- Gives each argument of each public function, in turn, every odd value of its type.
\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
SELECT notify_define_category('news', NULL), notify_register_device(1, 'token', 'ios'), notify_record(1, 'news', 'old', 'Title');

CREATE TABLE odd (type regtype, value text);
INSERT INTO odd SELECT type, unnest(of_type) FROM (VALUES
    ('text'::regtype, ARRAY[$$''$$, $$' '$$, $$'*'$$, $$E'\uFEFF\u200B'$$, $$E'\u00AD'$$, $$E'\x01\r\n\x7F'$$,
                   $$E'\u202Eİß\U0001F468\u200D\uFFFF\U0010FFFF'$$, $$'''"\%s$1{x}{'$$, $$repeat(E'\uFDFA', 66)$$,
                   'noise(3000)', $$repeat('x', 2 << 20)$$, $$'e' || repeat(E'\u0301\u0323', 250000)$$]),
    ('text[]', ARRAY[$$'{}'$$, $$'{NULL}'$$, $$'{""}'$$, $$'{{a},{b}}'$$, $$ARRAY[repeat('x', 2 << 20)]$$]),
    ('integer', ARRAY['0', '-1', '2147483647', '(-2147483648)']),
    ('bigint', ARRAY['0', '-1', '9223372036854775807', '(-9223372036854775808)']),
    ('bigint[]', ARRAY[$$'{}'$$, $$'{NULL}'$$, $$'{{1},{-1}}'$$, $$'[5:6]={1,1}'$$, 'ARRAY(SELECT generate_series(1, 10000))']),
    ('boolean', ARRAY['true', 'false']),
    ('jsonb', ARRAY[$$'null'$$, $$'{}'$$, $$'[]'$$, $$'""'$$, $$'{"": null}'$$, $$'{"android": {"ttl": 1e9999}}'$$,
                    $$'{"link": "\u0001\uFFFF\uD83D\uDE00"}'$$, $$(repeat('{"apns":', 2000) || '1' || repeat('}', 2000))$$,
                    $$jsonb_build_object(repeat('k', 2 << 20), 1)$$]),
    ('interval', ARRAY[$$'0'$$, $$'-1 day'$$, $$'1 microsecond'$$, $$'100 years'$$, $$'178000000 years'$$,
                       $$'1000000 years -359999999 days'$$]),
    ('timestamptz', ARRAY[$$'infinity'$$, $$'-infinity'$$, $$'4713-01-01 BC'$$, $$'294276-12-30'$$]),
    ('timestamp', ARRAY[$$'infinity'$$, $$'-infinity'$$, $$'4713-01-01 BC'$$, $$'294276-12-30'$$]),
    ('time', ARRAY[$$'00:00'$$, $$'24:00'$$, $$'23:59:59.999999'$$]),
    ('time[]', ARRAY[$$'{}'$$, $$'{NULL}'$$, $$'{24:00,00:00}'$$, $$'{{01:00},{01:00}}'$$])
) AS by_type (type, of_type);
INSERT INTO odd SELECT DISTINCT type, 'NULL' FROM odd;

-- What the other arguments are meanwhile. An optional one that is not listed is left out.
CREATE TABLE usual (argument text, value text, only_for text DEFAULT '%');
INSERT INTO usual VALUES
    ('user_id', '1', '%'), ('category', $$'news'$$, '%'), ('name', $$'news'$$, '%'), ('daily_cap', '1', '%'),
    ('event_key', $$'new'$$, 'notify_record'), ('event_key', $$'old'$$, 'notify_cancel|notify_explain'),
    ('title', $$'Title'$$, '%'), ('body', $$'Body'$$, '%'), ('token', $$'token'$$, '%'), ('platform', $$'ios'$$, '%'),
    ('enabled', 'true', '%'), ('locale', $$'en'$$, '%'), ('local', $$'2030-01-01'$$, '%'), ('command', $$'SELECT 1'$$, '%'),
    ('quiet_from', $$'22:00'$$, '%'), ('quiet_until', $$'07:00'$$, '%'), ('at', $$'{09:00}'$$, 'notify_schedule');

CREATE TABLE argument AS
SELECT p.proname::text AS function, a.name, CASE a.type WHEN 'anycompatible'::regtype THEN 'text' ELSE a.type::regtype END AS type,
       (SELECT value FROM usual WHERE argument = a.name AND p.proname SIMILAR TO only_for) AS usual
FROM pg_proc p, unnest(p.proargtypes::oid[], p.proargnames) AS a (type, name)
WHERE p.pronamespace = 'public'::regnamespace AND p.proname LIKE 'notify\_%' AND a.type IS NOT NULL;

CREATE FUNCTION call_with(function text, name text, value text) RETURNS text
    LANGUAGE sql AS $$
    SELECT format('SELECT count(r::text) FROM %I(%s) r', $1, string_agg(format('%I => %s', name, given), ', '))
    FROM argument, coalesce(CASE WHEN name = $2 THEN $3 || '::' || type END, usual) AS given
    WHERE function = $1 AND given IS NOT NULL
$$;

-- Runs the statement, reads every view, and undoes it. A clear error is short, and names the
-- argument or has a hint. A schedule's command gets Postgres's own syntax errors.
CREATE FUNCTION attempt(statement text, argument text, OUT error text, OUT clear boolean)
    LANGUAGE plpgsql AS $$
DECLARE
    view regclass;
    hint text;
    called boolean := false;
BEGIN
    EXECUTE statement;
    called := true;
    FOR view IN SELECT oid FROM pg_class WHERE relkind = 'v' AND relname LIKE 'notify\_%' LOOP
        EXECUTE format('SELECT count(v::text) FROM %s v', view);
    END LOOP;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN
        clear := true;
    WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        error := SQLSTATE || ': ' || left(SQLERRM, 200);
        clear := (argument = 'command' AND SQLSTATE = '42601')
              OR (NOT called AND (hint <> '' OR strpos(SQLERRM, argument) > 0) AND length(SQLERRM) < 500
                  AND SQLSTATE !~ '^(XX|23|P0|53|42883|42725)');
END
$$;

SELECT is_empty('SELECT * FROM argument WHERE type NOT IN (SELECT type FROM odd)', 'there are odd values for every type');
SELECT is((attempt(call_with(function, NULL, NULL), '')).error, NULL, function || ' works with the usual values')
FROM argument GROUP BY function ORDER BY function;

SELECT is(string_agg(format('%s: %s', o.value, result.error), E'\n') FILTER (WHERE NOT result.clear), NULL,
          format('%s(%s) gives a result or a clear error', a.function, a.name))
FROM argument a JOIN odd o USING (type), attempt(call_with(a.function, a.name, o.value), a.name) AS result
GROUP BY a.function, a.name ORDER BY a.function, a.name;

-- The sender's own calls. Whatever it reports, the views can still be read.
SELECT is(string_agg(format('%s: %s', o.value, result.error), E'\n') FILTER (WHERE result.error !~ '^(23502|54000)'), NULL,
          format('%s leaves the views readable', pattern))
FROM (VALUES ('text'::regtype, $$SELECT notify_ext.heartbeat(%s, '{}')$$), ('text', 'SELECT notify_ext.sign_off(%s)'),
             ('jsonb', $$SELECT notify_ext.heartbeat('one', %s::jsonb)$$),
             ('jsonb', $$SELECT notify_ext.heartbeat('one', jsonb_build_object('problems', %s::jsonb))$$)) AS call (type, pattern)
JOIN odd o USING (type), attempt(format(pattern, o.value), '') AS result
GROUP BY pattern ORDER BY pattern;
SELECT refuses(format('CALL notify_ext.%s(%s)', name, message), '55000', '%', format('%s refuses %s', name, message))
FROM unnest('{claim,settle}'::text[]) AS name,
     unnest(ARRAY['NULL', $$''$$, $$'\xff'$$, $$noise(3000)::bytea$$, $$decode(repeat('ff', 2 << 20), 'hex')$$]) AS message;

SELECT finish();
