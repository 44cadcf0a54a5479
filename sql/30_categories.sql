CREATE FUNCTION notify_ext.check_switch(category notify_ext.category, consent text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner notify_ext.category;
BEGIN
    SELECT * INTO owner FROM notify_ext.category c WHERE c.id = category.switch_id;
    IF owner.switch_id IS NOT NULL OR EXISTS (SELECT FROM notify_ext.category c WHERE c.switch_id = category.id) THEN
        RAISE EXCEPTION 'category "%" cannot share the switch of "%"', category.name, owner.name
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'Switches do not chain. Point each sharing category at the one that owns the switch.';
    END IF;
    IF check_switch.consent <> owner.consent THEN
        RAISE EXCEPTION 'category "%" takes its consent from "%", whose switch it shares', category.name, owner.name
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Leave consent out, or give it a switch of its own.';
    END IF;
END
$$;

-- Users who had switched a category off stay switched off when it joins or leaves another's switch.
CREATE FUNCTION notify_ext.carry_preferences(category_id integer, old_switch integer, new_switch integer) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF old_switch = new_switch THEN
        RETURN;
    ELSIF new_switch = carry_preferences.category_id THEN
        DELETE FROM notify_ext.preference p WHERE p.category_id = new_switch;
    END IF;
    INSERT INTO notify_ext.preference
    SELECT p.changed_at, new_switch, p.enabled, p.user_id
    FROM notify_ext.preference p
    WHERE p.category_id = old_switch AND (new_switch = carry_preferences.category_id OR NOT p.enabled)
    ON CONFLICT DO NOTHING;
END
$$;

CREATE FUNCTION notify_define_category(
    name text, daily_cap integer, lane text DEFAULT NULL, switch text DEFAULT NULL,
    on_cap text DEFAULT NULL, consent text DEFAULT NULL, ttl interval DEFAULT NULL,
    keep interval DEFAULT NULL, dedupe_for interval DEFAULT NULL, quiet text DEFAULT NULL,
    digest interval DEFAULT NULL, inbox boolean DEFAULT NULL, clear text[] DEFAULT NULL)
    RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    old notify_ext.category;
    new notify_ext.category;
BEGIN
    name := notify_ext.label(name, 'name');
    IF notify_ext.fold(name) IN ('', '*') THEN
        RAISE EXCEPTION 'a category needs a name, other than "*"'
            USING ERRCODE = 'invalid_parameter_value', HINT = '"*" stands for every category.';
    ELSIF daily_cap < 1 THEN
        RAISE EXCEPTION 'daily_cap must be at least 1'
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'NULL means no cap. To send nothing, use notify_pause().';
    END IF;
    clear := notify_ext.cleared(clear, '{switch,dedupe_for,digest}',
                                ARRAY[switch IS NOT NULL, dedupe_for IS NOT NULL, digest IS NOT NULL]);
    consent := notify_ext.one_of('consent', consent, 'opt_out', 'opt_in', 'required');

    -- Definitions take turns. Recording and delivery only read the table, and go on.
    LOCK notify_ext.category IN SHARE ROW EXCLUSIVE MODE;
    SELECT * INTO old FROM notify_ext.category c WHERE c.folded_name = notify_ext.fold(name);
    new.id := coalesce(old.id, nextval('notify_ext.category_id'));
    new.name := coalesce(old.name, name);
    new.folded_name := notify_ext.fold(name);
    new.daily_cap := daily_cap;
    new.lane := coalesce(notify_ext.one_of('lane', lane, 'urgent', 'bulk'), old.lane, 'urgent');
    new.on_cap := coalesce(notify_ext.one_of('on_cap', on_cap, 'skip', 'defer'), old.on_cap, 'skip');
    new.consent := coalesce(consent, (SELECT c.consent FROM notify_ext.category c WHERE c.id = old.switch_id),
                            old.consent, 'opt_out');
    new.ttl := coalesce(notify_ext.duration('ttl', ttl), old.ttl, '28 days');
    new.keep := coalesce(notify_ext.duration('keep', keep), old.keep, '30 days');
    new.quiet := coalesce(notify_ext.one_of('quiet', quiet, 'defer', 'ignore'), old.quiet, 'defer');
    new.inbox := coalesce(inbox, old.inbox, true);
    -- In a restored database this keeps the old stamp, and with it the pause.
    new.installation := coalesce((SELECT c.installation FROM notify_ext.category c LIMIT 1), notify_ext.installation_id());
    IF 'dedupe_for' <> ALL (clear) THEN
        new.dedupe_for := coalesce(notify_ext.duration('dedupe_for', dedupe_for), old.dedupe_for);
    END IF;
    IF 'digest' <> ALL (clear) THEN
        new.digest := coalesce(notify_ext.duration('digest', digest), old.digest);
    END IF;
    IF switch IS NULL AND 'switch' <> ALL (clear) THEN
        new.switch_id := old.switch_id;
    ELSIF notify_ext.fold(switch) <> new.folded_name THEN
        new.switch_id := notify_ext.category_id(switch);
    END IF;
    IF new.switch_id IS NOT NULL THEN
        PERFORM notify_ext.check_switch(new, consent);
    END IF;

    IF old.id IS NULL THEN
        INSERT INTO notify_ext.category VALUES (new.*);
    ELSIF new IS DISTINCT FROM old THEN
        UPDATE notify_ext.category c
        SET (daily_cap, lane, switch_id, on_cap, consent, ttl, keep, dedupe_for, quiet, digest, inbox) =
            (new.daily_cap, new.lane, new.switch_id, new.on_cap, new.consent, new.ttl, new.keep,
             new.dedupe_for, new.quiet, new.digest, new.inbox)
        WHERE c.id = new.id;
        IF old.dedupe_for IS NULL AND new.dedupe_for IS NOT NULL THEN
            INSERT INTO notify_ext.key_search VALUES (new.id, 0) ON CONFLICT (category_id) DO UPDATE SET after_id = 0;
        END IF;
        PERFORM notify_ext.carry_preferences(new.id, coalesce(old.switch_id, new.id), coalesce(new.switch_id, new.id));
    END IF;
END
$$;

CREATE VIEW notify_categories AS
SELECT c.name COLLATE notify_ext.any_case AS name, c.daily_cap, c.lane,
       owner.name COLLATE notify_ext.any_case AS switch, c.on_cap,
       coalesce(owner.consent, c.consent) AS consent, c.ttl, c.keep, c.dedupe_for, c.quiet, c.digest, c.inbox,
       notify_ext.is_paused(c.id, '') AS paused
FROM notify_ext.category c
LEFT JOIN notify_ext.category owner ON owner.id = c.switch_id;

GRANT EXECUTE ON FUNCTION notify_define_category TO notify_admin;
GRANT SELECT ON notify_categories TO notify_app, notify_monitor, notify_admin;
GRANT EXECUTE ON FUNCTION notify_ext.is_paused TO notify_app, notify_monitor, notify_admin;
