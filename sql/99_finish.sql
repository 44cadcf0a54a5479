-- What applies to every object, so that a new one cannot be forgotten.
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT d.classid, d.objid, c.relkind, c.relpersistence
        FROM pg_depend d
        JOIN pg_extension e ON e.oid = d.refobjid AND d.refclassid = 'pg_extension'::regclass
        LEFT JOIN pg_class c ON c.oid = d.objid AND d.classid = 'pg_class'::regclass
        WHERE e.extname = 'notify_ext' AND d.deptype = 'e'
        ORDER BY d.objid
    LOOP
        IF member.classid = 'pg_proc'::regclass THEN
            EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', member.objid::regprocedure);
        ELSIF member.relkind IN ('r', 'v', 'S') THEN
            EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', member.objid::regclass);  -- despite default privileges
        END IF;
        IF member.relkind IN ('r', 'S') AND member.relpersistence = 'p'
           AND member.objid <> 'notify_ext.installation'::regclass THEN
            PERFORM pg_extension_config_dump(member.objid::regclass, '');
        END IF;
    END LOOP;
END
$$;
