CREATE FUNCTION notify_register_device(
    user_id anycompatible, token text, platform text, project text DEFAULT NULL, kind text DEFAULT 'token')
    RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    device notify_ext.device := ROW(
        clock_timestamp(), notify_ext.user_key(user_id), notify_ext.trimmed(token),
        notify_ext.one_of('platform', coalesce(platform, ''), 'ios', 'android', 'web'),
        notify_ext.one_of('kind', coalesce(kind, 'token'), 'token', 'fid'),
        nullif(notify_ext.label(project, 'project'), ''));
BEGIN
    IF coalesce(device.token, '') = '' THEN
        RAISE EXCEPTION 'token must not be NULL or empty'
            USING ERRCODE = 'null_value_not_allowed', HINT = 'Register the device once Firebase has given it a token.';
    ELSIF octet_length(device.token) > 2048 THEN
        RAISE EXCEPTION 'token is longer than 2048 bytes'
            USING ERRCODE = 'program_limit_exceeded', HINT = 'An FCM token has about 160 characters.';
    END IF;
    INSERT INTO notify_ext.device VALUES (device.*)
    ON CONFLICT (token) DO UPDATE
    SET (refreshed_at, user_id, platform, kind, project) =
        (excluded.refreshed_at, excluded.user_id, excluded.platform, excluded.kind, excluded.project);
END
$$;

CREATE FUNCTION notify_unregister_device(user_id anycompatible, token text)
    RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    owner text := notify_ext.user_key_or_null(user_id);
BEGIN
    DELETE FROM notify_ext.device d WHERE d.token = notify_ext.trimmed(token) AND d.user_id = owner;
    RETURN FOUND;
END
$$;

CREATE VIEW notify_devices AS
SELECT user_id, token, platform COLLATE notify_ext.any_case AS platform, refreshed_at, project, kind
FROM notify_ext.device;

GRANT EXECUTE ON FUNCTION notify_register_device, notify_unregister_device TO notify_app, notify_admin;
GRANT SELECT ON notify_devices TO notify_admin;
