-- The upload transaction. If it rolls back, so does everything it recorded or cancelled.

CREATE FUNCTION fillmap.upload(who bigint, grid bigint, file text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    today date := fillmap.day_of(now());
    video bigint;
BEGIN
    -- A user's uploads take turns, so that the counts behind badges skip no number.
    PERFORM FROM fillmap.users WHERE id = who FOR NO KEY UPDATE;

    INSERT INTO fillmap.videos (user_id, grid_id, file_name) VALUES (who, grid, file) RETURNING id INTO video;
    INSERT INTO fillmap.fills (user_id, grid_id) VALUES (who, grid) ON CONFLICT DO NOTHING;
    INSERT INTO fillmap.streaks AS s VALUES (who, today, 1)
    ON CONFLICT (user_id) DO UPDATE
    SET last_day = today, days = CASE WHEN s.last_day = today - 1 THEN s.days + 1 ELSE 1 END
    WHERE s.last_day < today;

    -- This frees the key, but with last_day at today no later run records it again.
    PERFORM notify_cancel(who, 'REMIND:' || notify_day_key(now(), fillmap.zone()));
    PERFORM fillmap.review_badges(who);
    RETURN video;
END
$$;
