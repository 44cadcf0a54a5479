CREATE FUNCTION notify_set_preference(user_id anycompatible, category text, enabled boolean)
    RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_column
DECLARE
    preference notify_ext.preference :=
        ROW(now(), notify_ext.category_id(category), enabled, notify_ext.user_key(user_id));
    consent text;
BEGIN
    SELECT owner.id, owner.consent INTO STRICT preference.category_id, consent
    FROM notify_ext.category c
    JOIN notify_ext.category owner ON owner.id = coalesce(c.switch_id, c.id)
    WHERE c.id = preference.category_id;
    IF enabled IS NULL THEN
        RAISE EXCEPTION 'enabled must not be NULL' USING ERRCODE = 'null_value_not_allowed', HINT = 'Pass true or false.';
    ELSIF notify_ext.is_enabled(consent, enabled) <> enabled THEN
        RAISE EXCEPTION 'category "%" is required, and cannot be switched off', category
            USING ERRCODE = 'invalid_parameter_value', HINT = 'notify_preferences() gives each switch''s consent.';
    END IF;
    -- Saving a settings screen again keeps the time at which consent was given.
    INSERT INTO notify_ext.preference AS p VALUES (preference.*)
    ON CONFLICT (user_id, category_id) DO UPDATE
    SET (enabled, changed_at) = (excluded.enabled, excluded.changed_at)
    WHERE p.enabled <> excluded.enabled;
END
$$;

CREATE FUNCTION notify_preferences(user_id anycompatible)
    RETURNS TABLE (category text, enabled boolean, consent text, changed_at timestamptz)
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner text := notify_ext.user_key(user_id);
BEGIN
    RETURN QUERY
    SELECT c.name, notify_ext.is_enabled(c.consent, p.enabled), c.consent, p.changed_at
    FROM notify_ext.category c
    LEFT JOIN notify_ext.preference p ON p.user_id = owner AND p.category_id = c.id
    WHERE c.switch_id IS NULL
    ORDER BY c.folded_name COLLATE "C";
END
$$;

GRANT EXECUTE ON FUNCTION notify_set_preference, notify_preferences TO notify_app, notify_admin;
