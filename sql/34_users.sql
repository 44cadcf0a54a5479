-- Users' zones, languages and quiet hours, local days and times, and erasure.

CREATE FUNCTION notify_ext.zone_name(name text) RETURNS text
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'notify_zone_name';
CREATE FUNCTION notify_ext.locale(tag text) RETURNS text
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'notify_locale';

CREATE FUNCTION notify_set_user(
    user_id anycompatible, time_zone text DEFAULT NULL, locale text DEFAULT NULL,
    quiet_from time DEFAULT NULL, quiet_until time DEFAULT NULL, clear text[] DEFAULT NULL)
    RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    profile notify_ext.profile := ROW(notify_ext.user_key(user_id), notify_ext.zone_name(time_zone),
                                      notify_ext.locale(locale), quiet_from, quiet_until);
    cleared text[] := '{}'::text[];
    clear_quiet boolean;
BEGIN
    IF clear IS NOT NULL THEN
        cleared := notify_ext.cleared(clear, '{time_zone,locale,quiet_from,quiet_until}', ARRAY[
            time_zone IS NOT NULL, locale IS NOT NULL,
            coalesce(quiet_from, quiet_until) IS NOT NULL, coalesce(quiet_from, quiet_until) IS NOT NULL]);
    END IF;
    clear_quiet := cleared && '{quiet_from,quiet_until}';  -- either end is nothing without the other
    INSERT INTO notify_ext.profile AS p VALUES (profile.*)
    ON CONFLICT (user_id) DO UPDATE
    SET time_zone = CASE WHEN 'time_zone' <> ALL (cleared) THEN coalesce(excluded.time_zone, p.time_zone) END,
        locale = CASE WHEN 'locale' <> ALL (cleared) THEN coalesce(excluded.locale, p.locale) END,
        quiet_from = CASE WHEN NOT clear_quiet THEN coalesce(excluded.quiet_from, p.quiet_from) END,
        quiet_until = CASE WHEN NOT clear_quiet THEN coalesce(excluded.quiet_until, p.quiet_until) END
    RETURNING p.* INTO profile;
    IF (profile.quiet_from IS NULL) <> (profile.quiet_until IS NULL) OR profile.quiet_from = profile.quiet_until
       OR profile.quiet_until - profile.quiet_from IN ('24 hours', '-24 hours') THEN
        RAISE EXCEPTION 'quiet hours need a quiet_from and a different quiet_until'
            USING ERRCODE = 'invalid_parameter_value', HINT = 'To remove them, pass clear => ''{quiet_from}''.';
    END IF;
END
$$;

CREATE VIEW notify_users AS SELECT user_id, time_zone, locale, quiet_from, quiet_until FROM notify_ext.profile;

CREATE FUNCTION notify_user_time(user_id anycompatible, local timestamp) RETURNS timestamptz
    LANGUAGE c STABLE AS 'MODULE_PATHNAME';
CREATE FUNCTION notify_day_key(at timestamptz DEFAULT now(), time_zone text DEFAULT NULL) RETURNS text
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';
CREATE FUNCTION notify_week_key(at timestamptz DEFAULT now(), time_zone text DEFAULT NULL) RETURNS text
    LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';

CREATE FUNCTION notify_erase_user(user_id anycompatible) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';

GRANT EXECUTE ON FUNCTION notify_set_user, notify_user_time, notify_day_key, notify_week_key, notify_erase_user
    TO notify_app, notify_admin;
GRANT SELECT ON notify_users TO notify_admin;
