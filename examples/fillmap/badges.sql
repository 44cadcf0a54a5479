-- Badge earned, and badge nearly earned. Each once in a lifetime, under one switch.

SELECT notify_define_category('BADGE', daily_cap => NULL);
SELECT notify_define_category('BADGE_NEAR', daily_cap => 1, switch => 'BADGE', on_cap => 'defer');

INSERT INTO fillmap.badges (id, name, axis, threshold) VALUES
    (1, '첫 발자국', 'uploads', 1),
    (2, '부지런한 기록가', 'uploads', 5),
    (3, '골목 감독', 'uploads', 10),
    (4, '동네 탐험가', 'grids', 5),
    (5, '도시 탐험가', 'grids', 10),
    (6, '작심삼일 돌파', 'streak', 3),
    (7, '일주일 개근', 'streak', 7),
    (8, '미션 해결사', 'missions', 3),
    (9, '지도 수집가', 'collection', 8),
    (10, '이달의 영상', 'special', 1);

-- Special badges have no count: staff give them with award_badge().
CREATE FUNCTION fillmap.progress(who bigint) RETURNS TABLE (axis text, count bigint) LANGUAGE sql STABLE AS $$
    WITH filled AS (
        SELECT g.mission FROM fillmap.fills f JOIN fillmap.grids g ON g.id = f.grid_id WHERE f.user_id = who
    )
    VALUES ('uploads', (SELECT count(*) FROM fillmap.videos WHERE user_id = who)),
           ('grids', (SELECT count(*) FROM filled)),
           ('streak', (SELECT days FROM fillmap.streaks WHERE user_id = who)),
           ('missions', (SELECT count(*) FROM filled WHERE mission)),
           ('collection', 100 * (SELECT count(*) FROM filled) / (SELECT count(*) FROM fillmap.grids));
$$;

-- The one place that awards a badge. The foreign key locks the user's row.
CREATE FUNCTION fillmap.award_badge(who bigint, badge integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO fillmap.user_badges VALUES (who, badge) ON CONFLICT DO NOTHING;
    PERFORM notify_cancel(who, 'BADGE_NEAR:' || badge);
    PERFORM notify_record(who, 'BADGE', 'BADGE:' || badge,
                          title => '새 배지를 받았어요',
                          body => format('「%s」 배지가 보관함에 들어왔어요.', name))
    FROM fillmap.badges WHERE id = badge;
END
$$;

CREATE FUNCTION fillmap.review_badges(who bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    badge record;
BEGIN
    -- Cancelling frees a key, so it is this NOT EXISTS that keeps an earned badge's nudge from returning.
    FOR badge IN
        SELECT b.id, b.name, b.axis, b.threshold - p.count AS missing
        FROM fillmap.badges b
        JOIN fillmap.progress(who) p USING (axis)
        WHERE NOT EXISTS (SELECT FROM fillmap.user_badges WHERE user_id = who AND badge_id = b.id)
        ORDER BY b.id
    LOOP
        IF badge.missing <= 0 THEN
            PERFORM fillmap.award_badge(who, badge.id);
        -- The axes that do nudge are listed, so a new one stays silent until somebody adds it here.
        ELSIF badge.missing = 1 AND badge.axis IN ('uploads', 'grids', 'streak', 'missions') THEN
            PERFORM notify_record(who, 'BADGE_NEAR', 'BADGE_NEAR:' || badge.id,
                                  title => '배지까지 딱 한 걸음',
                                  body => format('하나만 더 채우면 「%s」 배지를 받아요.', badge.name));
        END IF;
    END LOOP;
END
$$;

-- A streak breaks at midnight, just when deferred nudges go out, so this runs shortly before. An upload
-- in the last minutes earns the badge, so the nudge is moot either way. Expiry would use up the key;
-- cancelling frees it for the user's next streak.
CREATE FUNCTION fillmap.cancel_streak_nudges(run_at timestamptz) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FILTER (WHERE notify_cancel(s.user_id, 'BADGE_NEAR:' || b.id))
    FROM fillmap.streaks s
    JOIN fillmap.badges b ON b.axis = 'streak' AND b.threshold = s.days + 1
    WHERE s.last_day = fillmap.day_of(run_at) - 1;
$$;

SELECT notify_schedule('fillmap-broken-streaks', 'SELECT fillmap.cancel_streak_nudges($1)',
                       at => '{23:55}', time_zone => fillmap.zone());
