-- Weekly summary. It goes to many users at once, so it takes the bulk lane, which the others overtake.

SELECT notify_define_category('WEEKLY', daily_cap => NULL, lane => 'bulk', dedupe_for => '30 days');

CREATE FUNCTION fillmap.summarise_week(run_at timestamptz) RETURNS bigint LANGUAGE sql AS $$
    WITH activity (user_id, at, videos, grids) AS (
        SELECT user_id, uploaded_at, 1, 0 FROM fillmap.videos
        UNION ALL
        SELECT user_id, filled_at, 0, 1 FROM fillmap.fills
    ), totals AS (
        SELECT user_id, sum(videos) AS videos, sum(grids) AS grids
        FROM activity
        WHERE at >= date_trunc('week', run_at, fillmap.zone()) AND at < run_at
        GROUP BY user_id
    ), audience AS (
        SELECT t.* FROM totals t JOIN fillmap.users u ON u.id = t.user_id
        FOR KEY SHARE OF u  -- see delete_account()
    )
    SELECT count(notify_record(user_id, 'WEEKLY', 'WEEKLY:' || notify_week_key(run_at, fillmap.zone()),
        title => '이번 주 나의 지도',
        body => CASE WHEN grids > 0 THEN format('영상 %s개를 올리고 새 격자 %s칸을 채웠어요.', videos, grids)
                     ELSE format('익숙한 곳에서 영상 %s개를 남겼어요.', videos) END))
    FROM audience;
$$;

SELECT notify_schedule('fillmap-weekly', 'SELECT fillmap.summarise_week($1)',
                       at => '{19:00,19:30}', days => '{sun}', time_zone => fillmap.zone());
