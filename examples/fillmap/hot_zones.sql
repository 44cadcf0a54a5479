-- Hot zone: a grid that has just become hot, to each user who has filled it.

SELECT notify_define_category('HOTZONE', daily_cap => 1, dedupe_for => '7 days');

CREATE VIEW fillmap.hot_grids AS SELECT grid_id FROM fillmap.hot_scores WHERE score >= 100;

-- The hot set as of the last run. It advances in the transaction that records, or not at all.
CREATE TABLE fillmap.hot_snapshot (grid_id bigint PRIMARY KEY);

CREATE FUNCTION fillmap.announce_hot_zones(run_at timestamptz) RETURNS bigint LANGUAGE sql AS $$
    WITH cooled AS (
        DELETE FROM fillmap.hot_snapshot WHERE grid_id NOT IN (SELECT grid_id FROM fillmap.hot_grids)
    ), entered AS (
        INSERT INTO fillmap.hot_snapshot SELECT grid_id FROM fillmap.hot_grids
        ON CONFLICT DO NOTHING
        RETURNING grid_id
    ), audience AS (
        SELECT f.user_id, f.grid_id, g.dong
        FROM entered e
        JOIN fillmap.grids g ON g.id = e.grid_id
        JOIN fillmap.fills f ON f.grid_id = e.grid_id
        JOIN fillmap.users u ON u.id = f.user_id
        FOR KEY SHARE OF u  -- see delete_account()
    )
    SELECT count(notify_record(user_id, 'HOTZONE',
                               format('HOTZONE:%s:%s', notify_day_key(run_at, fillmap.zone()), grid_id),
                               title => '내가 채운 곳이 핫존이 됐어요',
                               body => format('지금 %s에 사람들이 모이고 있어요.', dong)))
    FROM audience;
$$;

SELECT notify_schedule('fillmap-hot-zones', 'SELECT fillmap.announce_hot_zones($1)',
                       every => '10 minutes', time_zone => fillmap.zone());
