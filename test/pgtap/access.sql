-- Driven by the catalog, so it covers every object of the extension.
\ir helpers.psql
SELECT no_plan();
SET client_min_messages = error;

CREATE VIEW member AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'notify_ext');
CREATE VIEW routine AS
SELECT p.*, pronamespace = 'notify_ext'::regnamespace AS private, l.lanname
FROM pg_proc p JOIN member m ON (m.classid, m.objid) = (p.tableoid, p.oid) JOIN pg_language l ON l.oid = p.prolang;
CREATE VIEW relation AS
SELECT c.*, relnamespace = 'notify_ext'::regnamespace AS private
FROM pg_class c JOIN member m ON (m.classid, m.objid) = (c.tableoid, c.oid) WHERE relkind <> 'c';
CREATE VIEW permission AS
SELECT o.name::text COLLATE "default", o.private, a.privilege_type, a.is_grantable,
       CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS role
FROM (SELECT proname, private, proowner, coalesce(proacl, acldefault('f', proowner)) FROM routine
      UNION ALL SELECT relname, private, relowner, relacl FROM relation
      UNION ALL SELECT nspname, true, nspowner, nspacl FROM pg_namespace WHERE nspname = 'notify_ext') o (name, private, owner, acl),
     aclexplode(o.acl) a
WHERE a.grantee <> o.owner;

SELECT ok((SELECT count(*) FROM routine) > 30 AND (SELECT count(*) FROM relation) > 20, 'the catalog lists the extension');
SELECT is_empty($$SELECT proname FROM routine WHERE NOT private AND proname !~ '^notify_'
                  UNION ALL SELECT relname FROM relation WHERE NOT private AND relname !~ '^notify_'$$,
                'what is public is named notify_*');
-- A procedure that commits can have no SET clause. It runs with its caller's rights.
SELECT is_empty($$SELECT proname FROM routine WHERE lanname <> 'c' AND prosqlbody IS NULL AND (prokind <> 'p' OR prosecdef)
                  AND 'search_path=pg_catalog, pg_temp' <> ALL (coalesce(proconfig, '{}'))$$,
                'every function that looks names up pins its search_path');
SELECT set_eq('SELECT DISTINCT role FROM permission', '{notify_app,notify_sender,notify_monitor,notify_admin}'::text[],
              'only the four roles are granted anything');
SELECT is_empty($$SELECT * FROM permission WHERE is_grantable OR privilege_type NOT IN ('EXECUTE', 'SELECT', 'USAGE')$$,
                'none may write to a table or pass a right on');
SELECT is_empty($$SELECT * FROM permission WHERE private AND privilege_type = 'SELECT'$$, 'none may read a private table');
SELECT gives($$SELECT role FROM permission WHERE privilege_type = 'USAGE'$$, '(notify_sender)',
             'only the sender may name anything in the private schema');
SELECT bag_eq($$SELECT name || ' ' || role FROM permission WHERE private AND privilege_type = 'EXECUTE'$$,
              ARRAY['claim notify_sender', 'settle notify_sender', 'heartbeat notify_sender', 'sign_off notify_sender',
                    'tidy notify_sender', 'health notify_monitor', 'health notify_admin',
                    'lane_of notify_monitor', 'lane_of notify_admin',
                    'is_paused notify_app', 'is_paused notify_monitor', 'is_paused notify_admin'],
              'the only private functions granted are the sender''s, and those that views call');
SELECT is_empty($$SELECT rolname FROM pg_roles r WHERE rolname LIKE 'notify\_%'
                  AND (rolcanlogin OR rolsuper OR rolcreaterole OR EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid))$$,
                'the roles have no powers of their own');

SELECT is_empty($$SELECT proname FROM routine WHERE NOT private UNION SELECT relname FROM relation WHERE NOT private
                  EXCEPT SELECT name FROM permission WHERE role = 'notify_admin'$$, 'the admin may use all that is public');
SELECT is_empty($$SELECT name FROM permission WHERE role = 'notify_app' AND NOT private AND name NOT IN (
                      'notify_record', 'notify_cancel', 'notify_register_device', 'notify_unregister_device',
                      'notify_set_preference', 'notify_preferences', 'notify_set_user', 'notify_user_time',
                      'notify_erase_user', 'notify_day_key', 'notify_week_key', 'notify_inbox', 'notify_unread_count',
                      'notify_mark_read', 'notify_categories')$$, 'the app may use only what concerns one user');
SELECT is_empty($$SELECT name FROM permission WHERE role = 'notify_sender' AND NOT private$$, 'the sender may use nothing public');
SELECT is_empty($$SELECT name FROM permission JOIN routine r ON proname = name
                  WHERE role = 'notify_monitor' AND NOT r.private AND provolatile = 'v'$$, 'the monitor may change nothing');
SELECT is_empty($$SELECT relname, attname FROM relation r JOIN pg_attribute ON attrelid = r.oid
                  WHERE has_table_privilege('notify_monitor', r.oid, 'SELECT')
                    AND attname IN ('title', 'body', 'data', 'vars', 'options', 'token', 'event_key', 'user_id')$$,
                'and sees no text, token or user');

CREATE FUNCTION as_role(role text, statement text) RETURNS text
    LANGUAGE sql RETURN format('SET LOCAL ROLE %I; %s; RESET ROLE', role, statement);

-- Each is called by every role that is granted it, in this order.
CREATE TABLE job (number serial, name text, arguments text);
INSERT INTO job (name, arguments) VALUES
    ('notify_define_category', $$'news', 1$$), ('notify_define_template', $$'hello', '*', 'Hello'$$),
    ('notify_register_device', $$1, 'a', 'ios'$$), ('notify_set_preference', $$1, 'news', true$$), ('notify_preferences', '1'),
    ('notify_set_user', $$1, time_zone => 'Asia/Seoul'$$), ('notify_user_time', $$1, '2030-01-01'$$),
    ('notify_day_key', ''), ('notify_week_key', ''),
    ('notify_record', $$1, 'news', 'a', 'T'$$), ('notify_record', $$1, 'news', 'b', template => 'hello'$$),
    ('notify_record', $$1, 'news', 'no text'$$), ('notify_cancel', $$1, 'b'$$), ('notify_explain', $$1, 'a'$$),
    ('notify_inbox', '1'), ('notify_unread_count', '1'), ('notify_mark_read', '1'),
    ('notify_schedule', $$'one', 'SELECT 1', every => '1 hour'$$), ('notify_schedule', $$'two', 'SELECT 1', every => '1 hour'$$),
    ('notify_run_schedules', $$'one'$$), ('notify_unschedule', $$'two'$$),
    ('notify_pause', $$'*'$$), ('notify_resume', $$'*'$$), ('notify_retry', $$'*'$$), ('notify_stop', $$'*'$$),
    ('notify_unregister_device', $$1, 'b'$$), ('notify_erase_user', '2');
SELECT set_eq('SELECT name FROM job', 'SELECT proname::text FROM routine WHERE NOT private', 'every public function is tried');
SELECT lives_ok(as_role(role, statement), format('%s: %s', role, statement))
FROM job JOIN permission USING (name), format('SELECT %I(%s)', name, arguments) AS statement ORDER BY number, role;
SELECT lives_ok(as_role('notify_sender', $$SELECT notify_ext.heartbeat('one', '{}'), notify_ext.tidy(), notify_ext.sign_off('two')$$),
                'the sender reports and tidies');
SELECT lives_ok(as_role(role, format('SELECT count(v::text) FROM %I v', name)), format('%s reads %s', role, name))
FROM permission WHERE privilege_type = 'SELECT' ORDER BY role, name;

CREATE ROLE stranger;
SELECT throws_ok(as_role(role, statement), '42501', NULL, format('%s may not: %s', role, statement))
FROM (SELECT name, format('SELECT %I(%s)', name, arguments) FROM job
      UNION SELECT relname::text, format('TABLE %I', relname) FROM relation WHERE NOT private) AS everything (name, statement),
     unnest('{stranger,notify_app,notify_sender,notify_monitor}'::text[]) AS role
WHERE (name, role) NOT IN (SELECT p.name, p.role FROM permission p) ORDER BY role, statement;
SELECT throws_ok(as_role(role, statement), '42501', NULL, format('%s may not: %s', role, statement))
FROM (VALUES
    ('notify_app', $$CALL notify_ext.claim('')$$),
    ('notify_sender', 'TABLE notify_ext.device'), ('notify_sender', $$SELECT notify_ext.stop_rows('{1}')$$),
    ('notify_admin', 'DELETE FROM notify_devices'), ('notify_admin', 'TABLE notify_ext.message')
) AS overreach (role, statement);

SELECT finish();
