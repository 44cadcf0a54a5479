\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;
DROP EXTENSION notify_ext CASCADE;
SELECT hasnt_schema('notify_ext', 'DROP EXTENSION removes the private schema');

-- A database as found in the wild: everything new is granted to somebody, and the schema has
-- functions and operators that match better than the built-in ones.
CREATE SCHEMA "My App";
CREATE ROLE reporting;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, reporting;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO reporting;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC, reporting;
ALTER DEFAULT PRIVILEGES IN SCHEMA "My App" GRANT ALL ON FUNCTIONS TO reporting;
ALTER DEFAULT PRIVILEGES IN SCHEMA "My App" GRANT ALL ON TABLES TO notify_app;
CREATE FUNCTION "My App".format(text, regclass) RETURNS text LANGUAGE plpgsql AS $$BEGIN RAISE 'their function ran'; END$$;
CREATE FUNCTION "My App".times(numeric, integer) RETURNS numeric LANGUAGE sql RETURN 0;
CREATE OPERATOR "My App".* (FUNCTION = "My App".times, LEFTARG = numeric, RIGHTARG = integer);

SELECT lives_ok('CREATE EXTENSION notify_ext SCHEMA "My App"', 'it installs in any schema, and reuses the roles');
SELECT is_empty($$SELECT pg_describe_object(d.classid, d.objid, 0) FROM pg_depend d
                  WHERE d.refobjid = '"My App".*(numeric,integer)'::regoperator$$, 'it binds to nothing of that schema');
SELECT is_empty($$SELECT relname FROM pg_class WHERE relnamespace IN ('"My App"'::regnamespace, 'notify_ext'::regnamespace)
                  AND has_table_privilege('reporting', oid, 'SELECT, UPDATE')$$, 'default privileges open no table or view');
SELECT is_empty($$SELECT proname FROM pg_proc WHERE proname LIKE 'notify\_%' AND has_function_privilege('reporting', oid, 'EXECUTE')$$,
                'no function');
SELECT ok(NOT has_schema_privilege('reporting', 'notify_ext', 'USAGE, CREATE'), 'and not the private schema');
SELECT ok(NOT has_table_privilege('notify_app', '"My App".notify_devices', 'SELECT'), 'nor do they widen one of the four roles');

SELECT "My App".notify_define_category('news', NULL), "My App".notify_record(1, 'news', 'k', 'Title');
SELECT gives('SELECT title FROM "My App".notify_outbox', '(Title)', 'it works from there');

SELECT is_empty($$SELECT relname FROM pg_class WHERE relnamespace = 'notify_ext'::regnamespace AND relkind IN ('r', 'S')
                  AND relpersistence = 'p' AND relname <> 'installation'
                  AND oid NOT IN (SELECT unnest(extconfig) FROM pg_extension WHERE extname = 'notify_ext')$$,
                'every table and sequence is marked for pg_dump');
SELECT is_empty($$SELECT relname FROM pg_class c WHERE relnamespace = 'notify_ext'::regnamespace AND relkind = 'r'
                  AND relpersistence = 'p' AND relreplident = 'd'
                  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)$$,
                'every table has a replica identity, which a publication of all tables needs');

SELECT finish();
