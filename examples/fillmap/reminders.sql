-- Streak reminder: to users whose last upload was yesterday. fillmap.upload() cancels it.

SELECT notify_define_category('REMIND', daily_cap => 1, dedupe_for => '7 days');

CREATE FUNCTION fillmap.remind(run_at timestamptz) RETURNS bigint LANGUAGE sql AS $$
    -- With this lock, an upload under way either takes the user out of the audience, or waits and then
    -- cancels. It covers delete_account() too.
    WITH audience AS (
        SELECT user_id, days FROM fillmap.streaks WHERE last_day = fillmap.day_of(run_at) - 1 FOR SHARE
    )
    SELECT count(notify_record(user_id, 'REMIND', 'REMIND:' || notify_day_key(run_at, fillmap.zone()),
                               title => '오늘 기록이 아직 없어요',
                               body => format('자정 전에 영상을 올리면 %s일 연속이에요.', days + 1),
                               expires_at => (fillmap.day_of(run_at) + 1)::timestamp AT TIME ZONE fillmap.zone()))
    FROM audience;
$$;

-- The four runs share a key, so the later ones only make up for one that failed.
SELECT notify_schedule('fillmap-reminders', 'SELECT fillmap.remind($1)',
                       at => '{20:00,21:00,22:00,23:00}', time_zone => fillmap.zone());
