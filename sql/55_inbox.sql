-- As a push would show it now; NULL and NULL if its template cannot be filled in.
CREATE FUNCTION notify_ext.text_of(id bigint, digest_count integer, OUT title text, OUT body text)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'notify_text_of';

-- One row if the message belongs in its user's inbox. Plain SQL, so that it is inlined.
CREATE FUNCTION notify_ext.inbox_entry(m notify_ext.message) RETURNS TABLE (category text, digest_count integer)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.name, shown.digest_count
    FROM notify_ext.category c,
         -- One that expired before its digest closed has no count, and stands for itself.
         LATERAL (SELECT coalesce(o.digest_count, CASE WHEN c.digest IS NOT NULL THEN 1 END) AS digest_count,
                         o.status = 's' AS sent
                  FROM notify_ext.outcome o
                  WHERE o.id = (m).id AND o.reason NOT IN ('o', 'c', 'g')
                  UNION ALL
                  -- Claim has yet to judge it, so leave out what it may still skip or fold.
                  SELECT w.digest_count, false
                  FROM notify_ext.work w
                  JOIN notify_ext.category owner ON owner.id = coalesce(c.switch_id, c.id)
                  WHERE w.id = (m).id AND (c.digest IS NULL OR w.digest_count IS NOT NULL)
                    AND notify_ext.is_enabled(owner.consent, (SELECT p.enabled FROM notify_ext.preference p
                                                              WHERE p.user_id = (m).user_id AND p.category_id = owner.id))
                    AND NOT EXISTS (SELECT FROM notify_ext.stop s
                                    WHERE (s.category_id, s.campaign) = (w.category_id, w.campaign) AND w.id <= s.last_id)
                  LIMIT 1) shown
    WHERE c.id = (m).category_id AND c.inbox AND NOT (m).silent AND (m).due_at <= statement_timestamp()
      AND CASE WHEN (m).template IS NULL THEN coalesce((m).title, (m).body) IS NOT NULL
               ELSE shown.sent OR NOT notify_ext.text_of((m).id, shown.digest_count) IS NULL END;
END;

CREATE FUNCTION notify_inbox(user_id anycompatible, before_id bigint DEFAULT NULL, max_rows integer DEFAULT 50)
    RETURNS TABLE (id bigint, category text, event_key text, title text, body text, data jsonb, options jsonb,
                   due_at timestamptz, read_at timestamptz)
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner text := notify_ext.user_key(user_id);
    before_time timestamptz := (SELECT m.due_at FROM notify_ext.message m WHERE m.id = before_id AND m.user_id = owner);
    candidate notify_ext.message;
    room integer := coalesce(max_rows, 50);
BEGIN
    IF room NOT BETWEEN 1 AND 1000 THEN
        RAISE EXCEPTION 'max_rows must be from 1 to 1000'
            USING ERRCODE = 'invalid_parameter_value', HINT = 'For the next page, pass the last id as before_id.';
    END IF;
    FOR id IN
        SELECT m.id FROM notify_ext.message m
        WHERE m.user_id = owner AND m.event_key IS NOT NULL AND NOT m.silent AND m.due_at <= statement_timestamp()
          AND coalesce((m.due_at, m.id) < (before_time, before_id), m.id + 0 < before_id, true)
        ORDER BY m.due_at DESC, m.id DESC
    LOOP
        SELECT * INTO candidate FROM notify_ext.message m WHERE m.id = notify_inbox.id;
        RETURN QUERY
        SELECT candidate.id, entry.category, candidate.event_key, shown.title, shown.body, candidate.data,
               candidate.options::jsonb, candidate.due_at,
               (SELECT r.read_at FROM notify_ext.read_mark r WHERE r.id = candidate.id)
        FROM notify_ext.inbox_entry(candidate) entry, notify_ext.text_of(candidate.id, entry.digest_count) shown
        WHERE coalesce(shown.title, shown.body) IS NOT NULL;
        room := room - FOUND::integer;
        EXIT WHEN room = 0;
    END LOOP;
END
$$;

CREATE VIEW notify_ext.unread AS
SELECT m.id, m.user_id
FROM notify_ext.message m, notify_ext.inbox_entry(m)
WHERE m.event_key IS NOT NULL AND NOT EXISTS (SELECT FROM notify_ext.read_mark r WHERE r.id = m.id);

CREATE FUNCTION notify_unread_count(user_id anycompatible) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner text := notify_ext.user_key(user_id);
BEGIN
    RETURN (SELECT count(*) FROM notify_ext.unread u WHERE u.user_id = owner);
END
$$;

CREATE FUNCTION notify_mark_read(user_id anycompatible, ids bigint[] DEFAULT NULL) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner text := notify_ext.user_key(user_id);
    marked bigint;
BEGIN
    -- In order of id, so that two of the user's devices cannot deadlock.
    IF ids IS NULL THEN
        INSERT INTO notify_ext.read_mark
        SELECT u.id, now() FROM notify_ext.unread u WHERE u.user_id = owner ORDER BY u.id + 0 ON CONFLICT DO NOTHING;
    ELSE
        INSERT INTO notify_ext.read_mark
        SELECT u.id, now() FROM notify_ext.unread u WHERE u.user_id = owner AND u.id = ANY (ids)
        ORDER BY u.id + 0 ON CONFLICT DO NOTHING;
    END IF;
    GET DIAGNOSTICS marked = ROW_COUNT;
    RETURN marked;
END
$$;

GRANT EXECUTE ON FUNCTION notify_inbox, notify_unread_count, notify_mark_read TO notify_app, notify_admin;
