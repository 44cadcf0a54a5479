-- Pausing, resuming, stopping and retrying, by category or campaign.

CREATE FUNCTION notify_ext.announce_resume() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'notify_announce_resume';
-- These pass over rows that are locked, and return how many they changed.
CREATE FUNCTION notify_ext.stop_rows(ids bigint[]) RETURNS bigint
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_stop_rows';
CREATE FUNCTION notify_ext.revive_rows(ids bigint[]) RETURNS bigint
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'notify_revive_rows';

-- What a call is about, in the form of a pause: NULL stands for all.
CREATE FUNCTION notify_ext.scope(category text, campaign text) RETURNS notify_ext.pause
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (category IS NULL AND campaign IS NULL) OR notify_ext.trimmed(campaign) IN ('', '*') THEN
        RAISE EXCEPTION 'name a category or a campaign'
            USING ERRCODE = 'invalid_parameter_value', HINT = 'category => ''*'' is every category.';
    END IF;
    RETURN ROW(CASE WHEN notify_ext.trimmed(category) <> '*' THEN notify_ext.category_id(category) END,
               nullif(notify_ext.label(campaign, 'campaign'), ''), now());
END
$$;

CREATE FUNCTION notify_ext.covers(scope notify_ext.pause, category_id integer, campaign text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((scope).category_id IS NULL OR (scope).category_id = category_id)
       AND ((scope).campaign IS NULL OR (scope).campaign = campaign);

-- A pause takes effect only after this. A campaign is nearly always in one category, and is then
-- counted without grouping, in a third of the time.
CREATE FUNCTION notify_ext.unfinished(scope notify_ext.pause)
    RETURNS TABLE (category_id integer, campaign text, count bigint, last_id bigint)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off
    SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF scope.campaign IS NOT NULL THEN
        RETURN QUERY
        SELECT min(w.category_id), scope.campaign, count(*), max(w.id)
        FROM notify_ext.work w
        WHERE notify_ext.covers(scope, w.category_id, w.campaign)
        HAVING min(w.category_id) = max(w.category_id);
    END IF;
    IF NOT FOUND THEN
        RETURN QUERY
        SELECT w.category_id, w.campaign, count(*), max(w.id)
        FROM notify_ext.work w
        WHERE notify_ext.covers(scope, w.category_id, w.campaign)
        GROUP BY w.category_id, w.campaign;
    END IF;
END
$$;

CREATE FUNCTION notify_pause(category text DEFAULT NULL, campaign text DEFAULT NULL)
    RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope notify_ext.pause := notify_ext.scope(category, campaign);
BEGIN
    INSERT INTO notify_ext.pause VALUES (scope.*) ON CONFLICT DO NOTHING;
    RETURN (SELECT coalesce(sum(u.count), 0) FROM notify_ext.unfinished(scope) u);
END
$$;

CREATE FUNCTION notify_resume(category text DEFAULT NULL, campaign text DEFAULT NULL)
    RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope notify_ext.pause := notify_ext.scope(category, campaign);
    resumed bigint;
    still_paused bigint;
BEGIN
    DELETE FROM notify_ext.pause p WHERE notify_ext.covers(scope, p.category_id, p.campaign);
    IF scope.category_id IS NULL AND scope.campaign IS NULL THEN
        UPDATE notify_ext.category c SET installation = own FROM notify_ext.installation_id() AS own WHERE c.installation <> own;
    END IF;
    PERFORM notify_ext.announce_resume();
    SELECT coalesce(sum(u.count) FILTER (WHERE NOT paused), 0), sum(u.count) FILTER (WHERE paused)
    INTO resumed, still_paused
    FROM notify_ext.unfinished(scope) u, notify_ext.is_paused(u.category_id, u.campaign) AS paused;
    IF still_paused > 0 OR notify_ext.is_paused(coalesce(scope.category_id, 0), coalesce(scope.campaign, '')) THEN
        RAISE WARNING 'another pause still holds % of these notifications, and will hold new ones', coalesce(still_paused, 0)
            USING HINT = 'notify_health lists the pauses. notify_resume(''*'') ends them all.';
    END IF;
    RETURN resumed;
END
$$;

-- Ends one batch of stopped rows, and drops the stops that have none left. Returns whether to come back.
CREATE FUNCTION notify_ext.carry_out_stops() RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_bitmapscan = off
    SET jit = off AS $$
DECLARE
    stop record;
    ids bigint[];
    ended bigint := 0;
BEGIN
    FOR stop IN SELECT s.ctid, s.* FROM notify_ext.stop s FOR UPDATE SKIP LOCKED LOOP
        ids := ARRAY(SELECT w.id FROM notify_ext.work w
                     WHERE w.category_id = stop.category_id AND w.campaign = stop.campaign AND w.id + 0 <= stop.last_id
                     LIMIT 2000);
        IF ids = '{}' THEN
            DELETE FROM notify_ext.stop s WHERE s.ctid = stop.ctid;
        END IF;
        ended := ended + notify_ext.stop_rows(ids);
        EXIT WHEN ended >= 2000;
    END LOOP;
    RETURN ended > 0;
END
$$;

CREATE FUNCTION notify_stop(category text DEFAULT NULL, campaign text DEFAULT NULL)
    RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope notify_ext.pause := notify_ext.scope(category, campaign);
    stopped bigint;
BEGIN
    WITH streams AS (SELECT * FROM notify_ext.unfinished(scope)),
         stops AS (INSERT INTO notify_ext.stop SELECT s.category_id, s.campaign, s.last_id FROM streams s)
    SELECT coalesce(sum(s.count), 0) INTO stopped FROM streams s;
    PERFORM notify_ext.carry_out_stops();
    RETURN stopped;
END
$$;

CREATE FUNCTION notify_retry(category text DEFAULT NULL, campaign text DEFAULT NULL, since timestamptz DEFAULT NULL)
    RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope notify_ext.pause := notify_ext.scope(category, campaign);
BEGIN
    RETURN (SELECT coalesce(sum(notify_ext.revive_rows(batch.ids)), 0)
            FROM (SELECT array_agg(o.id) AS ids
                  FROM notify_ext.outcome o
                  JOIN notify_ext.message m ON m.id = o.id
                  WHERE o.status = 'd' AND o.finished_at >= coalesce(since, '-infinity')
                    AND notify_ext.covers(scope, o.category_id, m.campaign)
                  GROUP BY o.id / 10000) batch);
END
$$;

GRANT EXECUTE ON FUNCTION notify_pause, notify_resume, notify_stop, notify_retry TO notify_admin;
