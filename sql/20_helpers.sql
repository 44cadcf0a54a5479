-- The rules and the state that live in C++.

-- These take "any", so that no cast is ever applied on the caller's behalf.
CREATE FUNCTION notify_ext.user_key(user_id "any") RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_user_key';
CREATE FUNCTION notify_ext.user_key_or_null(user_id "any") RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_user_key_or_null';

CREATE FUNCTION notify_ext.trimmed(value text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'notify_trim';
CREATE FUNCTION notify_ext.fold(name text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'notify_fold';
CREATE FUNCTION notify_ext.label(value text, argument text) RETURNS text
    LANGUAGE c IMMUTABLE AS 'MODULE_PATHNAME', 'notify_label';
CREATE FUNCTION notify_ext.category_id(name text) RETURNS integer
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_category_id';
CREATE FUNCTION notify_ext.is_enabled(consent text, choice boolean) RETURNS boolean
    LANGUAGE c IMMUTABLE AS 'MODULE_PATHNAME', 'notify_is_enabled';
CREATE FUNCTION notify_ext.lane_of(category_id integer, campaign text) RETURNS text
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'notify_lane_of';
CREATE FUNCTION notify_ext.is_paused(category_id integer, campaign text) RETURNS boolean
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'notify_is_paused';
CREATE FUNCTION notify_ext.is_restored() RETURNS boolean
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_is_restored';

-- kafka_brokers is empty unless this database's rows really go through Kafka.
CREATE FUNCTION notify_ext.settings(
    OUT version text, OUT preloaded boolean, OUT database text, OUT enabled boolean,
    OUT kafka_brokers text, OUT topic_prefix text, OUT lease interval, OUT device_max_age interval)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_settings';

-- The one version that a sender must have. While the SQL and the library differ, no sender has it.
CREATE FUNCTION notify_ext.version() RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT e.extversion || coalesce(' with library ' || nullif(s.version, e.extversion COLLATE "default"), '') COLLATE "default"
            FROM pg_extension e, notify_ext.settings() s WHERE e.extname = 'notify_ext');

-- Made anew if the table was emptied, as by tools that truncate every table between tests.
CREATE FUNCTION notify_ext.installation_id() RETURNS uuid
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO notify_ext.installation SELECT gen_random_uuid() WHERE NOT EXISTS (SELECT FROM notify_ext.installation);
    SELECT id FROM notify_ext.installation;
$$;

-- Checks of arguments. Each passes NULL through.

CREATE FUNCTION notify_ext.one_of(argument text, value text, VARIADIC allowed text[]) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF notify_ext.fold(value) <> ALL (allowed) THEN
        RAISE EXCEPTION '% cannot be "%"', argument, left(value, 20)  -- it may be a token in the wrong place
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = format('Use one of: %s.', array_to_string(allowed, ', '));
    END IF;
    RETURN notify_ext.fold(value);
END
$$;

-- As in C++, a day is 24 hours and a month 30 days, whatever the connection's zone.
CREATE FUNCTION notify_ext.elapsed(length interval) RETURNS interval
    LANGUAGE sql IMMUTABLE STRICT
    RETURN make_interval(secs => extract(epoch FROM length) - extract(year FROM length) * 5.25 * 86400);

CREATE FUNCTION notify_ext.duration(argument text, value interval) RETURNS interval
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF value <= '0' OR value > '100 years' THEN
        RAISE EXCEPTION '% must be more than zero and at most 100 years', argument
            USING ERRCODE = 'invalid_parameter_value', HINT = 'For example: ''7 days''.';
    END IF;
    RETURN value;
END
$$;

-- The names in `clear`, none of which may also have been given a value.
CREATE FUNCTION notify_ext.cleared(clear text[], clearable text[], given boolean[]) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[] := ARRAY(SELECT notify_ext.one_of('clear', name, VARIADIC clearable)
                          FROM unnest(clear) AS name WHERE name IS NOT NULL);
    twice text := (SELECT min(name) FROM unnest(names) AS name WHERE given[array_position(clearable, name)]);
BEGIN
    IF twice IS NOT NULL THEN
        RAISE EXCEPTION '% is both given and cleared', twice
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Do one or the other.';
    END IF;
    RETURN names;
END
$$;
