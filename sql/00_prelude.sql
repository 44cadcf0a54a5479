\echo Use "CREATE EXTENSION notify_ext" to load this file. \quit

-- The public objects are built in an empty schema, and 99_finish.sql moves them. With the target
-- schema on the path, a function or an operator of its own could be taken for a built-in one.
CREATE SCHEMA notify_ext_unfinished;
SET LOCAL search_path = notify_ext_unfinished, pg_temp;

DO $$
DECLARE
    role_name text;
BEGIN
    IF current_setting('server_encoding') <> 'UTF8' THEN
        RAISE EXCEPTION 'notify_ext needs a UTF8 database, and this one is %',
            current_setting('server_encoding')
            USING ERRCODE = 'feature_not_supported',
                  HINT = 'FCM takes only UTF-8. Create the database with ENCODING ''UTF8''.';
    END IF;
    -- Roles belong to the cluster, so another database may have made them, and they outlive us.
    FOREACH role_name IN ARRAY '{notify_app,notify_sender,notify_monitor,notify_admin}'::text[] LOOP
        IF to_regrole(role_name) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', role_name);
        END IF;
    END LOOP;
END
$$;

CREATE SCHEMA notify_ext;
COMMENT ON SCHEMA notify_ext IS 'Private to the notify_ext extension. Use the notify_* functions and views.';

-- Lets a view's status = 'sent' match SENT.
CREATE COLLATION notify_ext.any_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
