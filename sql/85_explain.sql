-- notify_explain: why a user did or did not get a notification.

CREATE FUNCTION notify_ext.device_id(token text) RETURNS bigint
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'notify_device_id';
CREATE FUNCTION notify_ext.key_digest(event_key text) RETURNS uuid
    LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'notify_key_digest';

CREATE TYPE notify_ext.step AS (at timestamptz, step text, detail text);

CREATE FUNCTION notify_ext.explain_wait(w notify_ext.work) RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN w.state = 'g' THEN 'a sender has it'
        WHEN NOT (notify_ext.settings()).enabled THEN 'waiting, as notify_ext.enabled is off'
        WHEN notify_ext.is_paused(w.category_id, w.campaign) THEN 'waiting, as it is paused; see notify_health'
        WHEN w.state = 'b' THEN 'in Kafka, waiting for a sender; if this lasts, see notify_health'
        WHEN w.due_at <= clock_timestamp() THEN 'due, and waiting its turn; if this lasts, see notify_health'
        WHEN w.deferred_by = 'r' THEN 'waiting for another try, after: ' || coalesce(w.trouble::json ->> 'error', 'a failure')
        WHEN w.deferred_by = 'q' THEN 'deferred to the end of the user''s quiet hours'
        WHEN w.deferred_by = 'c' THEN 'deferred by a cap, to when it has room again'
        WHEN w.deferred_by = 'g' THEN 'gathering in a digest until then'
        ELSE 'waiting for its send_at'
    END;
$$;

CREATE FUNCTION notify_ext.explain_ending(c notify_ext.category, o notify_ext.outcome) RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE
        WHEN o.status = 's' THEN format('FCM accepted it for %s of the user''s devices', cardinality(o.reached))
                                 || coalesce(', as a digest of ' || nullif(o.digest_count, 1), '')
        WHEN o.status = 'd' THEN CASE o.attempts WHEN 0 THEN 'it could not be sent' ELSE 'given up at attempt ' || o.attempts END
                                 || coalesce(': ' || (o.trouble::json ->> 'error'), '')
        ELSE r.name || ': ' || CASE o.reason
            WHEN 'o' THEN (SELECT format(CASE WHEN owner.consent = 'opt_in' THEN 'the user had not switched "%s" on'
                                              ELSE 'the user had switched "%s" off' END, owner.name)
                           FROM notify_ext.category owner WHERE owner.id = coalesce(c.switch_id, c.id))
            WHEN 'r' THEN 'the user had reached a cap. The caps now: ' || coalesce(nullif(concat_ws(', ',
                              c.daily_cap || ' a day in this category',
                              nullif(current_setting('notify_ext.daily_cap'), '0') || ' a day in all',
                              nullif(current_setting('notify_ext.weekly_cap'), '0') || ' a week in all'), ''), 'none')
            WHEN 'n' THEN 'the user had no live device'
            WHEN 'e' THEN 'its expires_at, or else its category''s ttl, passed before it could be sent'
            WHEN 'c' THEN 'by notify_cancel() or notify_stop()'
            WHEN 'g' THEN 'folded into the push of a newer notification'
        END
    END
    FROM notify_ext.settings() LEFT JOIN notify_ext.reason_name r ON r.letter = o.reason;
$$;

-- Once any device has answered, those that were not asked are listed too.
CREATE FUNCTION notify_ext.explain_devices(user_id text, reached bigint[], trouble text) RETURNS SETOF notify_ext.step
    LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH answers (id, answer) AS (
        SELECT id, 'accepted' FROM unnest(reached) AS id
        UNION ALL
        SELECT key::bigint, value ->> 1 FROM json_each(trouble::json -> 'devices')
    ), devices AS (
        SELECT notify_ext.device_id(d.token) AS id, d.platform || ' …' || right(d.token, 8) AS name
        FROM notify_ext.device d WHERE d.user_id = explain_devices.user_id AND EXISTS (SELECT FROM answers)
    )
    SELECT NULL::timestamptz, 'device',
           format('%s: %s', coalesce(name, 'no longer registered'), coalesce(answer, 'not tried; it may have been registered later'))
    FROM answers FULL JOIN devices USING (id)
    ORDER BY 3;
$$;

CREATE FUNCTION notify_ext.explain_message(m notify_ext.message) RETURNS SETOF notify_ext.step
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    c notify_ext.category := (SELECT category FROM notify_ext.category WHERE id = m.category_id);
    w notify_ext.work := (SELECT work FROM notify_ext.work WHERE id = m.id);
    o notify_ext.outcome := (SELECT outcome FROM notify_ext.outcome WHERE id = m.id);
BEGIN
    RETURN NEXT (m.created_at, 'recorded'::text, 'in category ' || c.name || coalesce(', campaign ' || nullif(m.campaign, ''), ''));
    IF m.event_key IS NULL THEN
        RETURN NEXT (NULL::timestamptz, 'removed'::text, 'it finished longer ago than its category''s keep; only its key is remembered'::text);
        RETURN;
    END IF;
    IF m.due_at > m.created_at AND m.due_at <= coalesce(o.finished_at, clock_timestamp()) THEN
        RETURN NEXT (m.due_at, 'due'::text, 'its send_at'::text);
    END IF;
    IF coalesce(w.published_at, o.published_at) IS NOT NULL THEN
        RETURN NEXT (coalesce(w.published_at, o.published_at), 'published'::text, 'last handed to Kafka'::text);
    END IF;
    RETURN QUERY SELECT * FROM notify_ext.explain_devices(m.user_id, coalesce(w.reached, o.reached), coalesce(w.trouble, o.trouble));
    RETURN QUERY
    SELECT coalesce(o.finished_at, w.held_since, w.due_at), n.name,
           CASE WHEN o.id IS NULL THEN notify_ext.explain_wait(w) ELSE notify_ext.explain_ending(c, o) END
    FROM notify_ext.status_name n WHERE n.letter = coalesce(o.status, w.state);
END
$$;

CREATE FUNCTION notify_explain(user_id anycompatible, event_key text)
    RETURNS TABLE (id bigint, at timestamptz, step text, detail text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    owner text := notify_ext.user_key(user_id);
    digest uuid := notify_ext.key_digest(event_key);
BEGIN
    IF coalesce(event_key, '') = '' THEN
        RAISE EXCEPTION 'event_key cannot be NULL or empty'
            USING ERRCODE = 'null_value_not_allowed', HINT = 'notify_outbox lists a user''s keys.';
    END IF;
    -- A key that was cancelled, or outlived dedupe_for, may have been used more than once.
    RETURN QUERY
    SELECT m.id, s.at, s.step, s.detail
    FROM notify_ext.message m, notify_ext.explain_message(m) WITH ORDINALITY s
    WHERE m.user_id = owner AND (m.key_digest = digest OR (m.key_digest IS NULL AND m.event_key = event_key))
    ORDER BY m.id, s.ordinality;
    IF NOT FOUND THEN
        RETURN QUERY
        SELECT s.id, s.created_at, 'standby', 'another transaction holds the key. This copy is queued if that one rolls back'
        FROM notify_ext.standby s WHERE s.user_id = owner AND s.key_digest = digest;
    END IF;
    IF NOT FOUND THEN
        RETURN QUERY
        SELECT NULL::bigint, NULL::timestamptz, 'not recorded',
               format('no committed transaction recorded this key for this user, or it has been erased or forgotten. '
                      'Registered devices: %s. Latest keys: %s',
                      (SELECT count(*) FROM notify_ext.device d WHERE d.user_id = owner),
                      (SELECT coalesce(string_agg(quote_literal(left(latest.event_key, 80)), ', '), 'none')
                       FROM (SELECT m.event_key FROM notify_ext.message m WHERE m.user_id = owner AND m.event_key IS NOT NULL
                             ORDER BY m.created_at DESC LIMIT 3) latest));
    END IF;
END
$$;

GRANT EXECUTE ON FUNCTION notify_explain TO notify_admin;
