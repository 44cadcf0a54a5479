-- What applies to every object, so that a new one cannot be forgotten.
DO $$
DECLARE
    -- PUBLIC, and whoever ALTER DEFAULT PRIVILEGES lets into new objects.
    outsiders text := concat_ws(', ', 'PUBLIC', (
        SELECT string_agg(DISTINCT quote_ident(r.rolname), ', ')
        FROM pg_default_acl d, aclexplode(d.defaclacl) a JOIN pg_roles r ON r.oid = a.grantee
        WHERE r.rolname NOT IN (current_user, 'notify_app', 'notify_sender', 'notify_monitor', 'notify_admin')));
    target regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'notify_ext');
    member record;
BEGIN
    EXECUTE format('REVOKE ALL ON SCHEMA notify_ext FROM %s', outsiders);
    FOR member IN
        SELECT *
        FROM (SELECT 'ROUTINE' AS kind, oid, oid::regprocedure::text AS name, pronamespace AS schema, false AS has_data
              FROM pg_proc
              UNION ALL
              SELECT 'TABLE', oid, oid::regclass::text, relnamespace, relkind <> 'v' AND relpersistence = 'p'
              FROM pg_class WHERE relkind IN ('r', 'v', 'S')) object
        WHERE schema IN ('notify_ext'::regnamespace, 'notify_ext_unfinished'::regnamespace)
        ORDER BY oid
    LOOP
        EXECUTE format('REVOKE ALL ON %s %s FROM %s', member.kind, member.name, outsiders);
        IF member.schema <> 'notify_ext'::regnamespace THEN
            EXECUTE format('ALTER %s %s SET SCHEMA %s', member.kind, member.name, target);
        ELSIF member.has_data AND member.name <> 'notify_ext.installation' THEN
            PERFORM pg_extension_config_dump(member.oid, '');
        END IF;
    END LOOP;
END
$$;

DROP SCHEMA notify_ext_unfinished;
