-- The chores behind tidy(). Each does one small batch, passes over locked rows, and returns whether there is more.

-- The latest tallies stay as they are, since rates are read from them.
CREATE FUNCTION notify_ext.fold_tallies() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    batch tid[] := ARRAY(SELECT ctid FROM notify_ext.tally WHERE finished_at < now() - interval '15 seconds'
                         LIMIT 2000 FOR UPDATE SKIP LOCKED);
BEGIN
    IF batch = '{}' THEN
        RETURN false;
    END IF;
    WITH folded AS (
        DELETE FROM notify_ext.tally WHERE ctid = ANY (batch) RETURNING *
    ), hours AS (
        INSERT INTO notify_ext.tally_hour AS t
        SELECT date_trunc('hour', finished_at, 'UTC'), category_id, status, reason,
               sum(count), sum(delay_sum_us), max(delay_max_us)
        FROM folded GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        ON CONFLICT (hour, category_id, status, reason) DO UPDATE
        SET count = t.count + excluded.count, delay_sum_us = t.delay_sum_us + excluded.delay_sum_us,
            delay_max_us = greatest(t.delay_max_us, excluded.delay_max_us)
    )
    INSERT INTO notify_ext.tally_total AS t
    SELECT campaign, category_id, status, reason, sum(count), min(finished_at), max(finished_at)
    FROM folded GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (campaign, category_id, status, reason) DO UPDATE
    SET count = t.count + excluded.count, first_at = least(t.first_at, excluded.first_at),
        last_at = greatest(t.last_at, excluded.last_at);
    RETURN cardinality(batch) = 2000;
END
$$;

-- Long enough to compare a month with the same one a year before.
CREATE FUNCTION notify_ext.remove_old_hours() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM notify_ext.tally_hour
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM notify_ext.tally_hour WHERE hour < now() - notify_ext.elapsed('400 days')
                            ORDER BY hour LIMIT 1000 FOR UPDATE SKIP LOCKED));
    RETURN FOUND;
END
$$;

CREATE FUNCTION notify_ext.remove_stale_devices() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    oldest timestamptz := now() - nullif((notify_ext.settings()).device_max_age, '0');
BEGIN
    DELETE FROM notify_ext.device
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM notify_ext.device WHERE refreshed_at < oldest
                            ORDER BY refreshed_at LIMIT 1000 FOR UPDATE SKIP LOCKED));
    RETURN FOUND;
END
$$;

-- Removes what is older than its category's `keep`, except for what it takes to recognise a repeat.
CREATE FUNCTION notify_ext.remove_old_content() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids bigint[] := ARRAY(
        SELECT old.id
        FROM notify_ext.category c, unnest('{s,k,d}'::"char"[]) AS finished (status),
             LATERAL (SELECT o.id FROM notify_ext.outcome o JOIN notify_ext.message m ON m.id = o.id
                      WHERE o.status = finished.status AND o.category_id = c.id
                        AND o.finished_at < now() - notify_ext.elapsed(c.keep)
                      ORDER BY o.finished_at LIMIT 1000 FOR UPDATE SKIP LOCKED) old
        LIMIT 1000);
BEGIN
    IF ids = '{}' THEN
        RETURN false;
    END IF;
    DELETE FROM notify_ext.outcome WHERE id = ANY (ids);
    DELETE FROM notify_ext.read_mark WHERE id = ANY (ids);
    DELETE FROM notify_ext.digest_member WHERE id = ANY (ids);
    DELETE FROM notify_ext.message m
    WHERE m.id = ANY (ids)
      AND (m.key_digest IS NULL OR m.created_at < now() - (SELECT notify_ext.elapsed(c.dedupe_for)
                                                           FROM notify_ext.category c WHERE c.id = m.category_id));
    WITH emptied AS (
        UPDATE notify_ext.message
        SET (event_key, campaign, title, body, data, options, template, vars, thread, expires_at) =
            (NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
        WHERE id = ANY (ids)
        RETURNING id, created_at, category_id)
    INSERT INTO notify_ext.remnant
    SELECT e.* FROM emptied e JOIN notify_ext.category c ON c.id = e.category_id WHERE c.dedupe_for IS NOT NULL;
    RETURN true;
END
$$;

-- Keys that were to be kept for ever have no remnant. When their category gets a dedupe_for, this
-- walks the messages once to give them one.
CREATE FUNCTION notify_ext.find_old_keys() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    search notify_ext.key_search;
    last_id bigint;
BEGIN
    SELECT * INTO search FROM notify_ext.key_search LIMIT 1 FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    last_id := (SELECT max(id) FROM (SELECT id FROM notify_ext.message WHERE id > search.after_id ORDER BY id LIMIT 2000) batch);
    IF last_id IS NULL THEN
        DELETE FROM notify_ext.key_search WHERE category_id = search.category_id;
        RETURN true;
    END IF;
    INSERT INTO notify_ext.remnant
    SELECT id, created_at, category_id FROM notify_ext.message
    WHERE id > search.after_id AND id <= last_id AND category_id = search.category_id AND event_key IS NULL
    FOR UPDATE SKIP LOCKED
    ON CONFLICT DO NOTHING;
    UPDATE notify_ext.key_search SET after_id = last_id WHERE category_id = search.category_id;
    RETURN true;
END
$$;

CREATE FUNCTION notify_ext.remove_old_keys() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids bigint[] := ARRAY(
        SELECT old.id
        FROM notify_ext.category c,
             LATERAL (SELECT r.id FROM notify_ext.remnant r JOIN notify_ext.message m ON m.id = r.id
                      WHERE r.category_id = c.id AND r.created_at < now() - notify_ext.elapsed(c.dedupe_for)
                      ORDER BY r.created_at LIMIT 1000 FOR UPDATE SKIP LOCKED) old
        WHERE c.dedupe_for IS NOT NULL
        LIMIT 1000);
BEGIN
    IF ids = '{}' THEN
        RETURN false;
    END IF;
    DELETE FROM notify_ext.remnant WHERE id = ANY (ids);
    DELETE FROM notify_ext.message WHERE id = ANY (ids);
    RETURN true;
END
$$;

-- Claim closes a window when it reaches a member; these had all their members cancelled.
CREATE FUNCTION notify_ext.remove_empty_windows() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM notify_ext.digest_window
    WHERE ctid = ANY (ARRAY(
        SELECT oldest.ctid
        FROM (SELECT ctid, * FROM notify_ext.digest_window WHERE closes_at < now() - interval '1 hour'
              ORDER BY closes_at LIMIT 500) oldest
        JOIN notify_ext.digest_window w ON w.ctid = oldest.ctid
        WHERE NOT EXISTS (SELECT FROM notify_ext.digest_member m
                          WHERE (m.user_id, m.category_id, m.thread) = (w.user_id, w.category_id, w.thread))
        FOR UPDATE OF w SKIP LOCKED));
    RETURN FOUND;
END
$$;

CREATE FUNCTION notify_ext.forget_old_senders() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM notify_ext.sender
    WHERE name IN (SELECT name FROM notify_ext.sender WHERE seen_at < now() - interval '1 day' FOR UPDATE SKIP LOCKED);
    RETURN false;
END
$$;

-- The worker calls this every second, and so do senders where there is no worker. These tables swing
-- between empty and huge faster than their statistics follow, so the plans are pinned to the indexes.
CREATE FUNCTION notify_ext.tidy() RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '5ms'
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
    SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    chore text;
    has_more boolean;
    any_has_more boolean := false;
BEGIN
    FOREACH chore IN ARRAY ARRAY[
        'carry_out_stops', 'fold_tallies', 'remove_old_hours', 'remove_stale_devices', 'remove_old_content',
        'find_old_keys', 'remove_old_keys', 'tend_schedules', 'remove_empty_windows', 'forget_old_senders']
    LOOP
        BEGIN
            EXECUTE format('SELECT notify_ext.%I()', chore) INTO has_more;
            any_has_more := any_has_more OR has_more;
        EXCEPTION WHEN lock_not_available THEN
            NULL;  -- VACUUM FULL or the like has one of its tables; the other chores go on
        END;
    END LOOP;
    RETURN any_has_more;
END
$$;

GRANT EXECUTE ON FUNCTION notify_ext.tidy TO notify_sender;
